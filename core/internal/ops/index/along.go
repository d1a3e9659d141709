package index

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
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

var takeAlongAxis = declare.Op{
	Signature: "take_along_axis(Tensor arr, Tensor indices, int axis) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{{
		Type:   "take_along_axis",
		Names:  op.Names{"arr": "Input", "indices": "Index", "axis": "Axis", "out": "Result"},
		Export: exportAlongAxis("Index"),
	}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", m.DType("arr"), m.Shape("indices"))
		return wantAligned(m, "arr", "indices", m.Int("axis"))
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", alignedDims(o, "arr", "indices", o.Int("axis"))...) },
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		l.Emit(takeAligned(l, "arr", "indices", l.Int("axis"), true))
		return nil
	})},
	Gradient: gradTakeAlongAxis,
}

// takeAligned returns the step in which each index picks the element in its own place, but for the axis.
func takeAligned(l *lowering.Call, operand, indices string, axis int, wraps bool) *driver.Take {
	x, picks := l.In(operand), l.InAs(indices, tensor.Int64)
	line, starts := along(x.Shape, axis), x.Dense()
	if rank := len(x.Shape); rank > 0 {
		starts.Strides[(axis+rank)%rank] = 0
	}
	return &driver.Take{
		DType: x.DType, Shape: picks.Shape, Inner: 1, Axes: []driver.TakenAxis{{Extent: line.Extent, Stride: line.Inner}}, Wraps: wraps,
		X: starts, Indices: picks.Buffer, Out: l.Out("out").Buffer,
	}
}

var gradTakeAlongAxis = adjoint.Of(func(r adjoint.Rule) {
	r.Give("arr", adjoint.Scatter(r.In("arr"), r.In("indices"), r.D("out"), r.Int("axis")))
})

var indexSample = declare.Op{
	Signature: "index_sample(Tensor x, Tensor index) -> out",
	Legacy:    []declare.Legacy{{Type: "index_sample"}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", m.DType("x"), m.Shape("index"))
		return cmp.Or(infermeta.WantRank(m, "x", 2), wantAligned(m, "x", "index", 1))
	},
	Symbolic:  func(o *symbolic.Op) { o.Set("out", alignedDims(o, "x", "index", 1)...) },
	Decompose: decomposeIndexSample,
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		l.Emit(takeAligned(l, "x", "index", 1, false))
		return nil
	})},
}

var decomposeIndexSample = prim.One(func(in prim.Args) prim.Term {
	return in.In("x").Apply("take_along_axis", in.In("index"), 1)
})

var putAlongAxis = declare.Op{
	Signature: `put_along_axis(Tensor arr, Tensor indices, Tensor values, int axis, str reduce = "assign", bool include_self = true) -> out`,
	Traits:    op.Primitive,
	InPlace:   op.Names{"out": "arr"},
	Legacy: []declare.Legacy{{Type: "put_along_axis", Export: exportAlongAxis("Index"), Names: op.Names{
		"arr": "Input", "indices": "Index", "values": "Value", "out": "Result",
		"axis": "Axis", "reduce": "Reduce", "include_self": "Include_self",
	}}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "arr")
		values, indices := m.Shape("values"), m.Shape("indices")
		covers := slices.EqualFunc(values, indices, func(v, i int) bool { return v >= i || infermeta.Agree(v, 1) })
		if !covers && !infermeta.BroadcastsTo(values, indices) {
			return fmt.Errorf("values has the shape %v, want %v", values, indices)
		}
		return cmp.Or(wantAligned(m, "arr", "indices", m.Int("axis")), wantMerge(m, "reduce"))
	},
	Symbolic: dimsPutAlongAxis,
	Kernels: onHost(tensor.Reals|tensor.Bools, func(c *op.Call) error {
		elements, err := alignedElements(c.Shape("arr"), c.Tensor("indices"), c.Int("axis"))
		if err == nil {
			w := write{rows: elements, width: 1, merge: merges[c.Str("reduce")], forget: !c.Bool("include_self")}
			w.over(c, c.Tensor("arr"), strided.Spread(c.Tensor("values"), c.Shape("indices")))
		}
		return err
	}),
	Gradient: gradPutAlongAxis,
}

// wantAligned checks that indices has the rank of x, and is no larger on any axis but one.
func wantAligned(m *op.Meta, x, indices string, axis int) error {
	whole, part := m.Shape(x), m.Shape(indices)
	axis, err := infermeta.Axis(axis, len(whole))
	fits := len(part) == len(whole)
	for i := 0; fits && i < len(part); i++ {
		fits = i == axis || part[i] <= whole[i] || whole[i] == tensor.Unknown
	}
	if err == nil && !fits {
		return fmt.Errorf("%s has the shape %v, want one within %v except along axis %d", indices, part, whole, axis)
	}
	return cmp.Or(err, wantIndices(m, indices))
}

// alignedElements returns the element of a tensor that each index picks: the one in its own place, but for the axis.
func alignedElements(shape tensor.Shape, indices *tensor.Tensor, axis int) ([]int, error) {
	line := along(shape, axis)
	elements, err := positions(indices.Ints(), line.Extent)
	if err != nil || len(shape) == 0 {
		return elements, err
	}
	starts := strided.Over(shape).Slice((axis+len(shape))%len(shape), 0, 1, 0)
	last := len(shape) - 1
	width, across := indices.Shape()[last], starts.Strides[last]
	starts.Shape = infermeta.With(indices.Shape(), last, min(width, 1))
	for row, start := range starts.Offsets() {
		picks := elements[row*width:][:width]
		for i, position := range picks {
			picks[i] = start + i*across + position*line.Inner
		}
	}
	return elements, nil
}

var gradPutAlongAxis = adjoint.Of(func(r adjoint.Rule) {
	if r.Str("reduce") == "assign" {
		r.GiveOverwritten("arr", "values")
		return
	}
	arr, indices, d, axis := r.In("arr"), r.In("indices"), r.D("out"), r.Int("axis")
	values := r.In("values").Expand(indices)
	// Own is 1 where an element of arr takes part in the result.
	own := arr.Zeros().Plus(1)
	if !r.Bool("include_self") {
		own = own.Apply("put_along_axis", indices, values.Zeros(), axis, "assign")
	}
	take := func(x prim.Term) prim.Term { return x.Apply("take_along_axis", indices, axis) }
	tally := func(x, y prim.Term) prim.Term { return x.Apply("put_along_axis", indices, y, axis, "add") }
	out, shares := r.Out("out"), values.Zeros().Plus(1)
	switch r.Str("reduce") {
	case "mean":
		d = d.Div(tally(own, shares))
	case "amax", "amin":
		own, shares = own.Mul(arr.Holds("equal", out)), values.Holds("equal", take(out))
		d = d.Div(tally(own, shares))
	case "mul", "multiply":
		// The product of the others is that of the nonzero ones, less this one, unless another is zero.
		zeros := tally(own.Mul(arr.IsZero()), values.IsZero())
		d = d.Mul(r.With(ir.Named{"arr": arr.Nonzero(), "values": values.Nonzero()}))
		own = own.Mul(zeros.Holds("equal", arr.IsZero())).Div(arr.Nonzero())
		shares = take(zeros).Holds("equal", values.IsZero()).Div(values.Nonzero())
	}
	r.Give("arr", d.Mul(own))
	r.Give("values", take(d).Mul(shares).SumTo(r.In("values"), r.Shape("indices")))
})

// alignedDims is [wantAligned] for symbolic dimensions. It returns those of the indices.
func alignedDims(o *symbolic.Op, x, indices string, axis int) []dim.Expr {
	whole, part := o.Dims(x), o.Dims(indices)
	for i := range part {
		if i != symbolic.Wrap(axis, len(whole)) {
			o.Require(dim.Ge(whole[i], part[i]))
		}
	}
	return part
}

func dimsPutAlongAxis(o *symbolic.Op) {
	symbolic.Unchanged(o)
	indices, values := alignedDims(o, "arr", "indices", o.Int("axis")), o.Dims("values")
	if len(values) != len(indices) {
		o.Fill(values, indices)
		return
	}
	for i, size := range values {
		o.Require(dim.Or(dim.Ge(size, indices[i]), dim.Eq(size, dim.Of(1))))
	}
}
