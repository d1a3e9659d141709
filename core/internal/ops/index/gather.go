package index

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var gather = declare.Op{
	Signature: "gather(Tensor x, Tensor index, Scalar(int) axis = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "gather", Names: op.Names{"axis": "Axis|axis"}, Export: exportGather}},
	InferMeta: inferGather,
	Symbolic:  dimsGather,
	Decompose: decomposeGather,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerGather)},
	Gradient:  gradGather,
	Shard:     shardGather,
}

func exportGather(in *op.Args, m *legacy.Export) {
	x, index := in.Value("x"), in.Value("index")
	if !m.Constant(in.Value("axis")) {
		rank := m.B.Value("full", []int{}, x.Type.Rank(), in.DType("axis"))
		m.Inputs["Axis"] = m.B.Value("remainder", in.Value("axis"), rank)
		size := m.B.Value("index_select", m.B.Value("shape", x), m.B.Value("reshape", m.Inputs["Axis"], []int{1}))
		m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Cast(m.B, size, index.Type.DType) })
		return
	}
	axis, _ := infermeta.Axis(in.Int("axis"), x.Type.Rank())
	m.Attrs["axis"] = ir.Int32(axis)
	m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Sizes(m.B, x, axis, axis+1, index.Type.DType) })
}

var indexSelect = declare.Op{
	Signature: "index_select(Tensor x, Tensor index, int axis = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "index_select", Names: op.Names{"axis": "dim"}, Export: exportAlongAxis("Index")}},
	InferMeta: inferGather,
	Symbolic:  dimsGather,
	Decompose: decomposeGather,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerGather)},
	Gradient:  gradGather,
	Shard:     shardGather,
}

func inferGather(m *op.Meta) error {
	x := m.Type("x")
	picked, err := listShape(m, "index")
	if err != nil {
		return err
	}
	if !m.Known("axis") {
		m.Set("out", x.DType, infermeta.UnknownShape(max(x.Rank()-1, 0)+len(picked)))
		return nil
	}
	axis, err := axisOf(m, "x")
	if err != nil {
		return err
	}
	m.Set("out", x.DType, slices.Concat(x.Shape[:axis], picked, x.Shape[axis+1:]))
	sizes, hasSizes := infermeta.Contents(x)
	indices, hasIndices := infermeta.Contents(m.Type("index"))
	if !hasSizes || !hasIndices || x.Rank() != 1 || slices.Contains(indices, ir.UnknownInt) {
		return nil
	}
	indices, err = positions(indices, len(sizes))
	for i, index := range indices {
		indices[i] = sizes[index]
	}
	m.SetInts("out", indices)
	return err
}

func lowerGather(l *lowering.Call) error {
	x, index := l.In("x"), l.InAs("index", tensor.Int64)
	l.Emit(&driver.Gather{
		DType: x.DType, Axis: along(x.Shape, l.Int("axis")), Count: index.Shape.Len(), Wraps: true,
		X: x.Buffer, Indices: index.Buffer, Out: l.Out("out").Buffer,
	})
	return nil
}

// decomposeGather brings the axis to the front, where gather_nd picks, and back.
var decomposeGather = prim.One(func(in prim.Args) prim.Term {
	x, index := in.In("x"), in.In("index")
	axis := x.Axis(in.Int("axis"))
	x = x.Transpose(slices.Concat([]int{axis}, prim.Span(0, axis), prim.Span(axis+1, x.Rank())))
	if index.Rank() == 0 {
		return x.Apply("gather_nd", index.ReshapeTo(1))
	}
	back := slices.Insert(prim.Span(1, x.Rank()), axis, 0)
	return x.Apply("gather_nd", index.ReshapeTo(-1, 1)).Transpose(back)
})

var gradGather = adjoint.Of(func(r adjoint.Rule) {
	if !r.Known("axis") {
		r.GivePicked("x", nil)
		return
	}
	x, list := r.In("x"), r.In("index").ReshapeTo(-1)
	axis := x.Axis(r.Int("axis"))
	d := r.D("out").Reshape(x.Dims(0, axis), list.Shape(), x.Dims(axis+1, x.Rank()))
	r.Give("x", x.Zeros().Apply("index_add", list, d, axis))
})

// shardGather cuts a list of indices, or the axes of x that they do not pick from.
func shardGather(in *op.Args, r *spmd.Rule) {
	rank := in.Type("x").Rank()
	axis, _ := infermeta.Axis(in.Int("axis"), rank) // infer-meta has checked it
	x := spmd.Numbered(rank).Keeping(axis)
	r.In("x", x)
	if indexRank := in.Type("index").Rank(); indexRank > 0 {
		r.In("index", slices.Concat(spmd.Axes{axis}, spmd.Leading(0, indexRank-1)))
		r.Out("out", spmd.Numbered(rank))
		return
	}
	r.Out("out", x.Dropping(axis))
}

func dimsGather(o *symbolic.Op) {
	x := o.Dims("x")
	axis := o.Axis("axis", len(x))
	out := symbolic.Tensor(slices.Concat(x[:axis], listDims(o, "index"), x[axis+1:])...)
	if o.Type("index").Const != nil && o.Shape("index").Len() > 0 {
		indices := o.Ints("index")
		o.Require(dim.Ge(x[axis], dim.Of(max(slices.Max(indices)+1, -slices.Min(indices)))))
		if contents, ok := o.Operand("x").Contents(); ok && len(x) == 1 {
			out = out.Holding(symbolic.Pick(contents, indices))
		}
	}
	o.SetValue("out", out)
}

// addressedDims is [addressedShape] for symbolic dimensions.
func addressedDims(o *symbolic.Op, rank int) []dim.Expr {
	x, index := o.Dims("x"), o.Dims("index")
	last := len(index) - 1
	depth := min(max(last+len(x)-rank, 0), len(x))
	o.Guess(dim.Eq(index[last], dim.Of(depth)))
	return slices.Concat(index[:last], x[depth:])
}

var gatherND = declare.Op{
	Signature: "gather_nd(Tensor x, Tensor index) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "gather_nd", Export: exportGatherND}},
	InferMeta: func(m *op.Meta) error {
		shape, err := addressedShape(m, m.Declared("out").Rank())
		m.Set("out", m.DType("x"), shape)
		return err
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", addressedDims(o, o.Inferred("out").Rank())...) },
	Kernels:  []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerGatherND)},
	Gradient: gradGatherND,
}

func lowerGatherND(l *lowering.Call) error {
	x, index := l.In("x"), l.InAs("index", tensor.Int64)
	last := len(index.Shape) - 1
	axes := make([]driver.TakenAxis, index.Shape[last])
	for i := range axes {
		axes[i] = driver.TakenAxis{Extent: x.Shape[i], Stride: x.Shape[i+1:].Len()}
	}
	l.Emit(&driver.Take{
		DType: x.DType, Shape: tensor.Shape{index.Shape[:last].Len()}, Inner: x.Shape[len(axes):].Len(), Axes: axes, Wraps: true,
		X: driver.View{Buffer: x.Buffer, Strides: []int{0}}, Indices: index.Buffer, Out: l.Out("out").Buffer,
	})
	return nil
}

// addressedShape returns the shape of the parts of x that index addresses, with the coordinates along its last axis.
// Rank is a guess at the rank of that shape, in case the number of coordinates is unknown.
func addressedShape(m *op.Meta, rank int) (tensor.Shape, error) {
	x, index := m.Shape("x"), m.Shape("index")
	last := len(index) - 1
	if last < 0 || index[last] > len(x) {
		return nil, fmt.Errorf("index has the shape %v, want it to end in at most %d coordinates", index, len(x))
	}
	depth := index[last]
	if depth == tensor.Unknown {
		depth = min(max(last+len(x)-rank, 0), len(x))
	}
	return slices.Concat(index[:last], x[depth:]), wantIndices(m, "index")
}

// addressedRows returns the parts of x that index addresses, as rows of width elements.
func addressedRows(c *op.Call) (rows []int, width int, err error) {
	x, index, coordinates := c.Shape("x"), c.Shape("index"), op.In[int64](c, "index")
	depth := index[len(index)-1]
	rows = memory.Make[int](index[:len(index)-1].Len())
	for axis, size := range x[:depth] {
		for i, row := range rows {
			position := int(coordinates[i*depth+axis])
			if position < -size || position >= size {
				return nil, 0, outOfRange(position, size)
			}
			if position < 0 {
				position += size
			}
			rows[i] = row*size + position
		}
	}
	return rows, x[depth:].Len(), nil
}

var gradGatherND = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.In("x").Zeros().Apply("scatter_nd_add", r.In("index"), r.D("out")))
})

var multiplex = declare.Op{
	Signature: "multiplex(Tensor[] inputs, Tensor index) -> out",
	Legacy:    []declare.Legacy{{Type: "multiplex", Names: op.Names{"inputs": "X", "index": "Ids"}}},
	Takes:     declare.Takes{"index": declare.Int32},
	InferMeta: func(m *op.Meta) error {
		items := m.Types("inputs")
		if len(items) == 0 || items[0].Rank() == 0 {
			return fmt.Errorf("inputs is %v, want tensors that have rows", m.Type("inputs"))
		}
		for i, item := range items {
			if !item.Admits(items[0]) {
				return fmt.Errorf("inputs[%d] is %v, want %v", i, item, items[0])
			}
		}
		m.SetType("out", items[0].Bare())
		return cmp.Or(wantIndices(m, "index"), infermeta.WantShape(m, "index", items[0].Shape[0], 1))
	},
	Kernels: onHost(tensor.AllDTypes, func(c *op.Call) error {
		items, out := c.Tensors("inputs"), c.Result("out").Bytes()
		choices, err := naturals(c.Ints("index"), len(items))
		for row, choice := range choices {
			size := len(out) / len(choices)
			copy(out[row*size:][:size], items[choice].Bytes()[row*size:])
		}
		return err
	}),
	Gradient: gradMultiplex,
}

var gradMultiplex = adjoint.Of(func(r adjoint.Rule) {
	d := r.D("out")
	choices, gradients := r.In("index").Along(0, d.Rank()), make([]prim.Term, len(r.Types("inputs")))
	for i := range gradients {
		gradients[i] = d.Cleared(choices.Is("not_equal", float64(i)))
	}
	r.Give("inputs", gradients...)
})

func exportGatherND(in *op.Args, m *legacy.Export) {
	index := in.Value("index")
	if depth := index.Type.Shape[index.Type.Rank()-1]; depth > 0 {
		m.Inputs["Index"] = countedFromFront(m, index, func() *ir.Value { return legacy.Sizes(m.B, in.Value("x"), 0, depth, index.Type.DType) })
	}
}
