package wasm

import (
	"fmt"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

func (e *emitter) push(vectors ...simd.Vec) {
	for _, v := range vectors {
		e.emitf("Get V%d", v-1)
	}
}

func (e *emitter) pop(v simd.Vec) { e.emitf("Set V%d", v-1) }

// pushBits pushes a vector whose halves are equal.
func (e *emitter) pushBits(half uint64) { e.emitf("V128Const $%#x, $%#[1]x", half) }

func (e *emitter) Memory(in simd.Instruction) {
	switch in.Op {
	case simd.OpConst:
		e.pushBits(uint64(in.Imm)<<32 | uint64(in.Imm))
	case simd.OpMove:
		e.push(in.In...)
	case simd.OpLoad:
		e.emit("V128Load " + e.pushBase(in.Address))
	case simd.OpSplat:
		e.splat(in.Address)
	case simd.OpLoadPart:
		e.loadPart(in)
	case simd.OpStore:
		offset := e.pushBase(in.Address)
		e.push(in.In...)
		e.emit("V128Store $0, " + offset) // as in onLane
	case simd.OpStorePart:
		e.laneByLane(in.Ints[0], lanes-1, func(lane int) { e.storeLane(in, lane) })
	case simd.OpLoadWidened:
		e.loadWidened(in)
	case simd.OpStoreLevels:
		e.storeLevels(in)
	default:
		e.storeLane(in, 0)
	}
	if in.Out != 0 && in.Op != simd.OpLoadPart {
		e.pop(in.Out)
	}
}

// pushBase pushes most of an address, and returns the rest as an instruction's offset, which cannot be negative.
func (e *emitter) pushBase(a simd.Address) (offset string) {
	if e.checked {
		e.pushHeld(a)
	} else {
		e.pushPointer(a)
	}
	if a.Field != "" {
		// go_asm.h defines this name as the field's offset.
		return fmt.Sprintf("$(%s_%s+%d)", e.args, a.Field, a.Offset)
	}
	if a.Offset < 0 {
		e.emitf("I32Const $%d; I32Add", a.Offset)
	}
	return fmt.Sprintf("$%d", max(a.Offset, 0))
}

// pushPointer pushes an address without its offset.
func (e *emitter) pushPointer(a simd.Address) {
	if a.Field != "" {
		e.emit("Get "+argsPointer, "I32WrapI64")
		return
	}
	e.pushInts(a.Base)
	e.emit("I32WrapI64")
	if a.Index.Register != 0 {
		e.pushInts(a.Index)
		e.emit("I32WrapI64", "I32Add")
	}
}

// splat spells out the two bytes that the assembler omits after V128Load32Splat, its alignment and offset:
// "Block $n" assembles to 2 and 128-n. A load and a separate splat would take a vector port from the arithmetic.
func (e *emitter) splat(a simd.Address) {
	if e.checked { // Wazero has no splatting load, and makes less of this.
		e.emit("F32Load "+e.pushBase(a), "F32x4Splat")
		return
	}
	const byteOffsets = 128
	offset := 0
	if a.Field == "" && a.Offset >= 0 && a.Offset < byteOffsets {
		offset, a.Offset = a.Offset, 0
	}
	if rest := e.pushBase(a); rest != "$0" {
		e.emit("I32Const "+rest, "I32Add")
	}
	e.emitf("V128Load32Splat; Block $%d", byteOffsets-offset)
}

// onLane gives the lane as a second operand: the assembler ignores the first.
func onLane(mnemonic string, lane int) string { return fmt.Sprintf("%s $0, $%d", mnemonic, lane) }

// laneByLane moves the first n lanes, up to most.
func (e *emitter) laneByLane(n simd.Int, most int, move func(lane int)) {
	move(0)
	e.emit("Block")
	for lane := 1; lane < most; lane++ {
		e.pushInts(n, simd.Imm(lane))
		e.emit(compareInts[simd.LessEqual], "BrIf $0")
		move(lane)
	}
	e.emit("End")
}

func (e *emitter) loadPart(in simd.Instruction) {
	e.laneByLane(in.Ints[0], lanes, func(lane int) {
		if lane == 0 {
			e.pushBits(0)
		} else {
			e.push(in.Out)
		}
		e.emit("I32Load " + e.pushBase(in.Address.At(lane)))
		e.emit(onLane("I32x4ReplaceLane", lane))
		e.pop(in.Out)
	})
}

func (e *emitter) storeLane(in simd.Instruction, lane int) {
	offset := e.pushBase(in.Address.At(lane))
	e.push(in.In...)
	e.emit(onLane("I32x4ExtractLane", lane), "I32Store "+offset)
}
