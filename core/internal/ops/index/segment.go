package index

import (
	"errors"
	"fmt"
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

var segmentPool = declare.Op{
	Signature: `segment_pool(Tensor x, Tensor segment_ids, str pooltype = "SUM") -> out, intermediate summed_ids`,
	Legacy:    []declare.Legacy{{Type: "segment_pool"}},
	InferMeta: func(m *op.Meta) error {
		if err := wantPooling(m, "pooltype", "segment_ids", "x"); err != nil {
			return err
		}
		m.Set("out", m.DType("x"), infermeta.With(m.Shape("x"), 0, tensor.Unknown))
		m.Set("summed_ids", m.DType("x"), tensor.Shape{tensor.Unknown, 1})
		return nil
	},
	Kernels: onHost(tensor.Reals, func(c *op.Call) error {
		segments, count := c.Ints("segment_ids"), 0
		if !slices.IsSorted(segments) {
			return errors.New("segment_ids is not sorted")
		}
		if len(segments) > 0 {
			count = max(segments[len(segments)-1]+1, 0)
		}
		sizes, err := poolRows(c, c.Tensor("x"), segments, count, c.Str("pooltype"))
		if err == nil {
			c.Set("summed_ids", tensor.Must(sizes.Reshape(count, 1)))
		}
		return err
	}),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		r.Give("x", unpool(r, r.In("x"), r.In("segment_ids"), r.Out("summed_ids"), r.Str("pooltype")))
	}),
}

// wantPooling checks that x has rows, and that the operand targets says where each row of sources goes.
func wantPooling(m *op.Meta, how, targets, sources string) error {
	from := m.Shape(sources)
	to, err := listShape(m, targets)
	if err != nil {
		return err
	}
	if m.Type("x").Rank() == 0 || len(from) == 0 || !infermeta.Agree(to.Len(), from[0]) {
		return fmt.Errorf("%s has the shape %v, want an index for each row of %s, whose shape is %v", targets, m.Shape(targets), sources, from)
	}
	return wantMerge(m, how)
}

// poolRows merges each row of x into one of count rows of the result, and returns how many went into each.
// A row that gets none is zero.
func poolRows(c *op.Call, x *tensor.Tensor, targets []int, count int, how string) (*tensor.Tensor, error) {
	targets, err := naturals(targets, count)
	if err != nil {
		return nil, err
	}
	out := c.Allocate("out", infermeta.With(x.Shape(), 0, count)...)
	write{rows: targets, width: x.Shape()[1:].Len(), merge: merges[how], forget: true}.into(pace.Of(c), out, x)
	sizes := memory.Make[int64](count)
	for _, target := range targets {
		sizes[target]++
	}
	return tensor.Vector(sizes...), nil
}

// unpool returns the gradient of the rows that were pooled into out. As in Paddle, each of equal extremes gets all of it.
func unpool(r adjoint.Rule, rows, targets, sizes prim.Term, how string) prim.Term {
	d := r.D("out").Apply("gather", targets)
	switch merges[how] {
	case average:
		return d.Div(sizes.Apply("gather", targets).As(d.DType()).Along(0, d.Rank()))
	case greatest, least:
		return d.Mul(rows.Holds("equal", r.Out("out").Apply("gather", targets)))
	default:
		return d
	}
}
