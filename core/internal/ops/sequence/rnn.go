package sequence

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// rnn runs x[time, batch, features] through layers of cells. Its weight_list has the input and the hidden weight
// of each direction of each layer, and then their biases in the same order.
var rnn = declare.Op{
	Signature: `rnn(Tensor x, Tensor[] pre_state, Tensor[] weight_list, Tensor? sequence_length, Tensor? dropout_state_in,
		float dropout_prob = 0, bool is_bidirec = false, int input_size = 10, int hidden_size = 100, int num_layers = 1,
		str mode = "RNN_TANH", int seed = 0, bool is_test = false) -> out, dropout_state_out, Tensor[] state, intermediate reserve`,
	InPlace: op.Names{"dropout_state_out": "dropout_state_in"},
	Legacy: []declare.Legacy{{
		Type: "rnn", Names: op.Names{"x": "Input", "dropout_state_in": "-", "dropout_state_out": "DropoutState"},
		Import: func(m *legacy.Import) { m.Args["dropout_state_in"] = m.B.Value("full", []int{0}, 0, tensor.Uint8) },
		Export: legacy.Ignoring("dropout_state_in"),
	}},
	InferMeta: inferRNN,
	Symbolic:  dimsRNN,
	Kernels:   []op.Kernel{lowering.Kernel(wideFloats, lowerRNN)},
	Gradient:  gradRNN,
}

// An rnnMode is a kind of cell.
type rnnMode struct {
	gates, states int
	cell          func(b feedback) cell
}

var rnnModes = map[string]rnnMode{
	"RNN_TANH": {1, 1, func(b feedback) cell { return simpleCell{b, driver.Tanh} }},
	"RNN_RELU": {1, 1, func(b feedback) cell { return simpleCell{b, driver.Relu} }},
	"GRU":      {3, 1, func(b feedback) cell { return gruCell{b} }},
	"LSTM": {4, 2, func(b feedback) cell {
		return lstmCell{
			feedback: b, input: 0, forget: 1, candidate: 2, output: 3,
			gateActivation: driver.Sigmoid, candidateActivation: driver.Tanh, memoryActivation: driver.Tanh,
		}
	}},
}

// rnnShape holds the sizes of an rnn.
type rnnShape struct {
	rnnMode
	steps, batch, hidden, layers, directions int
}

func rnnShapeOf(in *op.Args) rnnShape {
	s := rnnShape{
		rnnMode: rnnModes[in.Str("mode")], steps: in.Shape("x")[0], batch: in.Shape("x")[1],
		hidden: in.Int("hidden_size"), layers: in.Int("num_layers"), directions: 1,
	}
	if in.Bool("is_bidirec") {
		s.directions = 2
	}
	return s
}

func (s rnnShape) cells() int { return s.layers * s.directions }

func inferRNN(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantRank(m, "x", 3), wantLike(m, "x", "pre_state", "weight_list")); err != nil {
		return err
	}
	s := rnnShapeOf(m.Args)
	switch weights := len(m.Types("weight_list")); {
	case s.cell == nil:
		return fmt.Errorf("mode is %q, want LSTM, GRU, RNN_TANH or RNN_RELU", m.Str("mode"))
	case s.hidden < 1 || s.layers < 1:
		return fmt.Errorf("hidden_size is %d and num_layers is %d, want at least 1 of each", s.hidden, s.layers)
	case s.layers > weights:
		return fmt.Errorf("num_layers is %d, and weight_list has only %d tensors", s.layers, weights)
	case weights != 4*s.cells():
		return fmt.Errorf("weight_list has %d tensors, want %d", weights, 4*s.cells())
	}
	states := slices.Repeat([]tensor.Shape{{s.cells(), s.batch, s.hidden}}, s.states)
	if err := cmp.Or(
		wantShapes(m, "pre_state", states), wantShapes(m, "weight_list", s.weightShapes(m.Shape("x")[2])),
		infermeta.WantShape(m, "sequence_length", s.batch), infermeta.WantDType(m, "sequence_length", infermeta.Indices),
	); err != nil {
		return err
	}
	m.Set("out", m.DType("x"), tensor.Shape{s.steps, s.batch, s.directions * s.hidden})
	states[0][1] = max(s.batch, m.Types("pre_state")[0].Shape[1])
	m.SetList("state", slices.Repeat([]ir.Type{ir.TensorOf(m.DType("x"), states[0]...)}, s.states))
	m.Set("dropout_state_out", tensor.Uint8, tensor.Shape{0})
	m.Set("reserve", tensor.Uint8, tensor.Shape{0})
	return nil
}

func (s rnnShape) weightShapes(features int) []tensor.Shape {
	var shapes []tensor.Shape
	for range s.layers {
		for range s.directions {
			shapes = append(shapes, tensor.Shape{s.gates * s.hidden, features}, tensor.Shape{s.gates * s.hidden, s.hidden})
		}
		features = s.directions * s.hidden
	}
	return append(shapes, slices.Repeat([]tensor.Shape{{s.gates * s.hidden}}, len(shapes))...)
}

func dimsRNN(o *symbolic.Op) {
	s, x := rnnShapeOf(o.Args), o.Dims("x")
	for i, want := range s.weightShapes(tensor.Unknown) {
		for axis, size := range o.Operands("weight_list")[i].Dims {
			if want[axis] == tensor.Unknown {
				o.Unify(size, x[2])
			} else {
				o.Unify(size, dim.Of(want[axis]))
			}
		}
	}
	state := o.UnifyAll(o.UnifyItems(o.Operands("pre_state")), []dim.Expr{dim.Of(s.cells()), x[1], dim.Of(s.hidden)})
	o.Match("sequence_length", state[1])
	o.Set("out", x[0], state[1], dim.Of(s.directions*s.hidden))
	o.SetList("state", slices.Repeat([]symbolic.Value{symbolic.Tensor(state...)}, s.states))
}

func wantShapes(m *op.Meta, operand string, want []tensor.Shape) error {
	types := m.Types(operand)
	if len(types) != len(want) {
		return fmt.Errorf("%s has %d tensors, want %d", operand, len(types), len(want))
	}
	for i, t := range types {
		if !t.Shape.Admits(want[i]) {
			return fmt.Errorf("%s[%d] has the shape %v, want %v", operand, i, t.Shape, want[i])
		}
	}
	return nil
}

// wantLike checks that every tensor in the operands has the dtype of model.
func wantLike(m *op.Meta, model string, operands ...string) error {
	for _, operand := range operands {
		for _, t := range append([]ir.Type{m.Type(operand)}, m.Types(operand)...) {
			if t.Kind == ir.Tensor && t.DType != m.DType(model) {
				return fmt.Errorf("%s is %v, want %v as %s is", operand, t.DType, m.DType(model), model)
			}
		}
	}
	return nil
}

// An unrolling lowers an rnn, one time step after another.
type unrolling struct {
	*lowering.Call
	rnnShape
	dtype            tensor.DType
	weights, initial []driver.Tensor
	final            []driver.Tensor // nil if nothing reads it
	live             strided.Window  // [time, batch, 1], or absent
}

func lowerRNN(l *lowering.Call) error {
	u := &unrolling{Call: l, rnnShape: rnnShapeOf(l.Args), dtype: l.DType("x")}
	if !l.Bool("is_test") && l.Float("dropout_prob") > 0 && u.layers > 1 {
		return fmt.Errorf("dropout_prob is %v and is_test is false: dropout between layers is not supported", l.Float("dropout_prob"))
	}
	u.weights, u.initial = l.Ins("weight_list"), l.Ins("pre_state")
	if l.Wanted("state") {
		u.final = l.Outs("state")
	}
	if l.Has("sequence_length") && u.batch > 0 {
		u.live = u.liveSteps()
	}
	x := l.In("x")
	for layer := range u.layers {
		x = u.layer(x, layer)
	}
	l.Forward("out", x)
	l.Out("dropout_state_out")
	l.Out("reserve")
	return nil
}

// liveSteps compares time with the lengths on the device, so that one plan serves any lengths.
func (u *unrolling) liveSteps() strided.Window {
	live := strided.Of(u.Temp(u.dtype, tensor.Shape{u.steps, u.batch, 1}))
	times := memory.Make[float64](u.steps)
	for t := range times {
		times[t] = float64(t)
	}
	clock := u.Constant(tensor.Vector(times...).As(u.dtype)).Reshaped(u.steps, 1, 1)
	lengths := u.InAs("sequence_length", u.dtype).Reshaped(u.batch, 1)
	compute(u.Call, live, func(f *formula) driver.Term {
		return f.Apply(driver.Less, f.read(strided.Of(clock)), f.read(strided.Of(lengths)))
	})
	return live
}

// layer returns the hidden states of each time step, with zeros past the end of a sequence.
func (u *unrolling) layer(x driver.Tensor, layer int) driver.Tensor {
	states := u.Temp(u.dtype, tensor.Shape{u.steps, u.batch, u.directions * u.hidden})
	if u.batch == 0 {
		return states
	}
	for direction := range u.directions {
		u.pass(x, strided.Of(states).Narrow(2, direction*u.hidden, u.hidden), layer*u.directions+direction, direction == 1)
	}
	if u.live.Buffer == driver.None {
		return states
	}
	out := u.Temp(u.dtype, states.Shape)
	compute(u.Call, strided.Of(out), func(f *formula) driver.Term {
		return f.Apply(driver.Select, f.read(u.live), f.read(strided.Of(states)), f.Constant(0))
	})
	return out
}

// pass runs one cell through time. The input's share of the gates does not depend on the state, so one matmul finds all of it.
func (u *unrolling) pass(x driver.Tensor, hidden strided.Window, index int, backward bool) {
	weights, biases, rows := u.weights[2*index:], u.weights[2*(u.cells()+index):], u.steps*u.batch
	inputs := u.Temp(u.dtype, tensor.Shape{u.steps, u.batch, u.gates * u.hidden})
	multiply(u.Call, strided.Of(inputs.Reshaped(rows, inputs.Shape[2])), strided.Of(x.Reshaped(rows, x.Shape[2])),
		transposed(weights[0]), biases[0].Buffer)
	cell := u.cell(newFeedback(u.Call, u.batch, transposed(weights[1]), biases[1].Buffer))
	memories := strided.Of(u.Temp(u.dtype, tensor.Shape{2, u.batch, u.hidden}))
	current := state{hidden: strided.Of(u.initial[0]).At(0, index), memory: strided.Of(u.initial[u.states-1]).At(0, index)}
	for i := range u.steps {
		time := i
		if backward {
			time = u.steps - 1 - i
		}
		t := tick{input: strided.Of(inputs).At(0, time), previous: current, next: state{hidden.At(0, time), memories.At(0, i%2)}}
		if u.live.Buffer != driver.None {
			t.live = u.live.At(0, time)
		}
		cell.advance(u.Call, t)
		current = t.next
	}
	for i, part := range []strided.Window{current.hidden, current.memory}[:len(u.final)] {
		strided.Copy(u.Call, strided.Of(u.final[i]).At(0, index), part)
	}
}

func transposed(matrix driver.Tensor) strided.Window {
	shape, view := matrix.Permuted([]int{1, 0})
	return strided.Window{View: view, DType: matrix.DType, Shape: shape}
}

var gradRNN = adjoint.Through(prim.Many(composeRNN))

// composeRNN writes each direction of each layer as a loop over time.
func composeRNN(in prim.Args) []prim.Term {
	s := rnnShapeOf(in.Args)
	if !in.Bool("is_test") && in.Float("dropout_prob") > 0 && s.layers > 1 {
		return nil // the kernel does not keep its masks
	}
	x, finals := in.In("x"), make([][]prim.Term, s.states)
	for layer := range s.layers {
		var outputs []prim.Term
		for direction := range s.directions {
			output, state := s.composeCell(in, x, layer*s.directions+direction, direction == 1)
			outputs = append(outputs, output)
			for i := range finals {
				finals[i] = append(finals[i], state[i])
			}
		}
		x = prim.Concat(2, outputs...)
	}
	states := make([]prim.Term, s.states)
	for i, parts := range finals {
		states[i] = prim.Concat(0, parts...)
	}
	return []prim.Term{x, {}, in.Vector(states)}
}
