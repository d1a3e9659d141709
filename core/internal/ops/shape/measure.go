package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var shape32 = declare.Op{
	Signature: "shape(Tensor input) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "shape"}},
	InferMeta: inferShape(tensor.Int32),
	Symbolic:  func(o *symbolic.Op) { o.SetValue("out", holding(o.Dims("input")...)) },
	Kernels:   []op.Kernel{infermeta.Inferred},
	Shard:     shardShape,
}

var shape64 = declare.Op{
	Signature: "shape64(Tensor input) -> out",
	Traits:    op.Primitive,
	Legacy: declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		return b.Value("cast", b.Value("shape", in.Value("input")), tensor.Int64)
	}),
	InferMeta: inferShape(tensor.Int64),
	Symbolic:  func(o *symbolic.Op) { o.SetValue("out", holding(o.Dims("input")...)) },
	Kernels:   []op.Kernel{infermeta.Inferred},
	Shard:     shardShape,
}

func inferShape(dtype tensor.DType) func(*op.Meta) error {
	return func(m *op.Meta) error {
		m.Set("out", dtype, tensor.Shape{m.Type("input").Rank()})
		m.SetInts("out", asContents(m.Shape("input")...))
		return nil
	}
}

// shardShape gives the sizes of the whole tensor, without gathering it.
func shardShape(in *op.Args, r *spmd.Rule) {
	axes := firstAxes(in)
	r.In("input", axes)
	r.Local = func(p *spmd.Piece) *ir.Value {
		sizes := p.Build()
		return p.B.Value("multiply", sizes, p.B.Value("full_int_array", p.Counts(axes), sizes.Type.DType))
	}
}

var numel = declare.Op{
	Signature: "numel(Tensor x) -> size",
	Legacy:    []declare.Legacy{{Type: "size", Names: op.Names{"x": "Input", "size": "Out"}}},
	InferMeta: func(m *op.Meta) error {
		m.Set("size", tensor.Int64, nil)
		m.SetInts("size", asContents(m.Shape("x").Len()))
		return nil
	},
	Symbolic:  func(o *symbolic.Op) { o.SetValue("size", holding(dim.Product(o.Dims("x")...))) },
	Decompose: decomposeNumel,
	Kernels:   []op.Kernel{infermeta.Inferred},
}

var decomposeNumel = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	return x.Volume(x.Axes()).ReshapeTo()
})

var isEmpty = declare.Op{
	Signature: "is_empty(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "is_empty"}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Bool, nil)
		if count := m.Shape("x").Len(); count != tensor.Unknown {
			m.SetType("out", ir.ConstOf(tensor.Scalar(count == 0)))
		}
		return nil
	},
	Symbolic: func(o *symbolic.Op) { o.SetValue("out", holding(dim.Not(dim.Product(o.Dims("x")...)))) },
	Kernels:  []op.Kernel{infermeta.Inferred},
}

// asContents spells dimensions as a tensor's contents, where -1 is a number like any other.
func asContents(dims ...int) []int {
	contents := slices.Clone(dims)
	for i, d := range dims {
		if d == tensor.Unknown {
			contents[i] = ir.UnknownInt
		}
	}
	return contents
}

func holding(sizes ...dim.Expr) symbolic.Value {
	return symbolic.Tensor().Holding(symbolic.Wholes(sizes...))
}
