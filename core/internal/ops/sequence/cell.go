package sequence

import (
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A state is what a recurrent cell remembers, with a row for each sequence. Only an LSTM has a memory.
type state struct{ hidden, memory strided.Window }

// A tick is one time step of a cell.
type tick struct {
	// input is the input's share of each gate.
	input          strided.Window
	previous, next state
	// live is 0 for the sequences that have ended, whose state stays. If it is absent, none has.
	live strided.Window
}

// A cell emits the steps of a tick.
type cell interface {
	advance(l *lowering.Call, t tick)
}

// A formula is an element-wise expression over windows that have, or broadcast to, one shape.
type formula struct {
	driver.Expr
	inputs []strided.Window
}

func (f *formula) read(w strided.Window) driver.Term {
	f.inputs = append(f.inputs, w)
	return f.Input(len(f.inputs) - 1)
}

func (f *formula) add(a, b driver.Term) driver.Term { return f.Apply(driver.Add, a, b) }
func (f *formula) mul(a, b driver.Term) driver.Term { return f.Apply(driver.Mul, a, b) }

func (f *formula) activate(kind driver.ActivationKind, x driver.Term) driver.Term {
	return f.Activate(driver.Activation{Kind: kind}, x)
}

// mix goes from a to b as share goes from 0 to 1.
func (f *formula) mix(a, b, share driver.Term) driver.Term {
	return f.add(a, f.mul(share, f.Apply(driver.Sub, b, a)))
}

// compute emits the step that writes a formula to out.
func compute(l *lowering.Call, out strided.Window, build func(f *formula) driver.Term) {
	var f formula
	build(&f)
	views := make([]driver.View, len(f.inputs))
	for i, input := range f.inputs {
		views[i] = input.Broadcast(out.Shape).View
	}
	l.Emit(&driver.Map{DType: out.DType, Shape: out.Shape, Expr: f.Expr, Inputs: views, Out: out.View})
}

// update is like compute for a part of the state, which stays as previous for the sequences that have ended.
func (t tick) update(l *lowering.Call, next, previous strided.Window, build func(f *formula) driver.Term) {
	compute(l, next, func(f *formula) driver.Term {
		value := build(f)
		if t.live.Buffer == driver.None {
			return value
		}
		return f.Apply(driver.Select, f.read(t.live), value, f.read(previous))
	})
}

// multiply emits out = a·b + bias.
func multiply(l *lowering.Call, out, a, b strided.Window, bias driver.Buffer) {
	l.Emit(&driver.GEMM{
		DType: out.DType, M: a.Shape[0], K: a.Shape[1], N: b.Shape[1],
		A: a.View, B: b.View, Out: out.View, Epilogue: driver.Epilogue{Bias: bias},
	})
}

// feedback is the matmul that gives the hidden state's share of each gate.
type feedback struct {
	weight strided.Window // [hidden, gates·hidden]
	bias   driver.Buffer
	shares strided.Window
}

func newFeedback(l *lowering.Call, batch int, weight strided.Window, bias driver.Buffer) feedback {
	return feedback{weight: weight, bias: bias, shares: strided.Of(l.Temp(weight.DType, tensor.Shape{batch, weight.Shape[1]}))}
}

func (b feedback) from(l *lowering.Call, hidden strided.Window) {
	multiply(l, b.shares, hidden, b.weight, b.bias)
}

// part returns the columns of one gate.
func (b feedback) part(gates strided.Window, gate int) strided.Window {
	size := b.weight.Shape[0]
	return gates.Narrow(1, gate*size, size)
}

// gate adds the shares of the input and of the hidden state.
func (b feedback) gate(f *formula, t tick, gate int) driver.Term {
	return f.add(f.read(b.part(t.input, gate)), f.read(b.part(b.shares, gate)))
}

// simpleCell is an Elman cell.
type simpleCell struct {
	feedback
	activation driver.ActivationKind
}

func (c simpleCell) advance(l *lowering.Call, t tick) {
	c.from(l, t.previous.hidden)
	t.update(l, t.next.hidden, t.previous.hidden, func(f *formula) driver.Term { return f.activate(c.activation, c.gate(f, t, 0)) })
}

// gruCell has the gates reset, update and candidate, and resets after the matmul.
type gruCell struct{ feedback }

func (c gruCell) advance(l *lowering.Call, t tick) {
	c.from(l, t.previous.hidden)
	t.update(l, t.next.hidden, t.previous.hidden, func(f *formula) driver.Term {
		reset, keep := f.activate(driver.Sigmoid, c.gate(f, t, 0)), f.activate(driver.Sigmoid, c.gate(f, t, 1))
		candidate := f.add(f.read(c.part(t.input, 2)), f.mul(reset, f.read(c.part(c.shares, 2))))
		return f.mix(f.activate(driver.Tanh, candidate), f.read(t.previous.hidden), keep)
	})
}

// lstmCell is a long short-term memory.
type lstmCell struct {
	feedback
	// input, forget, candidate and output number the gates.
	input, forget, candidate, output int
	// peepholes has the memory's weights in the input, forget and output gates, or is absent.
	peepholes                                             strided.Window
	gateActivation, candidateActivation, memoryActivation driver.ActivationKind
}

func (c lstmCell) advance(l *lowering.Call, t tick) {
	open := func(f *formula, gate, peephole int, memory strided.Window) driver.Term {
		sum := c.gate(f, t, gate)
		if c.peepholes.Buffer != driver.None {
			sum = f.add(sum, f.mul(f.read(memory), f.read(c.part(c.peepholes, peephole))))
		}
		return f.activate(c.gateActivation, sum)
	}
	c.from(l, t.previous.hidden)
	t.update(l, t.next.memory, t.previous.memory, func(f *formula) driver.Term {
		learnt := f.mul(open(f, c.input, 0, t.previous.memory), f.activate(c.candidateActivation, c.gate(f, t, c.candidate)))
		return f.add(learnt, f.mul(open(f, c.forget, 1, t.previous.memory), f.read(t.previous.memory)))
	})
	t.update(l, t.next.hidden, t.previous.hidden, func(f *formula) driver.Term {
		return f.mul(open(f, c.output, 2, t.next.memory), f.activate(c.memoryActivation, f.read(t.next.memory)))
	})
}

// earlyResetCell is the GRU of Paddle 1.x: it has the gates update, reset and candidate, and resets before the matmul.
type earlyResetCell struct {
	// Its weight is not one matrix but two, end to end: that of the first two gates, and that of the candidate.
	gateFeedback, candidateFeedback feedback
	gates, resetHidden              strided.Window
	gateActivation, activation      driver.ActivationKind
	// updateKeeps says that the update gate is the share of the old state, not of the candidate.
	updateKeeps bool
}

func newEarlyResetCell(l *lowering.Call, gates, resetHidden driver.Tensor) earlyResetCell {
	batch, size, weight := gates.Shape[0], l.Shape("weight")[0], l.In("weight")
	return earlyResetCell{
		gateFeedback:      newFeedback(l, batch, strided.Of(weight.Reshaped(size, 2*size)), driver.None),
		candidateFeedback: newFeedback(l, batch, strided.Of(weight.Reshaped(3, size, size)).At(0, 2), driver.None),
		gates:             strided.Of(gates), resetHidden: strided.Of(resetHidden), updateKeeps: l.Bool("origin_mode"),
	}
}

func (c earlyResetCell) advance(l *lowering.Call, t tick) {
	b := c.gateFeedback
	update, reset, candidate := b.part(c.gates, 0), b.part(c.gates, 1), b.part(c.gates, 2)
	b.from(l, t.previous.hidden)
	for gate, out := range []strided.Window{update, reset} {
		compute(l, out, func(f *formula) driver.Term { return f.activate(c.gateActivation, b.gate(f, t, gate)) })
	}
	compute(l, c.resetHidden, func(f *formula) driver.Term { return f.mul(f.read(reset), f.read(t.previous.hidden)) })
	c.candidateFeedback.from(l, c.resetHidden)
	compute(l, candidate, func(f *formula) driver.Term {
		return f.activate(c.activation, f.add(f.read(b.part(t.input, 2)), f.read(c.candidateFeedback.shares)))
	})
	compute(l, t.next.hidden, func(f *formula) driver.Term {
		if c.updateKeeps {
			return f.mix(f.read(candidate), f.read(t.previous.hidden), f.read(update))
		}
		return f.mix(f.read(t.previous.hidden), f.read(candidate), f.read(update))
	})
}
