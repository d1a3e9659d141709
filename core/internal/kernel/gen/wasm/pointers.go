package wasm

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// Wazero checks each access against the size of the memory, at the cost of several multiply-adds, unless it has
// checked a higher offset from the very same 32-bit value. Only a 32-bit local keeps a value the same, and Go's
// assembler has two: the resume point, which a kernel does not need, and the stack pointer, which it puts back.
var pointerLocals = [2]string{"PC_B", "SP"}

// A pointer is an address without its offset. The zero value is none.
type pointer struct {
	base, index simd.Int
	toArgs      bool
}

func pointerOf(a simd.Address) pointer { return pointer{a.Base, a.Index, a.Field != ""} }

func (p pointer) uses(register simd.Int) bool {
	return register.Register != 0 && (p.base == register || p.index == register)
}

// pointers is what the pointerLocals are known to hold.
type pointers struct {
	held [len(pointerLocals)]pointer
	// latest is the local that was used last.
	latest int
}

// pushHeld pushes the pointer of an address from a local, after filling the one that has been idle longer.
func (e *emitter) pushHeld(a simd.Address) {
	p := pointerOf(a)
	if local := slices.Index(e.held[:], p); local >= 0 {
		e.latest = local
	} else {
		e.latest = 1 - e.latest
		e.held[e.latest] = p
		e.pushPointer(a)
		e.emit("Set " + pointerLocals[e.latest])
		e.probe(a)
	}
	e.emit("Get " + pointerLocals[e.latest])
}

// probe touches the last byte that the coming instructions reach from a new pointer, so that one check serves them all.
func (e *emitter) probe(a simd.Address) {
	last := e.args + "__size-1"
	if a.Field == "" {
		end := e.reach(pointerOf(a))
		if end <= max(0, a.Offset+certainSize(e.rest[0].Op)) {
			return
		}
		last = fmt.Sprint(end - 1)
	}
	e.emitf("Get %s; I32Load8U $(%s); Drop", pointerLocals[e.latest], last)
}

// reach returns the end of the accesses through a pointer that are sure to come.
func (e *emitter) reach(p pointer) (end int) {
	for _, in := range e.rest {
		if pointerOf(in.Address) == p {
			end = max(end, in.Address.Offset+certainSize(in.Op))
		}
		if in.Op.IsControl() || p.uses(in.IntOut) {
			break
		}
	}
	return end
}

// certainSize returns the fewest bytes that an operation with an address touches.
func certainSize(op simd.Op) int {
	switch op {
	case simd.OpLoad, simd.OpStore:
		return lanes * simd.FloatSize
	case simd.OpLoadInt, simd.OpStoreInt:
		return simd.IntSize
	default:
		return simd.FloatSize
	}
}

// forget drops the pointers that have become stale.
func (p *pointers) forget(stale func(local int, held pointer) bool) {
	for local, held := range p.held {
		if stale(local, held) {
			p.held[local] = pointer{}
		}
	}
}

// track follows the pointers through an instruction that has been written.
func (e *emitter) track(in simd.Instruction) {
	top := len(e.otherPath) - 1
	switch in.Op {
	case simd.OpIf:
		e.otherPath = append(e.otherPath, e.pointers)
	case simd.OpElse:
		e.pointers, e.otherPath[top] = e.otherPath[top], e.pointers
	case simd.OpEndIf:
		e.forget(func(local int, held pointer) bool { return held != e.otherPath[top].held[local] })
		e.otherPath = e.otherPath[:top]
	case simd.OpLoop:
		e.pointers = pointers{}
	default:
		e.forget(func(_ int, held pointer) bool { return held.uses(in.IntOut) })
	}
}
