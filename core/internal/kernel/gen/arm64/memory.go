package arm64

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// number returns a vector register as the processor counts them.
func number(v simd.Vec) int { return int(v) - 1 }

func (e *emitter) Memory(in simd.Instruction) {
	switch in.Op {
	case simd.OpConst:
		e.constant(in.Out, in.Imm)
	case simd.OpMove:
		e.move(in.Out, in.In[0])
	case simd.OpLoad:
		e.line("FMOVQ %s, F%d", e.address(in.Address), number(in.Out))
	case simd.OpLoadPart:
		e.loadPart(in)
	case simd.OpSplat:
		if in.FirstLane {
			e.line("FMOVS %s, F%d", e.scalarAddress(in.Address), number(in.Out))
		} else {
			e.line("VLD1R (%s), [V%d.S4]", e.pointer(in.Address), number(in.Out))
		}
	case simd.OpStore:
		e.line("FMOVQ F%d, %s", number(in.In[0]), e.address(in.Address))
	case simd.OpStorePart:
		e.storePart(in)
	case simd.OpStoreFirst:
		e.line("FMOVS F%d, %s", number(in.In[0]), e.scalarAddress(in.Address))
	case simd.OpLoadWidened:
		e.loadWidened(in)
	case simd.OpStoreLevels:
		e.storeLevels(in)
	default:
		e.line("PRFM (%s), PLDL2KEEP", e.pointer(in.Address))
	}
}

func (e *emitter) constant(out simd.Vec, bits int) {
	if bits == 0 {
		e.line("VMOVI $0, V%d.B16", number(out))
		return
	}
	if !slices.Contains(e.pool, bits) {
		e.pool = append(e.pool, bits)
	}
	e.line("FMOVQ %d(%s), F%d", slices.Index(e.pool, bits)*vectorSize, poolPointer, number(out))
}

func (e *emitter) move(out, x simd.Vec) {
	if out != x {
		e.line("VMOV V%d.B16, V%d.B16", number(x), number(out))
	}
}

// split returns an address as a register, which may be scratch, and an offset.
func (e *emitter) split(a simd.Address) (base, offset string) {
	switch {
	case a.Field != "":
		// go_asm.h defines this name as the field's offset.
		return argsPointer, fmt.Sprintf("(%s_%s+%d)", e.args, a.Field, a.Offset)
	case a.Index.Register != 0:
		e.line("ADD %s, %s, %s", value(a.Index), value(a.Base), scratch)
		return scratch, fmt.Sprint(a.Offset)
	}
	return value(a.Base), fmt.Sprint(a.Offset)
}

func (e *emitter) address(a simd.Address) string {
	base, offset := e.split(a)
	return fmt.Sprintf("%s(%s)", offset, base)
}

// scalarAddress is address for the instructions that the assembler lets have an index.
func (e *emitter) scalarAddress(a simd.Address) string {
	if a.Index.Register != 0 && a.Offset == 0 {
		return fmt.Sprintf("(%s)(%s)", value(a.Base), value(a.Index))
	}
	return e.address(a)
}

// pointer returns a register that holds an address, for the instructions that take no offset.
func (e *emitter) pointer(a simd.Address) string {
	base, offset := e.split(a)
	if offset == "0" {
		return base
	}
	e.line("ADD $%s, %s, %s", offset, base, scratch)
	return scratch
}

// laneByLane moves the first n lanes, up to most, through a pointer in scratch that advances.
func (e *emitter) laneByLane(a simd.Address, n simd.Int, most int, move func(lane int)) {
	if pointer := e.pointer(a); pointer != scratch {
		e.line("MOVD %s, %s", pointer, scratch)
	}
	done := e.labels.New()
	move(0)
	for lane := 1; lane < most; lane++ {
		e.JumpIf(n.Is(simd.LessEqual, simd.Imm(lane)), done)
		move(lane)
	}
	e.Place(done)
}

func (e *emitter) loadPart(in simd.Instruction) {
	e.laneByLane(in.Address, in.Ints[0], lanes, func(lane int) {
		if lane == 0 {
			// A scalar load zeroes the other lanes.
			e.line("FMOVS.P 4(%s), F%d", scratch, number(in.Out))
		} else {
			e.line("VLD1.P 4(%s), V%d.S[%d]", scratch, number(in.Out), lane)
		}
	})
}

func (e *emitter) storePart(in simd.Instruction) {
	e.laneByLane(in.Address, in.Ints[0], lanes-1, func(lane int) {
		e.line("VST1.P V%d.S[%d], 4(%s)", number(in.In[0]), lane, scratch)
	})
}
