package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// warpCTC is the loss of connectionist temporal classification. With lengths, logits is [time, batch, classes] and
// label has a row for each sequence; without, a LoD divides both. warpctcgrad is the gradient of each loss, padded.
var warpCTC = declare.Op{
	Signature: `warpctc(Tensor logits, Tensor label, Tensor? logits_length, Tensor? labels_length, int blank = 0,
		bool norm_by_times = false) -> loss, intermediate warpctcgrad`,
	Legacy:    []declare.Legacy{{Type: "warpctc", Names: op.Names{"labels_length": "LabelLength", "warpctcgrad": "WarpCTCGrad"}}},
	Takes:     declare.Takes{"label": declare.Int32, "logits_length": declare.Int64, "labels_length": declare.Int64},
	InferMeta: inferCTC,
	Kernels:   []op.Kernel{op.OnHost(tensor.Only(tensor.Float64), runCTC[float64]), op.OnHost(tensor.Floats, runCTC[float32])},
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		switch {
		case r.Reached("warpctcgrad"):
			r.Refuse("of the second order")
		case !r.Has("logits_length"):
			r.Refuse("for sequences that a LoD divides")
		default:
			r.Give("logits", weighCTC(prim.Args{Args: r.Args, B: r.B}, r.Out("warpctcgrad"), r.D("loss")))
		}
	}),
}

// warpCTCGrad is not given the labels, so it cannot be derived from the forward op as other *_grad ops are.
var warpCTCGrad = declare.Op{
	Signature: `warpctc_grad(Tensor logits, Tensor logits_length, Tensor warpctcgrad, Tensor loss_grad, int blank = 0,
		bool norm_by_times = false) -> logits_grad`,
	Traits: op.Unsaved,
	Legacy: []declare.Legacy{{
		Type: "warpctc_grad", Names: op.Names{"warpctcgrad": "WarpCTCGrad", "loss_grad": "Loss@GRAD", "logits_grad": "Logits@GRAD"},
	}},
	InferMeta: infermeta.Unchanged,
	Decompose: prim.One(func(in prim.Args) prim.Term { return weighCTC(in, in.In("warpctcgrad"), in.In("loss_grad")) }),
}

// weighCTC applies norm_by_times, which in Paddle changes only the gradient.
func weighCTC(in prim.Args, slopes, weights prim.Term) prim.Term {
	weights = weights.ReshapeTo(-1, 1)
	if in.Bool("norm_by_times") {
		weights = weights.Div(in.In("logits_length").ReshapeTo(-1, 1).As(weights.DType()).Nonzero())
	}
	return slopes.Mul(weights)
}

func inferCTC(m *op.Meta) error {
	logits, padded := m.Shape("logits"), m.Has("logits_length")
	if padded != m.Has("labels_length") {
		return errors.New("it has only one of logits_length and labels_length, want both or neither")
	}
	shape := tensor.Shape{tensor.Unknown, tensor.Unknown, tensor.Unknown}
	if padded {
		if err := infermeta.WantRank(m, "logits", 3); err != nil {
			return err
		}
		shape = logits
	} else if err := infermeta.WantRank(m, "logits", 2); err != nil {
		return err
	}
	classes := logits[len(logits)-1]
	setDivided(m, "loss", m.DType("logits"), tensor.Shape{shape[1], 1})
	setDivided(m, "warpctcgrad", m.DType("logits"), infermeta.With(shape, 2, classes))
	if err := cmp.Or(wantBlank(m, classes), infermeta.WantDType(m, "label", infermeta.Indices)); err != nil || !padded {
		return cmp.Or(err, wantColumn(m, "label"))
	}
	return cmp.Or(infermeta.WantShape(m, "label", shape[1], tensor.Unknown), wantLengths(m, shape[1], "logits_length", "labels_length"))
}

func wantBlank(m *op.Meta, classes int) error {
	if blank := m.Int("blank"); blank < 0 || classes >= 0 && blank >= classes {
		return fmt.Errorf("blank is %d, want one of the %d classes", blank, classes)
	}
	return nil
}

// wantLengths checks that operands, if they are there, hold an integer for each sequence.
func wantLengths(m *op.Meta, batch int, operands ...string) error {
	for _, name := range operands {
		if shape := m.Shape(name); m.Has(name) && !infermeta.Agree(shape.Len(), batch) {
			return fmt.Errorf("%s has the shape %v, want a length for each of %d sequences", name, shape, batch)
		}
		if err := infermeta.WantDType(m, name, infermeta.Indices); err != nil {
			return err
		}
	}
	return nil
}

// labelRows returns the sequences in an operand, which is padded rows if it has lengths, and else has a LoD.
func labelRows(c *op.Call, operand, lengths string) ([][]int64, error) {
	spans, err := sequencesOf(c.Args, operand)
	if c.Has(lengths) {
		spans, err = paddedSequences(c.Args, lengths, c.Shape(operand)[1:].Len())
	}
	if err != nil {
		return nil, err
	}
	all, rows := op.In[int64](c, operand), make([][]int64, len(spans))
	for i, s := range spans {
		rows[i] = all[s.start:][:s.count]
	}
	return rows, nil
}

// classRows is [labelRows] for labels that index classes.
func classRows(c *op.Call, lengths string, classes int) ([][]int64, error) {
	rows, err := labelRows(c, "label", lengths)
	for _, row := range rows {
		if i := slices.IndexFunc(row, func(class int64) bool { return class < 0 || class >= int64(classes) }); i >= 0 {
			return nil, fmt.Errorf("label holds %d, want one of the %d classes", row[i], classes)
		}
	}
	return rows, err
}

// paddedLogits returns the logits as [time, batch, classes], and the length of each sequence.
func paddedLogits(c *op.Call) (*tensor.Tensor, []int, error) {
	if c.Has("logits_length") {
		lengths, err := readLengths(c.Args, "logits_length", c.Shape("logits")[0])
		return c.Tensor("logits"), lengths, err
	}
	if _, err := sequencesOf(c.Args, "logits"); err != nil {
		return nil, nil, err
	}
	padded := c.EvalAll("legacy.sequence_pad", c.Tensor("logits"), tensor.Vector[float32](0).As(c.DType("logits")))
	return c.Eval("transpose", padded[0].Tensor, []int{1, 0, 2}), padded[1].Tensor.Ints(), nil
}

func runCTC[T float32 | float64](c *op.Call) error {
	logits, lengths, err := paddedLogits(c)
	if err != nil {
		return err
	}
	steps, batch, classes := logits.Shape()[0], logits.Shape()[1], logits.Shape()[2]
	labels, err := classRows(c, "labels_length", classes)
	if err != nil {
		return err
	}
	if len(labels) != batch {
		return fmt.Errorf("label has %d sequences, want the %d of logits", len(labels), batch)
	}
	// The gradient is the probabilities less the share of the alignments that pass through each class.
	logits = logits.As(tensor.DTypeOf[T]())
	shifted := c.Eval("subtract", logits, c.Eval("max", logits, []int{-1}, true))
	x, slopes, losses := tensor.Values[T](shifted), tensor.Values[T](c.Eval("exp", shifted)), op.Into[T](c, c.Allocate("loss", batch, 1))
	c.For(batch, steps*classes, func(start, end int) {
		for i := start; i < end; i++ {
			row := func(all []T, step int) []T { return all[(step*batch+i)*classes:][:classes] }
			lattice := newCTCLattice(labels[i], int64(c.Int("blank")), lengths[i])
			for step := range lattice.steps {
				logSum := math.Log(float64(normalizeInOrder(row(slopes, step))))
				for state, class := range lattice.classes {
					lattice.row(lattice.emitted, step)[state] = float64(row(x, step)[class]) - logSum
				}
			}
			losses[i] = T(lattice.align(pace.Of(c), func(step int, class int64, share float64) { row(slopes, step)[class] -= T(share) }))
			for step := lattice.steps; step < steps; step++ {
				clear(row(slopes, step))
			}
		}
	})
	c.Set("warpctcgrad", tensor.Must(tensor.New(slopes, steps, batch, classes)))
	return nil
}

// normalizeInOrder divides by the sum, and returns it. The sum is taken class by class, as in Paddle, where that rounds
// away the least likely classes. Among thousands they are 3e-5 of the whole, which is enough to send Adam another way.
func normalizeInOrder[T float32 | float64](row []T) (sum T) {
	for _, p := range row {
		sum += p
	}
	for i := range row {
		row[i] /= sum
	}
	return sum
}

// A ctcLattice has a state for each label and for the blanks around them, at each step.
type ctcLattice struct {
	classes []int64
	steps   int
	// emitted holds the log-probability of each state's class.
	emitted []float64
}

// newCTCLattice gives no steps to labels that do not fit in them, whose loss and gradient are 0 in Paddle.
func newCTCLattice(labels []int64, blank int64, steps int) ctcLattice {
	classes, needed := []int64{blank}, len(labels)
	for i, label := range labels {
		if classes = append(classes, label, blank); i > 0 && label == labels[i-1] {
			needed++
		}
	}
	if needed > steps {
		steps = 0
	}
	return ctcLattice{classes, steps, memory.Make[float64](steps * len(classes))}
}

func (l ctcLattice) row(all []float64, step int) []float64 {
	return all[step*len(l.classes):][:len(l.classes)]
}

// advance adds up the ways into each state from those before it, in a direction of 1 or -1.
// A path may skip the blank between two labels that differ.
func (l ctcLattice) advance(to, from []float64, direction int) {
	for state := range to {
		to[state] = from[state]
		if near := state - direction; near >= 0 && near < len(to) {
			to[state] = logAdd(to[state], from[near])
		}
		if far := state - 2*direction; far >= 0 && far < len(to) && l.classes[far] != l.classes[state] {
			to[state] = logAdd(to[state], from[far])
		}
	}
}

// align returns the loss, and tells visit what share of the alignments passes through each state.
func (l ctcLattice) align(meter *pace.Meter, visit func(step int, class int64, share float64)) float64 {
	if l.steps == 0 {
		return 0
	}
	states := len(l.classes)
	// A path enters as if from the first blank, and leaves as if for the last.
	onlyAt := func(state int) []float64 {
		row := slices.Repeat([]float64{math.Inf(-1)}, states)
		row[state] = 0
		return row
	}
	forward, previous := memory.Make[float64](len(l.emitted)), onlyAt(0)
	for step := range l.steps {
		meter.Spend(logAddCost * states)
		l.advance(l.row(forward, step), previous, 1)
		previous = l.row(forward, step)
		for state, p := range l.row(l.emitted, step) {
			previous[state] += p
		}
	}
	rest, following := make([]float64, states), onlyAt(states-1)
	l.advance(rest, previous, 1)
	total := rest[states-1]
	for step := l.steps - 1; step >= 0; step-- {
		meter.Spend(logAddCost * states)
		l.advance(rest, following, -1)
		for state, p := range l.row(l.emitted, step) {
			visit(step, l.classes[state], math.Exp(l.row(forward, step)[state]+rest[state]-total))
			following[state] = rest[state] + p
		}
	}
	return -total
}

// logAddCost is the work of a [logAdd], in elements touched.
const logAddCost = 32

// logAdd returns the logarithm of the sum of two numbers that are given by their logarithms.
func logAdd(a, b float64) float64 {
	if math.IsInf(min(a, b), -1) {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
