package sequence

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The recurrent ops of Paddle 1.x. Their input is already the input's share of the gates, with a row for each time step.
// The batch_ results are working memory for Paddle's own gradient kernels: here they hold zeros.
var (
	lstm = declare.Op{
		Signature: `lstm(Tensor input, Tensor? h0, Tensor? c0, Tensor weight, Tensor bias, bool use_peepholes = true,
			bool is_reverse = false, bool is_test = false, str gate_activation = "sigmoid", str cell_activation = "tanh",
			str candidate_activation = "tanh") -> hidden, cell, intermediate batch_gate, intermediate batch_cell_pre_act`,
		Legacy:    []declare.Legacy{{Type: "lstm", Export: legacy.Ignoring("is_test")}},
		InferMeta: inferLSTM,
		Kernels:   []op.Kernel{lowering.Kernel(wideFloats, lowerLSTM)},
	}
	gru = declare.Op{
		Signature: `gru(Tensor input, Tensor? h0, Tensor weight, Tensor? bias, str activation = "tanh", str gate_activation = "sigmoid",
			bool is_reverse = false, bool origin_mode = false, bool is_test = false)
			-> intermediate batch_gate, intermediate batch_reset_hidden_prev, intermediate batch_hidden, hidden`,
		Legacy: []declare.Legacy{{Type: "gru", Export: legacy.Ignoring("is_test")}},
		InferMeta: func(m *op.Meta) error {
			m.SetLike("batch_gate", "input")
			return cmp.Or(
				inferGates(m, 3, 3, "batch_reset_hidden_prev", "batch_hidden", "hidden"), wantLike(m, "input", "h0"),
				wantActivations(m, "activation", "gate_activation"),
			)
		},
		Kernels: []op.Kernel{lowering.Kernel(wideFloats, lowerGRU)},
	}
	gruUnit = declare.Op{
		Signature: `gru_unit(Tensor input, Tensor hidden_prev, Tensor weight, Tensor? bias, int activation = 2, int gate_activation = 1,
			bool origin_mode = false) -> intermediate gate, intermediate reset_hidden_prev, hidden`,
		Legacy:    []declare.Legacy{{Type: "gru_unit"}},
		InferMeta: inferGRUUnit,
		Kernels:   []op.Kernel{lowering.Kernel(wideFloats, lowerGRUUnit)},
	}
)

var (
	activationByName = map[string]driver.ActivationKind{
		"": driver.Identity, "identity": driver.Identity, "sigmoid": driver.Sigmoid, "tanh": driver.Tanh, "relu": driver.Relu,
	}
	activationByNumber = []driver.ActivationKind{driver.Identity, driver.Sigmoid, driver.Tanh, driver.Relu}
)

func wantActivations(m *op.Meta, attributes ...string) error {
	for _, name := range attributes {
		if _, known := activationByName[m.Str(name)]; !known {
			return fmt.Errorf("%s is %q, want sigmoid, tanh, relu or identity", name, m.Str(name))
		}
	}
	return nil
}

// inferGates checks input, weight and bias, whose widths are multiples of the hidden size, and gives the results that size.
func inferGates(m *op.Meta, gates, biases int, results ...string) error {
	if err := cmp.Or(infermeta.WantRank(m, "input", 2), infermeta.WantRank(m, "weight", 2)); err != nil {
		return err
	}
	rows, size := m.Shape("input")[0], m.Shape("weight")[0]
	for _, result := range results {
		m.Set(result, m.DType("input"), tensor.Shape{rows, size})
	}
	return cmp.Or(
		infermeta.WantShape(m, "weight", size, infermeta.Product(gates, size)),
		infermeta.WantShape(m, "input", rows, infermeta.Product(gates, size)),
		infermeta.WantShape(m, "bias", 1, infermeta.Product(biases, size)),
		wantLike(m, "input", "weight", "bias"),
	)
}

func inferLSTM(m *op.Meta) error {
	biases := 4
	if m.Bool("use_peepholes") {
		biases += 3
	}
	m.SetLike("batch_gate", "input")
	return cmp.Or(
		inferGates(m, 4, biases, "hidden", "cell", "batch_cell_pre_act"), wantLike(m, "input", "h0", "c0"),
		wantActivations(m, "gate_activation", "cell_activation", "candidate_activation"),
	)
}

func inferGRUUnit(m *op.Meta) error {
	for _, name := range []string{"activation", "gate_activation"} {
		if n := m.Int(name); n < 0 || n >= len(activationByNumber) {
			return fmt.Errorf("%s is %d, want 0 to %d", name, n, len(activationByNumber)-1)
		}
	}
	if err := cmp.Or(inferGates(m, 3, 3, "reset_hidden_prev", "hidden"), wantLike(m, "input", "hidden_prev")); err != nil {
		return err
	}
	m.SetLike("gate", "input")
	return infermeta.WantShape(m, "hidden_prev", m.Shape("input")[0], m.Shape("weight")[0])
}

func lowerLSTM(l *lowering.Call) error {
	size := l.Shape("weight")[0]
	c := lstmCell{
		feedback: newFeedback(l, 1, strided.Of(l.In("weight")), driver.None), candidate: 0, input: 1, forget: 2, output: 3,
		gateActivation:      activationByName[l.Str("gate_activation")],
		candidateActivation: activationByName[l.Str("candidate_activation")],
		memoryActivation:    activationByName[l.Str("cell_activation")],
	}
	if l.Bool("use_peepholes") {
		c.peepholes = strided.Of(l.In("bias")).Narrow(1, 4*size, 3*size)
	}
	return runSequences(l, c, "c0", "cell")
}

func lowerGRU(l *lowering.Call) error {
	gates := l.Temp(l.DType("input"), infermeta.With(l.Shape("input"), 0, 1))
	c := newEarlyResetCell(l, gates, l.Temp(gates.DType, tensor.Shape{1, l.Shape("weight")[0]}))
	c.gateActivation, c.activation = activationByName[l.Str("gate_activation")], activationByName[l.Str("activation")]
	return runSequences(l, c, "h0", "hidden")
}

func lowerGRUUnit(l *lowering.Call) error {
	c := newEarlyResetCell(l, l.Out("gate"), l.Out("reset_hidden_prev"))
	c.gateActivation, c.activation = activationByNumber[l.Int("gate_activation")], activationByNumber[l.Int("activation")]
	c.advance(l, tick{
		input: biasedInput(l), previous: state{hidden: strided.Of(l.In("hidden_prev"))}, next: state{hidden: strided.Of(l.Out("hidden"))},
	})
	return nil
}

func biasedInput(l *lowering.Call) strided.Window {
	input := strided.Of(l.In("input"))
	if !l.Has("bias") {
		return input
	}
	sum := strided.Of(l.Temp(input.DType, input.Shape))
	compute(l, sum, func(f *formula) driver.Term {
		return f.add(f.read(input), f.read(strided.Of(l.In("bias")).Narrow(1, 0, input.Shape[1])))
	})
	return sum
}

// runSequences takes a cell through each sequence of input in turn. The names are those of its first memory and of all the others.
func runSequences(l *lowering.Call, c cell, firstMemory, memories string) error {
	sequences, err := sequencesOf(l.Args, "input")
	if err != nil {
		return err
	}
	hidden, hiddenErr := initialState(l, "h0", len(sequences))
	memory, memoryErr := initialState(l, firstMemory, len(sequences))
	if err := cmp.Or(hiddenErr, memoryErr); err != nil {
		return err
	}
	input, all := biasedInput(l), state{strided.Of(l.Out("hidden")), strided.Of(l.Out(memories))}
	for i, s := range sequences {
		current := state{hidden, memory}.row(i)
		for step := range s.count {
			if l.Bool("is_reverse") {
				step = s.count - 1 - step
			}
			t := tick{input: input.Narrow(0, s.start+step, 1), previous: current, next: all.row(s.start + step)}
			c.advance(l, t)
			current = t.next
		}
	}
	for _, result := range l.Schema.Results {
		if result.Intermediate {
			strided.ClearIfWanted(l, result.Name)
		}
	}
	return nil
}

func (s state) row(i int) state { return state{s.hidden.Narrow(0, i, 1), s.memory.Narrow(0, i, 1)} }

// initialState returns an operand with a row for each sequence, or zeros if it is absent.
func initialState(l *lowering.Call, operand string, sequences int) (strided.Window, error) {
	shape := tensor.Shape{sequences, l.Shape("weight")[0]}
	if !l.Has(operand) {
		zeros := strided.Of(l.Temp(l.DType("input"), shape))
		strided.Fill(l, zeros, tensor.Scalar(0.0))
		return zeros, nil
	}
	if !l.Shape(operand).Admits(shape) {
		return strided.Window{}, fmt.Errorf("%s has the shape %v, want %v", operand, l.Shape(operand), shape)
	}
	return strided.Of(l.In(operand)), nil
}
