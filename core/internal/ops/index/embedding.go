package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var embedding = declare.Op{
	Signature: "embedding(Tensor x, Tensor weight, int64 padding_idx = -1, bool sparse = false) -> out",
	KernelKey: "weight",
	Legacy: []declare.Legacy{
		{Type: "lookup_table_v2", Names: embeddingNames, Export: legacy.Ignoring("sparse")},
		{Type: "lookup_table", Names: embeddingNames, Import: func(m *legacy.Import) {
			m.Args["x"] = m.B.Value("squeeze", m.Input("Ids"), []int{-1}) // its ids end in an axis of 1
		}},
	},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantDType(m, "x", tensor.Ints), infermeta.WantRank(m, "weight", 2)); err != nil {
			return err
		}
		m.Set("out", m.DType("weight"), slices.Concat(m.Shape("x"), m.Shape("weight")[1:]))
		return nil
	},
	Symbolic:  func(o *symbolic.Op) { o.Set("out", append(o.Dims("x"), o.Dims("weight")[1])...) },
	Decompose: decomposeEmbedding,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerEmbedding)},
	Gradient:  gradEmbedding,
	Shard:     shardEmbedding,
}

var embeddingNames = op.Names{"x": "Ids", "weight": "W", "sparse": "is_sparse"}

func lowerEmbedding(l *lowering.Call) error {
	ids, weight, padding := l.InAs("x", tensor.Int64), l.In("weight"), int64(l.Int("padding_idx"))
	l.Emit(&driver.Gather{
		DType: weight.DType, Axis: along(weight.Shape, 0), Count: ids.Shape.Len(), Padded: padding != -1, Padding: padding,
		X: weight.Buffer, Indices: ids.Buffer, Out: l.Out("out").Buffer,
	})
	return nil
}

var decomposeEmbedding = prim.One(func(in prim.Args) prim.Term {
	ids, weight, padding := in.In("x").As(tensor.Int64), in.In("weight"), in.Int("padding_idx")
	ids = ids.Unsqueeze(ids.Rank())
	if padding == -1 {
		return weight.Apply("gather_nd", ids)
	}
	padded := ids.Is("equal", float64(padding))
	return weight.Apply("gather_nd", ids.Unless(padded, 0)).Unless(padded, 0) // the padding need not be a row
})

var gradEmbedding = adjoint.Of(func(r adjoint.Rule) {
	weight, ids := r.In("weight"), r.In("x").ReshapeTo(-1)
	rows := r.D("out").Reshape(ids.Shape(), weight.Dim(1))
	if padding := r.Int("padding_idx"); padding != -1 {
		kept := ids.Holds("not_equal", ids.Number(float64(padding)))
		ids, rows = ids.Mul(kept), rows.Mul(kept.As(rows.DType()).Along(0, 2))
	}
	r.Give("weight", weight.Zeros().Apply("index_add", ids, rows, 0))
})

// shardEmbedding cuts the ids, the columns of the table, or its rows, which leaves a partial sum.
func shardEmbedding(in *op.Args, r *spmd.Rule) {
	rank := in.Type("x").Rank()
	columns, rows := rank, rank+1
	if in.Shape("weight")[0] == tensor.Unknown {
		rows = spmd.Whole
	}
	r.In("x", spmd.Numbered(rank))
	r.In("weight", spmd.Axes{rows, columns})
	r.Out("out", spmd.Numbered(rank+1))
	r.Local = func(p *spmd.Piece) *ir.Value {
		if index, count := p.Part(rows); count > 1 {
			return embedOwnRows(p, in, index, count)
		}
		return p.Build()
	}
}

// embedOwnRows gives zeros for the ids that other ranks hold. Those that none holds are left
// to the first and the last rank, which report them.
func embedOwnRows(p *spmd.Piece, in *op.Args, index, count int) *ir.Value {
	b, height := p.B, in.Shape("weight")[0]/count
	number := func(n int) *ir.Value { return b.Value("full_int_array", []int{n}) }
	first, last := index*height, (index+1)*height-1
	if index == 0 {
		first = math.MinInt + 1
	}
	if index == count-1 {
		last = math.MaxInt
	}
	// With an axis at the end, the ids broadcast against the numbers and the rows alike.
	ids := b.Value("unsqueeze", b.Value("cast", p.Operand("x"), tensor.Int64), []int{-1})
	own := b.Value("logical_and", b.Value("greater_equal", ids, number(first)), b.Value("less_equal", ids, number(last)))
	if padding := in.Int("padding_idx"); padding != -1 {
		own = b.Value("logical_and", own, b.Value("not_equal", ids, number(padding)))
	}
	ids = b.Value("multiply", b.Value("subtract", ids, number(index*height)), b.Value("cast", own, tensor.Int64))
	found := b.Value("embedding", b.Value("squeeze", ids, []int{-1}), p.Operand("weight"))
	return b.Value("where", own, found, b.Value("full", []int{1}, 0, in.DType("weight")))
}
