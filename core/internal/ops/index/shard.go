package index

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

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
