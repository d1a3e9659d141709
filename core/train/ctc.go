package train

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The inputs that [WithCTCLoss] adds.
const (
	// Labels is int32[batch, longest]: the classes of each sample's text, and any padding after them.
	Labels = "labels"
	// LabelLengths is int64[batch].
	LabelLengths = "label_lengths"
)

// WithCTCLoss returns a copy of a recognizer whose only output is the CTC loss of each sample, as PaddleOCR trains with it.
// The recognizer's first output must be [batch, time, classes], with the blank as class 0. It holds logits, or a softmax of them.
func WithCTCLoss(recognizer *core.Model) (*core.Model, error) {
	if ports := recognizer.Outputs(); len(ports) == 0 || len(ports[0].Shape) != 3 {
		return nil, fmt.Errorf("%w: the model's outputs are %v, want a recognizer's [batch, time, classes]", core.ErrInput, ports)
	}
	m := recognizer.Clone()
	b := m.Builder()
	scores := prim.Of(b, logitsOf(m.Registry, takeOutputs(m)[0]))
	labels := b.Value("data", Labels, []int{tensor.Unknown, tensor.Unknown}, tensor.Int32)
	lengths := b.Value("data", LabelLengths, []int{tensor.Unknown}, tensor.Int64)
	steps := scores.Dim(1).Apply("expand", scores.Dim(0))
	b.Op("fetch", scores.Swap(0, 1).Apply("warpctc", labels, steps, lengths).Value, "loss", 0)
	return m, cmp.Or(b.Err(), m.Cut(nil, nil))
}

// logitsOf looks behind a softmax, and behind the copies that an export puts after it.
func logitsOf(registry *op.Registry, scores *ir.Value) *ir.Value {
	for o := scores.Op(); o != nil; o = o.Operand(0).Op() {
		in := registry.Args(o)
		if o.Name == "pd_op.softmax" && (in.Int("axis") == -1 || in.Int("axis") == 2) {
			return o.Operand(0)
		}
		if o.Name != "pd_op.assign" && (o.Name != "pd_op.scale" || !in.Known("scale") || in.Float("scale") != 1 || in.Float("bias") != 0) {
			break
		}
	}
	return scores
}
