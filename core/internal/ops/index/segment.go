package index

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var segmentPool = declare.Op{
	Signature: `segment_pool(Tensor x, Tensor segment_ids, str pooltype = "SUM") -> out, intermediate summed_ids`,
	Legacy:    []declare.Legacy{{Type: "segment_pool"}},
	InferMeta: func(m *op.Meta) error {
		m.Set("summed_ids", m.DType("x"), tensor.Shape{tensor.Unknown, 1})
		return inferPooledRows(m, tensor.Unknown, "pooltype", "segment_ids", "x")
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
}

var sendURecv = declare.Op{
	Signature: `send_u_recv(Tensor x, Tensor src_index, Tensor dst_index, str reduce_op = "SUM", IntArray out_size = {0}) ` +
		"-> out, intermediate dst_count",
	Legacy: []declare.Legacy{{Type: "graph_send_recv", Names: op.Names{
		"src_index": "Src_index", "dst_index": "Dst_index", "out_size": "Out_size|out_size", "dst_count": "Dst_count",
	}}},
	InferMeta: func(m *op.Meta) error {
		count := tensor.Unknown
		if m.Known("out_size") && m.Type("x").Rank() > 0 {
			count = m.Shape("x")[0]
			if size := m.Ints("out_size"); len(size) > 0 && size[0] > 0 {
				count = size[0]
			}
		}
		m.Set("dst_count", tensor.Int32, tensor.Shape{count})
		_, err := listShape(m, "src_index")
		return cmp.Or(err, inferPooledRows(m, count, "reduce_op", "dst_index", "src_index"))
	},
	Kernels: onHost(tensor.Reals, func(c *op.Call) error {
		sources, err := naturals(c.Ints("src_index"), c.Shape("x")[0])
		if err != nil {
			return err
		}
		messages := c.Eval("gather", c.Tensor("x"), tensorOf(sources))
		sizes, err := poolRows(c, messages, c.Ints("dst_index"), c.ResultType("out").Shape[0], c.Str("reduce_op"))
		if err == nil {
			c.Set("dst_count", sizes)
		}
		return err
	}),
}

// inferPooledRows sets a result of count rows like those of x. The operand targets says where each row of sources goes.
func inferPooledRows(m *op.Meta, count int, how, targets, sources string) error {
	x, from := m.Shape("x"), m.Shape(sources)
	to, err := listShape(m, targets)
	if err != nil {
		return err
	}
	if len(x) == 0 || len(from) == 0 || !infermeta.Agree(to.Len(), from[0]) {
		return fmt.Errorf("%s has the shape %v, want an index for each row of %s, whose shape is %v", targets, m.Shape(targets), sources, from)
	}
	m.Set("out", m.DType("x"), infermeta.With(x, 0, count))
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
	write{rows: targets, width: x.Shape()[1:].Len(), merge: merges[how], forget: true}.into(out, x)
	sizes := memory.Make[int64](count)
	for _, target := range targets {
		sizes[target]++
	}
	return tensor.Vector(sizes...), nil
}
