package wasm

import "github.com/pir/pir/core/internal/kernel/gen/simd"

func (e *emitter) loadWidened(in simd.Instruction) {
	switch offset := e.pushBase(in.Address); simd.Format(in.Imm) {
	case simd.Int8:
		e.emit("I32Load "+offset, "I32x4Splat; I16x8ExtendLowI8x16S; I32x4ExtendLowI16x8S; F32x4ConvertI32x4S")
	case simd.BFloat16:
		e.emit("I64Load "+offset, "I64x2Splat; I32x4ExtendLowI16x8U; I32Const $16; I32x4Shl")
	case simd.Float16:
		// With its fields in a float32's places, a number lacks only the larger bias of the exponent.
		const fields, rebias = 0x8fffe000, (127 + 127 - 15) << 23
		e.emit("I64Load "+offset, "I64x2Splat; I32x4ExtendLowI16x8S; I32Const $13; I32x4Shl")
		e.pushBits(fields<<32 | fields)
		e.emit("V128And")
		e.pushBits(rebias<<32 | rebias)
		e.emit("F32x4Mul")
	}
}

// storeLevels writes int16, which is all that the dots here take.
func (e *emitter) storeLevels(in simd.Instruction) {
	offset := e.pushBase(in.Address)
	e.apply("I16x8NarrowI32x4S", in.In[0], in.In[len(in.In)-1])
	if len(in.In) == 1 {
		e.emit(onLane("I64x2ExtractLane", 0), "I64Store "+offset)
	} else {
		e.emit("V128Store $0, " + offset) // as in onLane
	}
}
