package amd64

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

func value(x simd.Int) operand.Op {
	if x.Register == 0 {
		return operand.I32(x.Value)
	}
	return gp(x)
}

func (e *emitter) integer(in simd.Instruction) {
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

func (e *emitter) control(in simd.Instruction) {
	if in.Op == simd.OpIf || in.Op == simd.OpLoop {
		e.open = append(e.open, e.newLabel())
	}
	top := len(e.open) - 1
	label := e.open[top]
	switch in.Op {
	case simd.OpIf:
		e.CMPQ(gp(in.Ints[0]), value(in.Ints[1]))
		unless := [...]func(operand.Op){e.JNE, e.JEQ, e.JGE, e.JGT, e.JLE, e.JLT}
		unless[in.Relation](label)
	case simd.OpElse:
		e.open[top] = e.newLabel()
		e.JMP(e.open[top])
		e.place(label)
	case simd.OpEndIf:
		e.place(label)
		e.open = e.open[:top]
	case simd.OpLoop:
		e.align()
		e.place(label)
	default:
		e.CMPQ(gp(in.Ints[0]), value(in.Ints[1]))
		when := [...]func(operand.Op){e.JEQ, e.JNE, e.JLT, e.JLE, e.JGT, e.JGE}
		when[in.Relation](label)
		e.open = e.open[:top]
	}
}
