package amd64

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

type mnemonic = func(...operand.Op)

// roundDown is the rounding control for floor, without an exception for an inexact result.
const roundDown = operand.U8(9)

func (e *emitter) Arithmetic(in simd.Instruction) {
	out, x := e.vec(in.Out), e.vec(in.In[0])
	switch in.Op {
	case simd.OpSqrt:
		e.VSQRTPS(x, out)
	case simd.OpToFloat:
		e.VCVTDQ2PS(x, out)
	case simd.OpToInt:
		e.VCVTTPS2DQ(x, out)
	case simd.OpFloor:
		if e.masked() {
			e.VRNDSCALEPS(roundDown, x, out)
		} else {
			e.VROUNDPS(roundDown, x, out)
		}
	case simd.OpShiftLeft:
		e.VPSLLD(operand.U8(in.Imm), x, out)
	case simd.OpShiftRight:
		e.VPSRAD(operand.U8(in.Imm), x, out)
	case simd.OpMulAdd:
		e.fused(in, e.VFMADD213PS, e.VFMADD231PS)
	case simd.OpNegMulAdd:
		e.fused(in, e.VFNMADD213PS, e.VFNMADD231PS)
	case simd.OpSelect:
		e.choose(in)
	case simd.OpEvenBlocks, simd.OpOddBlocks:
		e.blocks(in)
	case simd.OpHighHalves:
		e.highHalves(in)
	case simd.OpSumWords:
		e.sumWords(in)
	case simd.OpAddDotBytes:
		e.addDotBytes(in)
	default:
		binary := map[simd.Op]mnemonic{
			simd.OpAdd: e.VADDPS, simd.OpSub: e.VSUBPS, simd.OpMul: e.VMULPS, simd.OpDiv: e.VDIVPS,
			simd.OpMax: e.VMAXPS, simd.OpMin: e.VMINPS, simd.OpAnd: e.VANDPS, simd.OpOr: e.VORPS, simd.OpXor: e.VXORPS,
			simd.OpAddBits: e.VPADDD, simd.OpSubBits: e.VPSUBD, simd.OpMaxSigned: e.VPMAXSD, simd.OpMaxUnsigned: e.VPMAXUD,
			simd.OpDotWords: e.VPMADDWD, simd.OpDotPairs: e.VPMADDUBSW, simd.OpAddWords: e.VPADDW,
		}
		binary[in.Op](e.vec(in.In[1]), x, out)
	}
}

// fused picks the form of a multiply-add that overwrites a factor or the one that overwrites the addend.
func (e *emitter) fused(in simd.Instruction, overFactor, overAddend mnemonic) {
	x, y, z := in.In[0], in.In[1], in.In[2]
	switch in.Out {
	case x:
		overFactor(e.vec(z), e.vec(y), e.vec(x))
	case y:
		overFactor(e.vec(z), e.vec(x), e.vec(y))
	default:
		e.move(in.Out, z)
		overAddend(e.vec(y), e.vec(x), e.vec(in.Out))
	}
}

// predicates encodes each simd.Relation for VCMPPS.
var predicates = [...]operand.U8{0x00, 0x04, 0x11, 0x12, 0x1e, 0x1d}

func (e *emitter) choose(in simd.Instruction) {
	x, y, yes, no := e.vec(in.In[0]), e.vec(in.In[1]), e.vec(in.In[2]), e.vec(in.In[3])
	if e.masked() {
		e.VCMPPS(predicates[in.Relation], y, x, reg.K1)
		e.VBLENDMPS(yes, no, reg.K1, e.vec(in.Out))
		return
	}
	mask := e.vec(in.Temporaries[0])
	e.VCMPPS(predicates[in.Relation], y, x, mask)
	e.VBLENDVPS(mask, yes, no, e.vec(in.Out))
}

func (e *emitter) blocks(in simd.Instruction) {
	out, x, y := e.vec(in.Out), e.vec(in.In[0]), e.vec(in.In[1])
	odd := in.Op == simd.OpOddBlocks
	control := func(forEven, forOdd operand.U8) operand.U8 {
		if odd {
			return forOdd
		}
		return forEven
	}
	// Two of the cases gather x0 x2 y0 y2, and then swap the middle pair.
	const swapMiddle = operand.U8(0xd8)
	switch {
	case in.Imm == 1:
		both := e.vec(in.Temporaries[0])
		e.VSHUFPS(control(0x88, 0xdd), y, x, both)
		e.VSHUFPS(swapMiddle, both, both, out)
	case in.Imm == 2:
		e.VSHUFPS(control(0x44, 0xee), y, x, out)
	case !e.masked():
		e.VPERM2F128(control(0x20, 0x31), y, x, out)
	case in.Imm == 4:
		both := e.vec(in.Temporaries[0])
		e.VSHUFF32X4(control(0x88, 0xdd), y, x, both)
		e.VSHUFF32X4(swapMiddle, both, both, out)
	default:
		e.VSHUFF32X4(control(0x44, 0xee), y, x, out)
	}
}
