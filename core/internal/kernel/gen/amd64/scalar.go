package amd64

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

func value(x simd.Int) operand.Op {
	if x.Register == 0 {
		return operand.I32(x.Value)
	}
	return gp(x)
}

func (e *emitter) Integer(in simd.Instruction) {
	switch in.Op {
	case simd.OpMoveInt:
		e.moveInt(in.IntOut, in.Ints[0])
	case simd.OpLoadInt:
		e.MOVQ(e.address(in.Address), gp(in.IntOut))
	case simd.OpStoreInt:
		e.MOVQ(gp(in.Ints[0]), e.address(in.Address))
	case simd.OpAddInt:
		e.addInt(in.IntOut, in.Ints[0], in.Ints[1])
	case simd.OpSubInt:
		e.subInt(in.IntOut, in.Ints[0], in.Ints[1])
	default:
		e.mulInt(in.IntOut, in.Ints[0], in.Ints[1])
	}
}

func (e *emitter) moveInt(out, x simd.Int) {
	if out != x {
		e.MOVQ(value(x), gp(out))
	}
}

func (e *emitter) addInt(out, x, y simd.Int) {
	if out == x {
		e.ADDQ(value(y), gp(out))
	} else {
		e.LEAQ(e.address(x.At(0).Plus(y)), gp(out))
	}
}

func (e *emitter) subInt(out, x, y simd.Int) {
	if out == y && out != x {
		e.NEGQ(gp(out))
		e.ADDQ(gp(x), gp(out))
		return
	}
	e.moveInt(out, x)
	e.SUBQ(value(y), gp(out))
}

func (e *emitter) mulInt(out, x, y simd.Int) {
	switch {
	case y.Register == 0:
		e.IMUL3Q(value(y), gp(x), gp(out))
	case out == y:
		e.IMULQ(gp(x), gp(out))
	default:
		e.moveInt(out, x)
		e.IMULQ(gp(y), gp(out))
	}
}

func (e *emitter) Control(in simd.Instruction) { e.labels.Lower(in, e) }

func (e *emitter) Jump(label string) { e.JMP(operand.LabelRef(label)) }

func (e *emitter) JumpIf(c simd.Condition, label string) {
	e.CMPQ(gp(c.X), value(c.Y))
	jumps := [...]func(operand.Op){e.JEQ, e.JNE, e.JLT, e.JLE, e.JGT, e.JGE}
	jumps[c.Relation](operand.LabelRef(label))
}

func (e *emitter) Place(label string) {
	e.Label(label)
	e.argsInScratch = false
}

// PlaceLoop starts the loop on a boundary of the instruction cache.
func (e *emitter) PlaceLoop(label string) {
	e.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.I32(32)}})
	e.Place(label)
}

// alignNoTarget removes each alignment that follows a label. Go's assembler never returns from a jump forward to one.
func alignNoTarget(f *ir.Function) error {
	for i := len(f.Nodes) - 1; i > 0; i-- {
		_, labelled := f.Nodes[i-1].(ir.Label)
		if in, ok := f.Nodes[i].(*ir.Instruction); ok && labelled && in.Opcode == "PCALIGN" {
			f.Nodes = slices.Delete(f.Nodes, i, i+1)
		}
	}
	return nil
}
