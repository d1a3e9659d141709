package sequence

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// warpRNNT is the loss of an RNN transducer. input is [batch, time, labels + 1, classes] and, as on Paddle's CPU,
// holds log-probabilities. warprnntgrad is the gradient of each loss.
var warpRNNT = declare.Op{
	Signature: `warprnnt(Tensor input, Tensor label, Tensor input_lengths, Tensor label_lengths, int blank = 0,
		float fastemit_lambda = 0) -> loss, intermediate warprnntgrad`,
	Legacy: []declare.Legacy{{Type: "warprnnt", Names: op.Names{
		"input": "input", "label": "label", "input_lengths": "input_lengths", "label_lengths": "label_lengths",
		"loss": "loss", "warprnntgrad": "warprnntgrad",
	}}},
	Takes: declare.Takes{"label": declare.Int32, "input_lengths": declare.Int32, "label_lengths": declare.Int32},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "input", 4); err != nil {
			return err
		}
		input := m.Shape("input")
		m.Set("loss", m.DType("input"), input[:1])
		m.SetLike("warprnntgrad", "input")
		return cmp.Or(wantBlank(m, input[3]), infermeta.WantShape(m, "label", input[0], tensor.Unknown),
			infermeta.WantDType(m, "label", infermeta.Indices), wantLengths(m, input[0], "input_lengths", "label_lengths"))
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Only(tensor.Float64), runRNNT[float64]), op.OnHost(tensor.Floats, runRNNT[float32])},
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		if r.Reached("warprnntgrad") {
			r.Refuse("of the second order")
			return
		}
		r.Give("input", r.Out("warprnntgrad").Mul(r.D("loss").Along(0, 4)))
	}),
}

var warpRNNTGrad = declare.Op{
	Signature: `warprnnt_grad(Tensor input, Tensor input_lengths, Tensor warprnntgrad, Tensor loss_grad, int blank = 0,
		float fastemit_lambda = 0) -> input_grad`,
	Traits:    op.Unsaved,
	InferMeta: infermeta.Unchanged,
	Decompose: prim.One(func(in prim.Args) prim.Term { return in.In("warprnntgrad").Mul(in.In("loss_grad").Along(0, 4)) }),
}

func runRNNT[T float32 | float64](c *op.Call) error {
	shape := c.Shape("input")
	lengths, err := readLengths(c.Args, "input_lengths", shape[1])
	if err != nil {
		return err
	}
	if _, err := readLengths(c.Args, "label_lengths", shape[2]-1); err != nil {
		return err
	}
	labels, err := classRows(c, "label_lengths", shape[3])
	if err != nil {
		return err
	}
	x, slopes, losses, size := op.In[T](c, "input"), op.Out[T](c, "warprnntgrad"), op.Out[float64](c, "loss"), shape[1:].Len()
	c.For(shape[0], size, func(start, end int) {
		for i := start; i < end; i++ {
			l := transducer{steps: lengths[i], labels: labels[i], blank: c.Int("blank"), width: shape[2], classes: shape[3]}
			read := func(element int) float64 { return float64(x[i*size+element]) }
			lower := func(element int, share float64) { slopes[i*size+element] -= T(share) }
			losses[i] = l.align(pace.Of(c), read, lower, c.Float("fastemit_lambda"))
		}
	})
	return nil
}

// A transducer is a grid in which a path either emits the next label, or emits a blank and goes to the next step.
type transducer struct {
	steps                 int
	labels                []int64
	blank, width, classes int
}

// moves calls visit for each way out of a node, with the element of the input that is its log-probability.
// The node after the last is the end of every path.
func (l transducer) moves(node int, visit func(next, element int, emits bool)) {
	columns := len(l.labels) + 1
	step, emitted := node/columns, node%columns
	first := (step*l.width + emitted) * l.classes
	if emitted < len(l.labels) {
		visit(node+1, first+int(l.labels[emitted]), true)
	}
	if step < l.steps-1 || emitted == len(l.labels) {
		visit(min(node+columns, l.steps*columns), first+l.blank, false)
	}
}

// align returns the loss and lowers its gradient from 0. FastEmit makes that larger for the labels.
func (l transducer) align(meter *pace.Meter, x func(element int) float64, lower func(element int, share float64), fastEmit float64) float64 {
	end := l.steps * (len(l.labels) + 1)
	forward, backward := slices.Repeat([]float64{math.Inf(-1)}, end+1), slices.Repeat([]float64{math.Inf(-1)}, end+1)
	forward[0], backward[end] = 0, 0
	for node := range end {
		meter.Spend(logAddCost)
		l.moves(node, func(next, element int, _ bool) { forward[next] = logAdd(forward[next], forward[node]+x(element)) })
	}
	for node := end - 1; node >= 0; node-- {
		meter.Spend(logAddCost)
		l.moves(node, func(next, element int, emits bool) {
			backward[node] = logAdd(backward[node], x(element)+backward[next])
			share := math.Exp(forward[node] + x(element) + backward[next] - forward[end])
			if emits {
				share *= 1 + fastEmit
			}
			lower(element, share)
		})
	}
	return -forward[end]
}
