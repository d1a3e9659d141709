package modeldiff

import (
	"context"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// Value is a tensor that both models compute. A and B are its labels in the two text forms, or for an output its names.
type Value struct {
	A, B string
	// Op gives it in the first model.
	Op string
	conformance.Deviation
	// Problem says how it leaves the tolerance, or is empty.
	Problem string

	bytes int
}

// A Run runs one of the models, and returns the values with these labels, or for none its outputs.
type Run func(ctx context.Context, labels []string) ([]*tensor.Tensor, error)

// Values lists, in the first model's order, the tensors of its main block that depend on a feed, are read, and have a
// counterpart. The inputs only tell their sizes. If keep is given, it chooses by the op that gives them.
func (m *Match) Values(inputs map[string]*tensor.Tensor, keep func(*ir.Op) bool) []Value {
	var values []Value
	sizes := sizesAt(m.a.Model, inputs)
	for _, n := range m.a.nodes {
		if !n.varies || n.kind == feedKind || n.kind == fetchKind || n.Block() != m.a.Body || keep != nil && !keep(n.Op) {
			continue
		}
		for _, v := range n.Results() {
			other := m.valueInB[v]
			if other != nil && other.Block() == m.b.Body && v.Type.Kind == ir.Tensor && other.Type.Kind == ir.Tensor && v.NumUses() > 0 && other.NumUses() > 0 {
				values = append(values, Value{A: m.a.labels[v], B: m.b.labels[other], Op: n.kind, bytes: sizes[m.a.labels[v]]})
			}
		}
	}
	return values
}

// sizesAt returns the bytes of each value by its label, as far as inference can tell them.
func sizesAt(model *core.Model, inputs map[string]*tensor.Tensor) map[string]int {
	sized := model.Clone()
	for name, input := range inputs {
		_ = sized.FixInput(name, input.Shape()...) // the run reports an input that does not fit
	}
	sizes := map[string]int{}
	for v, label := range sized.Labels() {
		sizes[label] = max(v.Type.Shape.Len(), 0) * v.Type.DType.Size()
	}
	return sizes
}

// maxFetched bounds the bytes that one run hands back. A model with more is run several times.
const maxFetched = 256 << 20

// Measure runs both models, and fills in each value's deviation from the first's.
func Measure(ctx context.Context, values []Value, a, b Run, tolerance conformance.Tolerance) error {
	for len(values) > 0 {
		var inA, inB []string
		for total := 0; len(inA) < len(values) && total < maxFetched; {
			next := values[len(inA)]
			inA, inB, total = append(inA, next.A), append(inB, next.B), total+next.bytes
		}
		want, got, err := runBoth(ctx, a, b, inA, inB)
		if err != nil {
			return err
		}
		for i := range want {
			values[i].judge(got[i], want[i], tolerance)
		}
		values = values[len(inA):]
	}
	return nil
}

// Outputs runs both models whole, which no fetched value keeps from being fused, and compares their outputs in order.
func (m *Match) Outputs(ctx context.Context, a, b Run, tolerance conformance.Tolerance) ([]Value, error) {
	want, got, err := runBoth(ctx, a, b, nil, nil)
	if err != nil {
		return nil, err
	}
	outputs := make([]Value, max(len(want), len(got)))
	for i, port := range m.a.Outputs() {
		outputs[i].A = port.Name
	}
	for i, port := range m.b.Outputs() {
		outputs[i].B = port.Name
	}
	for i := range outputs {
		if i < min(len(want), len(got)) {
			outputs[i].judge(got[i], want[i], tolerance)
		} else {
			outputs[i].Problem = "only one of the models has it"
		}
	}
	return outputs, nil
}

func runBoth(ctx context.Context, a, b Run, inA, inB []string) (want, got []*tensor.Tensor, err error) {
	if want, err = a(ctx, inA); err == nil {
		got, err = b(ctx, inB)
	}
	return want, got, err
}

// judge compares floats of different widths, and integers too, by their values.
func (v *Value) judge(got, want *tensor.Tensor, tolerance conformance.Tolerance) {
	if slices.Equal(got.Shape(), want.Shape()) {
		v.Deviation = conformance.Deviate(got, want)
		if tensor.Floats.Has(got.DType()) == tensor.Floats.Has(want.DType()) {
			wide := max(got.DType(), want.DType())
			got, want = got.As(wide), want.As(wide)
		}
	}
	if err := tolerance.Compare(got, want); err != nil {
		v.Problem = err.Error()
	}
}
