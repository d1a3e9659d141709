package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// shardReshape pairs an axis of x with the one of the result that starts at the same place in memory:
// the same elements then fall in the n-th piece of both. Thus [B, S, 384] stays cut as [B, S, 12, 32], and back.
func shardReshape(in *op.Args, r *spmd.Rule) {
	sizes, counted := in.PartialInts("shape")
	if !counted || in.Shape("x").Len() == 0 {
		return
	}
	change := reshaping{from: in.Shape("x"), to: in.Op.Result(0).Type.Shape, sizes: sizes}
	x, out := spmd.Leading(0, len(change.from)), spmd.Leading(0, len(change.to))
	for i := range x {
		for j := range slices.Backward(out) {
			if x[i] == spmd.Whole && out[j] == spmd.Whole && change.pairs(i, j) {
				x[i], out[j] = i, i
			}
		}
	}
	moving(in, r, x, out)
	r.Local = func(p *spmd.Piece) *ir.Value { return buildDivided(p, sizes, out) }
}

// reshaping is a change of shape, with the sizes that the op was given for it.
type reshaping struct {
	from, to tensor.Shape
	sizes    []int
}

func (c reshaping) copies(axis int) bool { return axis < len(c.sizes) && c.sizes[axis] == 0 }

// pairs reports whether axis i before the change and axis j after it can be cut together.
func (c reshaping) pairs(i, j int) bool {
	if c.from[i] == 1 || c.to[j] == 1 || i != j && (c.copies(i) || c.copies(j)) {
		return false
	}
	if c.sizes[j] == ir.UnknownInt && c.from[i] != tensor.Unknown { // it was not computed from this axis, and might not divide
		return false
	}
	// A copied size cancels, known or not, where it is on the same side of both axes.
	from, to := slices.Clone(c.from), slices.Clone(c.to)
	for axis := range min(len(from), len(to)) {
		if c.copies(axis) && (axis < i) == (axis < j) {
			from[axis], to[axis] = 1, 1
		}
	}
	sameLength := func(a, b tensor.Shape) bool { return a.Known() && a.Len() == b.Len() }
	if !sameLength(from[:i], to[:j]) && !sameLength(from[i:], to[j:]) {
		return false
	}
	// A -1 that only the run settles must be a multiple of axis i, or it might not divide.
	if inner := to[j+1:].Len(); c.sizes[j] == -1 && to[j] == tensor.Unknown && inner > 0 {
		known := slices.DeleteFunc(from[i+1:], func(size int) bool { return size == tensor.Unknown })
		return known.Len()%inner == 0
	}
	return true
}

// buildDivided builds an op whose argument shape holds the sizes of its result, with those of a piece instead.
// A 0 or a -1 means the same for a piece as for the whole.
func buildDivided(p *spmd.Piece, sizes []int, out spmd.Axes) *ir.Value {
	counts, divided := p.Counts(out), slices.Clone(sizes)
	for i, size := range sizes {
		if size > 0 {
			divided[i] = size / counts[i]
		}
	}
	if !slices.Contains(sizes, ir.UnknownInt) {
		p.Args["shape"] = divided
		return p.Build()
	}
	b, given := p.B, asSizeList(p.B, p.Operand("shape"))
	items := make([]*ir.Value, len(sizes))
	for i, size := range divided {
		if size != ir.UnknownInt {
			items[i] = b.Value("full_int_array", []int{size})
			continue
		}
		items[i] = b.Value("slice", given, []int{0}, []int{i}, []int{i + 1})
		if counts[i] > 1 {
			items[i] = divideExactly(b, items[i], counts[i])
		}
	}
	p.Args["shape"] = b.Value("concat", items)
	return p.Build()
}

// asSizeList returns an IntArray operand, which may be a vector, as one tensor of int64.
func asSizeList(b *ir.Builder, list *ir.Value) *ir.Value {
	parts := []*ir.Value{list}
	if list.Type.Kind == ir.Vector {
		parts = b.Split(list)
	}
	for i, part := range parts {
		parts[i] = b.Value("cast", b.Value("reshape", part, []int{-1}), tensor.Int64)
	}
	return b.Value("concat", parts)
}

// divideExactly divides a size by splitting a list of that length, so that a remainder fails the run, and says why.
func divideExactly(b *ir.Builder, size *ir.Value, count int) *ir.Value {
	list := b.Value("expand", b.Value("full", []int{1}, 0), size)
	return b.Value("shape64", b.Value(ir.SliceOp, b.Value("split_with_num", list, count), 0))
}
