package wasm

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// mnemonics has the operations that are one instruction on their operands in order.
var mnemonics = map[simd.Op]string{
	simd.OpAdd: "F32x4Add", simd.OpSub: "F32x4Sub", simd.OpMul: "F32x4Mul", simd.OpDiv: "F32x4Div",
	simd.OpSqrt: "F32x4Sqrt", simd.OpFloor: "F32x4Floor", simd.OpToFloat: "F32x4ConvertI32x4S", simd.OpToInt: "I32x4TruncSatF32x4S",
	simd.OpAnd: "V128And", simd.OpOr: "V128Or", simd.OpXor: "V128Xor", simd.OpSubBits: "I32x4Sub",
	simd.OpAddBits: "I32x4Add", simd.OpMaxSigned: "I32x4MaxS", simd.OpMaxUnsigned: "I32x4MaxU", simd.OpDotWords: "I32x4DotI16x8S",
}

func (e *emitter) Arithmetic(in simd.Instruction) {
	switch x := in.In[0]; in.Op {
	case simd.OpMax: // pmax and pmin give their first operand if either is NaN
		e.apply("F32x4Pmax", in.In[1], x)
	case simd.OpMin:
		e.apply("F32x4Pmin", in.In[1], x)
	case simd.OpMulAdd:
		e.apply("F32x4Mul; F32x4Add", in.In[2], x, in.In[1])
	case simd.OpNegMulAdd:
		e.apply("F32x4Mul; F32x4Sub", in.In[2], x, in.In[1])
	case simd.OpSelect:
		e.apply(compareFloats[in.Relation]+"; V128Bitselect", in.In[2], in.In[3], x, in.In[1])
	case simd.OpShiftLeft:
		e.shift("I32x4Shl", x, in.Imm)
	case simd.OpShiftRight:
		e.shift("I32x4ShrS", x, in.Imm)
	case simd.OpEvenBlocks, simd.OpOddBlocks:
		e.blocks(x, in.In[1], in.Imm, in.Op == simd.OpOddBlocks)
	default:
		e.apply(mnemonics[in.Op], in.In...)
	}
	e.pop(in.Out)
}

func (e *emitter) apply(instructions string, operands ...simd.Vec) {
	e.push(operands...)
	e.emit(instructions)
}

func (e *emitter) shift(mnemonic string, x simd.Vec, bits int) {
	e.push(x)
	e.emitf("I32Const $%d; %s", bits, mnemonic)
}

// blocks works on 64-bit lanes, since the assembler cannot write a shuffle's indices.
func (e *emitter) blocks(x, y simd.Vec, width int, odd bool) {
	const lowLane = 1<<32 - 1
	switch {
	case width == 2 && odd:
		e.apply(onLane("I64x2ExtractLane", 1)+"; "+onLane("I64x2ReplaceLane", 0), y, x)
		return
	case width == 2:
		e.apply(onLane("I64x2ExtractLane", 0)+"; "+onLane("I64x2ReplaceLane", 1), x, y)
		return
	case odd:
		e.shift("I64x2ShrU", x, 32)
		e.push(y)
	default:
		e.push(x)
		e.shift("I64x2Shl", y, 32)
	}
	e.pushBits(lowLane)
	e.emit("V128Bitselect")
}
