package amd64

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

func (e *emitter) Memory(in simd.Instruction) {
	switch in.Op {
	case simd.OpConst:
		if in.Imm == 0 {
			e.VXORPS(e.vec(in.Out), e.vec(in.Out), e.vec(in.Out))
		} else {
			e.VBROADCASTSS(e.constant(uint32(in.Imm)), e.vec(in.Out))
		}
	case simd.OpMove:
		e.move(in.Out, in.In[0])
	case simd.OpLoad:
		e.VMOVUPS(e.address(in.Address), e.vec(in.Out))
	case simd.OpLoadPart:
		e.loadPart(in)
	case simd.OpSplat:
		e.VBROADCASTSS(e.address(in.Address), e.vec(in.Out))
	case simd.OpStore:
		e.VMOVUPS(e.vec(in.In[0]), e.address(in.Address))
	case simd.OpStorePart:
		e.storePart(in)
	case simd.OpStoreFirst:
		e.VMOVSS(xmm(in.In[0]), e.address(in.Address))
	case simd.OpLoadWidened:
		e.loadWidened(in)
	case simd.OpStoreLevels:
		e.storeLevels(in)
	case simd.OpGather:
		e.gather(in)
	case simd.OpPrefetch:
		e.prefetch(in)
	default:
		e.matrix(in)
	}
}

// gather goes through a temporary, since the result may not share the register of the indices.
func (e *emitter) gather(in simd.Instruction) {
	from, values, mask := operand.Mem{Base: gp(in.Address.Base)}.Idx(e.vec(in.In[0]), simd.FloatSize), e.vec(in.Temporaries[0]), e.vec(in.Temporaries[1])
	e.VXORPS(values, values, values)
	if e.masked() {
		e.KXNORW(reg.K1, reg.K1, reg.K1)
		e.VGATHERDPS(from, reg.K1, values)
	} else {
		e.VPCMPEQD(mask, mask, mask)
		e.VGATHERDPS(mask, from, values)
	}
	e.move(in.Out, in.Temporaries[0])
}

func (e *emitter) prefetch(in simd.Instruction) {
	if near := in.Imm == 1; near {
		e.PREFETCHT0(e.address(in.Address))
	} else {
		e.PREFETCHT1(e.address(in.Address))
	}
}

func (e *emitter) move(out, x simd.Vec) {
	if out != x {
		e.VMOVAPS(e.vec(x), e.vec(out))
	}
}

// maskFirst sets the first n bits of K1.
func (e *emitter) maskFirst(n simd.Int) {
	masks := make([]uint32, e.Lanes+1)
	for i := range masks {
		masks[i] = 1<<i - 1
	}
	e.LEAQ(e.constant(masks...), scratch)
	e.KMOVW(operand.Mem{Base: scratch}.Idx(gp(n), 4), reg.K1)
}

func (e *emitter) loadPart(in simd.Instruction) {
	out, n := e.vec(in.Out), in.Ints[0]
	if e.masked() {
		e.maskFirst(n)
		e.VMOVUPS_Z(e.address(in.Address), reg.K1, out)
		return
	}
	// The mask is a window that starts n words before the end of a run of ones.
	ramp := append(slices.Repeat([]uint32{math.MaxUint32}, e.Lanes), make([]uint32, e.Lanes)...)
	e.LEAQ(e.constant(ramp...).Offset(e.Lanes*simd.FloatSize), scratch)
	e.NEGQ(gp(n))
	e.VMOVUPS(operand.Mem{Base: scratch}.Idx(gp(n), 4), out)
	e.NEGQ(gp(n))
	e.VMASKMOVPS(e.address(in.Address), out, out)
}

func (e *emitter) storePart(in simd.Instruction) {
	x, n := in.In[0], in.Ints[0]
	if e.masked() {
		e.maskFirst(n)
		e.VMOVUPS(e.vec(x), reg.K1, e.address(in.Address))
		return
	}
	// AVX2's masked store takes dozens of cycles on AMD, so store four, two and one lanes.
	rest, to := xmm(in.Temporaries[0]), operand.Mem{Base: scratch}
	e.LEAQ(e.address(in.Address), scratch)
	e.VMOVAPS(xmm(x), rest)
	e.ifBit(n, 4, func() {
		e.VMOVUPS(rest, to)
		e.VEXTRACTF128(operand.U8(1), e.vec(x), rest)
		e.ADDQ(operand.I32(16), scratch)
	})
	e.ifBit(n, 2, func() {
		e.VMOVSD(rest, to)
		e.VUNPCKHPD(rest, rest, rest)
		e.ADDQ(operand.I32(8), scratch)
	})
	e.ifBit(n, 1, func() { e.VMOVSS(rest, to) })
}

func (e *emitter) ifBit(n simd.Int, bit int, then func()) {
	skip := e.labels.New()
	e.TESTQ(operand.I32(bit), gp(n))
	e.JEQ(operand.LabelRef(skip))
	then()
	e.Place(skip)
}
