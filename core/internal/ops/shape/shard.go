package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// firstAxes labels each axis of the op's first operand with its number.
func firstAxes(in *op.Args) spmd.Axes { return spmd.Numbered(in.Type(in.Schema.Params[0].Name).Rank()) }

// moving labels an op that only moves the elements of its first operand, alike for each item of a vector.
func moving(in *op.Args, r *spmd.Rule, from, to spmd.Axes) {
	operand := in.Schema.Params[0].Name
	r.In(operand, slices.Repeat([]spmd.Axes{from}, max(len(in.Types(operand)), 1))...)
	r.Out("out", slices.Repeat([]spmd.Axes{to}, max(len(in.Op.Result(0).Type.Items), 1))...)
	// A partial sum is better completed once than once for each part of it.
	r.Linear = in.Op.Result(0).Type.Kind == ir.Tensor
}

// repeating labels an op that repeats x. A partial sum is better completed before it grows.
func repeating(in *op.Args, r *spmd.Rule, out spmd.Axes) {
	r.In("x", out.Broadcast(in.Shape("x")))
	r.Out("out", out)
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

func shardTranspose(in *op.Args, r *spmd.Rule) {
	perm, _ := permutation(in) // infer-meta has checked it
	moving(in, r, firstAxes(in), perm)
}

// shardFlatten cuts only the outermost of the axes that it joins.
func shardFlatten(in *op.Args, r *spmd.Rule) {
	x, shape := firstAxes(in), in.Shape("x")
	if len(x) == 0 {
		return
	}
	first, last := wrap(in.Int("start_axis"), len(x)), wrap(in.Int("stop_axis"), len(x))
	outer := first
	for outer < last && shape[outer] == 1 {
		outer++
	}
	moving(in, r, x.Keeping(x[outer+1:last+1]...), slices.Concat(x[:first], x[outer:outer+1], x[last+1:]))
}

// shardSqueeze needs the axes to be named and known to be 1: the size of a piece may be 1 where the whole's is not.
func shardSqueeze(in *op.Args, r *spmd.Rule) {
	x, shape, axes := firstAxes(in), in.Shape("x"), in.Ints("axis")
	if len(x) > 0 && len(axes) > 0 && !slices.ContainsFunc(axes, func(axis int) bool { return shape[wrap(axis, len(x))] != 1 }) {
		moving(in, r, x, x.Dropping(axes...))
	}
}

func shardUnsqueeze(in *op.Args, r *spmd.Rule) {
	out := firstAxes(in)
	for _, axis := range in.Ints("axis") {
		out = slices.Insert(out, wrap(axis, len(out)+1), spmd.Whole)
	}
	moving(in, r, firstAxes(in), out)
}

// shardAround is the rule of an op that keeps the rank, and works along the axes in its argument axis.
func shardAround(in *op.Args, r *spmd.Rule) {
	axes := firstAxes(in).Keeping(in.Ints("axis")...)
	moving(in, r, axes, axes)
}

func shardConcat(in *op.Args, r *spmd.Rule) {
	axes := spmd.Numbered(in.Types("x")[0].Rank()).Keeping(in.Int("axis"))
	moving(in, r, axes, axes)
}

func shardStack(in *op.Args, r *spmd.Rule) {
	rank := in.Types("x")[0].Rank()
	moving(in, r, spmd.Numbered(rank), slices.Insert(spmd.Numbered(rank), wrap(in.Int("axis"), rank+1), spmd.Whole))
}

func shardUnstack(in *op.Args, r *spmd.Rule) {
	x, axis := firstAxes(in), in.Int("axis")
	moving(in, r, x.Keeping(axis), x.Dropping(axis))
}

func shardSlice(names boundNames) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		b := names.peek(in)
		x := firstAxes(in).Keeping(slices.Concat(b.axes, b.dropped)...)
		moving(in, r, x, x.Dropping(b.dropped...))
	}
}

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

// shardMatrices cuts a stack of matrices, and not the matrices.
func shardMatrices(in *op.Args, r *spmd.Rule) {
	spmd.Alike(in, r, firstAxes(in).Keeping(-2, -1))
}
