package shape

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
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
)

var expand = declare.Op{
	Signature: "expand(Tensor x, IntArray shape = {}) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "expand_v2", Names: op.Names{"shape": "Shape|expand_shapes_tensor[]|shape"}, Export: legacy.RefuseEmpty}},
	InferMeta: func(m *op.Meta) error { return inferExpand(m, infermeta.Sizes(m, "shape")) },
	Symbolic:  func(o *symbolic.Op) { dimsExpand(o, o.Sizes("shape")) },
	Kernels:   lowered(lowerExpand),
	Gradient:  gradExpand,
	Shard:     shardExpand,
}

// shardExpand cuts the axes that x has in full.
func shardExpand(in *op.Args, r *spmd.Rule) {
	sizes, counted := in.PartialInts("shape")
	if !counted {
		return
	}
	out := spmd.Numbered(len(sizes))
	repeating(in, r, out)
	r.Local = func(p *spmd.Piece) *ir.Value { return buildDivided(p, sizes, out) }
}

var expandAs = declare.Op{
	Signature: "expand_as(Tensor x, Tensor? y, int64[] target_shape = {}) -> out",
	Legacy:    []declare.Legacy{{Type: "expand_as_v2", Export: exportExpandAs}},
	InferMeta: func(m *op.Meta) error {
		if m.Has("y") {
			return inferExpand(m, asContents(m.Shape("y")...))
		}
		return inferExpand(m, m.Ints("target_shape"))
	},
	Symbolic: func(o *symbolic.Op) {
		if o.Has("y") {
			dimsExpand(o, o.Dims("y"))
		} else {
			dimsExpand(o, o.Sizes("target_shape"))
		}
	},
	Kernels:  lowered(lowerExpand),
	Gradient: gradExpand,
}

// inferExpand reads a shape in which -1 keeps a dimension of x.
func inferExpand(m *op.Meta, wanted tensor.Shape) error {
	x, out := m.Shape("x"), slices.Clone(wanted)
	added := len(wanted) - len(x)
	fits := added >= 0 && infermeta.WantSizes("shape", wanted[:added]...) == nil
	for i := 0; fits && i < len(x); i++ {
		switch size := wanted[added+i]; {
		case size == -1, size == ir.UnknownInt && x[i] != 1:
			out[added+i] = x[i]
		case size != ir.UnknownInt:
			fits = size >= 0 && (x[i] == 1 || infermeta.Agree(x[i], size))
		}
	}
	if !fits {
		return fmt.Errorf("x has the shape %v, which cannot be expanded to %v", x, wanted)
	}
	m.Set("out", m.DType("x"), out)
	return nil
}

func dimsExpand(o *symbolic.Op, out []dim.Expr) {
	x := o.Dims("x")
	added := len(out) - len(x)
	for i, size := range out {
		if i >= added {
			size = dim.Select(dim.Eq(size, dim.Of(-1)), x[i-added], size)
		}
		out[i] = o.Extent(size)
	}
	o.Fill(x, out)
	o.SetView("out", "x", out...)
}

func lowerExpand(l *lowering.Call) error {
	strided.Yield(l, "out", l.In("x"), strided.Of(l.In("x")).Broadcast(l.ResultType("out").Shape))
	return nil
}

// exportExpandAs avoids expand_as_v2, which takes its sizes from an attribute even if it has Y.
func exportExpandAs(in *op.Args, m *legacy.Export) {
	if in.Has("y") {
		m.Replace(m.B.Value("expand", in.Value("x"), m.B.Value("shape", in.Value("y"))))
	}
}

var gradExpand = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").SumTo(r.In("x"), r.Result("out").Type.Shape)) })

var tile = declare.Op{
	Signature: "tile(Tensor x, IntArray repeat_times = {}) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{
		{Type: "tile", Names: op.Names{"repeat_times": "RepeatTimes|repeat_times_tensor[]|repeat_times"}, Export: legacy.RefuseEmpty},
		{Type: "expand", Names: op.Names{"repeat_times": "ExpandTimes|expand_times_tensor[]|expand_times"}},
		{Type: "expand_as", Import: func(m *legacy.Import) {
			m.Args["repeat_times"] = m.B.Value("floor_divide", m.B.Value("shape", m.Input("target_tensor")), m.B.Value("shape", m.Input("X")))
		}},
	},
	InferMeta: func(m *op.Meta) error {
		x, times := aligned(m.Shape("x"), infermeta.Sizes(m, "repeat_times"))
		for i := range x {
			x[i] = infermeta.Product(x[i], times[i])
		}
		m.Set("out", m.DType("x"), x)
		return infermeta.WantSizes("repeat_times", times...)
	},
	Symbolic: dimsTile,
	Kernels: lowered(func(l *lowering.Call) error {
		shape, times := aligned(l.Shape("x"), l.Ints("repeat_times"))
		tiled := strided.Of(l.In("x").Reshaped(shape...))
		for axis, count := range slices.Backward(times) {
			tiled = tiled.Insert(axis, count, 0)
		}
		strided.Yield(l, "out", l.In("x"), tiled)
		return nil
	}),
	Gradient: gradTile,
	Shard:    shardTile,
}

func dimsTile(o *symbolic.Op) {
	x, times := o.Dims("x"), o.Extents("repeat_times")
	if len(times) > len(x) {
		x, times = times, x
	}
	for i, factor := range times {
		at := i + len(x) - len(times)
		x[at] = x[at].Mul(factor)
	}
	o.SetView("out", "x", x...)
}

// aligned returns copies of two lists, with ones in front of the shorter.
func aligned(a, b []int) (longA, longB []int) {
	extend := func(list []int) []int {
		return append(slices.Repeat([]int{1}, max(len(a), len(b))-len(list)), list...)
	}
	return extend(a), extend(b)
}

var gradTile = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Untile(r.In("x"))) })

// shardTile cuts the axes that are not repeated.
func shardTile(in *op.Args, r *spmd.Rule) {
	_, times := aligned(in.Shape("x"), in.Ints("repeat_times"))
	out := spmd.Numbered(len(times))
	for axis, count := range times {
		if count != 1 {
			out[axis] = spmd.Whole
		}
	}
	repeating(in, r, out)
}

// repeating labels an op that repeats x. A partial sum is better completed before it grows.
func repeating(in *op.Args, r *spmd.Rule, out spmd.Axes) {
	r.In("x", out.Broadcast(in.Shape("x")))
	r.Out("out", out)
}

var broadcastTensors = declare.Op{
	Signature: "broadcast_tensors(Tensor[] input) -> Tensor[] out",
	Legacy:    []declare.Legacy{{Type: "broadcast_tensors", Names: op.Names{"input": "X"}}},
	InferMeta: func(m *op.Meta) error {
		var shapes []tensor.Shape
		for _, item := range m.Types("input") {
			shapes = append(shapes, item.Shape)
		}
		shape, err := infermeta.Broadcast(shapes...)
		setAllTo(m, m.Types("input"), shape)
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		items := o.Operands("input")
		o.SetList("out", slices.Repeat([]symbolic.Value{symbolic.Tensor(o.BroadcastItems(items)...)}, len(items)))
	},
	Kernels: lowered(func(l *lowering.Call) error {
		outs := l.Outs("out")
		for i, item := range l.Ins("input") {
			strided.Copy(l, strided.Of(outs[i]), strided.Of(item))
		}
		return nil
	}),
	Gradient: gradBroadcastTensors,
}

var gradBroadcastTensors = adjoint.Of(func(r adjoint.Rule) {
	gradients := r.Ds("out")
	for i, item := range r.In("input").Items() {
		gradients[i] = gradients[i].SumTo(item, gradients[i].Value.Type.Shape)
	}
	r.Give("input", gradients...)
})

var meshgrid = declare.Op{
	Signature: "meshgrid(Tensor[] inputs) -> Tensor[] out",
	Legacy:    []declare.Legacy{{Type: "meshgrid", Names: op.Names{"inputs": "X"}}},
	InferMeta: func(m *op.Meta) error {
		items := m.Types("inputs")
		if len(items) > tensor.MaxRank {
			return fmt.Errorf("there are %d inputs, past the limit of %d", len(items), tensor.MaxRank)
		}
		shape := make(tensor.Shape, len(items))
		for i, item := range items {
			if item.Rank() > 1 {
				return fmt.Errorf("inputs[%d] has the shape %v, want a rank of 0 or 1", i, item.Shape)
			}
			shape[i] = item.Shape.Len()
		}
		setAllTo(m, items, shape)
		return nil
	},
	Symbolic:  dimsMeshgrid,
	Decompose: decomposeMeshgrid,
	Kernels: lowered(func(l *lowering.Call) error {
		outs := l.Outs("out")
		for i, item := range l.Ins("inputs") {
			line := infermeta.With(slices.Repeat([]int{1}, len(outs)), i, item.Shape.Len())
			strided.Copy(l, strided.Of(outs[i]), strided.Of(item.Reshaped(line...)))
		}
		return nil
	}),
}

func dimsMeshgrid(o *symbolic.Op) {
	var out []dim.Expr
	for _, line := range o.Operands("inputs") {
		out = append(out, dim.Product(line.Dims...))
	}
	o.SetList("out", slices.Repeat([]symbolic.Value{symbolic.Tensor(out...)}, len(out)))
}

// setAllTo makes a result of the given shape for each item.
func setAllTo(m *op.Meta, items []ir.Type, shape tensor.Shape) {
	outs := make([]ir.Type, len(items))
	for i, item := range items {
		outs[i] = ir.TensorOf(item.DType, shape...)
	}
	m.SetList("out", outs)
}

var decomposeMeshgrid = prim.One(func(in prim.Args) prim.Term {
	lines := in.List("inputs")
	sizes := make([]prim.Term, len(lines))
	for i, line := range lines {
		sizes[i] = line.Volume(line.Axes())
	}
	for i, line := range lines {
		lines[i] = line.Along(i, len(lines)).Apply("expand", prim.Concat(0, sizes...))
	}
	return in.Vector(lines)
})
