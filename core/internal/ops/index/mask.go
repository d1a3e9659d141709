package index

import (
	"bytes"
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
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var maskedFill = declare.Op{
	Signature: "masked_fill(Tensor x, Tensor mask, Tensor value) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    declare.WrittenAs(exportMaskedFill),
	Takes:     declare.Takes{"value": declare.LikeX},
	InferMeta: func(m *op.Meta) error {
		shape, err := infermeta.Broadcast(m.Shape("x"), m.Shape("mask"))
		if err == nil && (m.Type("value").Rank() > max(len(shape), 1) || !infermeta.BroadcastsTo(m.Shape("value"), shape)) {
			return fmt.Errorf("value has the shape %v, want one that broadcasts to %v", m.Shape("value"), shape)
		}
		m.Set("out", m.DType("x"), shape)
		return cmp.Or(err, infermeta.WantDType(m, "mask", tensor.Bools))
	},
	Symbolic: func(o *symbolic.Op) {
		out := o.Broadcast(o.Dims("x"), o.Dims("mask"))
		o.Fill(o.Dims("value"), out)
		o.Set("out", out...)
	},
	Decompose: decomposeMaskedFill,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerMaskedFill)},
}

func lowerMaskedFill(l *lowering.Call) error {
	value := l.InAs("value", l.DType("x"))
	if value.Shape.Len() == 1 {
		value = value.Reshaped()
	}
	l.Where(l.Out("out"), l.In("mask"), value, l.In("x"))
	return nil
}

var decomposeMaskedFill = prim.One(func(in prim.Args) prim.Term {
	x, value := in.In("x"), in.In("value")
	if value.Rank() > in.Out().Rank() {
		value = value.ReshapeTo()
	}
	return in.In("mask").Choose(value.As(x.DType()), x)
})

// exportMaskedFill brings the operands to one shape first, as the legacy where needs.
func exportMaskedFill(b *ir.Builder, in *op.Args) *ir.Value {
	mask := b.Value("logical_or", in.Value("mask"), b.Value("full_like", in.Value("x"), 0, tensor.Bool))
	shape, value := b.Value("shape", mask), legacy.Cast(b, in.Value("value"), in.DType("x"))
	return b.Value("where", mask, b.Value("expand", value, shape), b.Value("expand", in.Value("x"), shape))
}

var maskedSelect = declare.Op{
	Signature: "masked_select(Tensor x, Tensor mask) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "masked_select", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", m.DType("x"), infermeta.UnknownShape(1))
		_, err := infermeta.Broadcast(m.Shape("x"), m.Shape("mask"))
		return cmp.Or(err, infermeta.WantDType(m, "mask", tensor.Bools))
	},
	Symbolic: func(o *symbolic.Op) { o.Broadcast(o.Dims("x"), o.Dims("mask")) },
	Kernels: onHost(tensor.AllDTypes, func(c *op.Call) error {
		shape, err := infermeta.Broadcast(c.Shape("x"), c.Shape("mask"))
		if err == nil {
			elements := trueElements(strided.Spread(c.Tensor("mask"), shape))
			takeRows(c, c.Allocate("out", len(elements)), strided.Spread(c.Tensor("x"), shape), elements, 1)
		}
		return err
	}),
	Gradient: adjoint.Picking,
}

var nonzero = declare.Op{
	Signature: "nonzero(Tensor condition) -> out",
	Legacy:    []declare.Legacy{{Type: "where_index"}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Int64, tensor.Shape{tensor.Unknown, m.Type("condition").Rank()})
		return nil
	},
	Symbolic: symbolic.Inferred,
	Kernels: onHost(tensor.AllDTypes, func(c *op.Call) error {
		shape, elements := c.Shape("condition"), trueElements(c.Tensor("condition"))
		out := op.Into[int64](c, c.Allocate("out", len(elements), len(shape)))
		// The elements rise, so all coordinates but the last stay the same until one lies past its row.
		rank, rowStart, rowEnd := len(shape), 0, 0
		for i, element := range elements[:min(len(elements), len(out))] {
			coordinates := out[i*rank:][:rank]
			if element < rowEnd {
				for axis := range rank - 1 {
					coordinates[axis] = out[(i-1)*rank+axis]
				}
				coordinates[rank-1] = int64(element - rowStart)
				continue
			}
			rowStart = element - element%shape[rank-1]
			rowEnd = rowStart + shape[rank-1]
			for axis, size := range slices.Backward(shape) {
				coordinates[axis], element = int64(element%size), element/size
			}
		}
		return nil
	}),
}

// trueElements returns the positions, in row-major order, of the elements that are not zero.
func trueElements(t *tensor.Tensor) []int {
	truths := t.As(tensor.Bool).Bytes()
	// Each position is written, and kept only if it counts: a branch would be mispredicted.
	elements, count := memory.Make[int](len(truths)-bytes.Count(truths, []byte{0})+1), 0
	for i, truth := range truths {
		elements[count] = i
		if truth != 0 {
			count++
		}
	}
	return elements[:count]
}
