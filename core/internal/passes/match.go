package passes

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// by is the replacement of an op of which only the first result is used.
func by(v *ir.Value) []*ir.Value { return []*ir.Value{v} }

// unread reports whether nothing reads any of the values.
func unread(values []*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return v.NumUses() > 0 })
}

// absorbable returns the arguments of the op that gives v, if fusing it into reader would neither compute it twice
// nor move it into a loop.
func absorbable(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *op.Args {
	source := v.Op()
	if source == nil || source.Block() != reader.Block() || v.Index() != 0 || v.NumUses() != 1 || !unread(source.Results()[1:]) {
		return nil
	}
	return r.Registry.Args(source)
}

// is reports whether in is there and belongs to one of the named ops.
func is(in *op.Args, names ...string) bool { return in != nil && slices.Contains(names, in.Op.Name) }

// permutation returns a transpose's axes counted from the front.
func permutation(transpose *op.Args) []int {
	perm := transpose.Ints("perm")
	for i, axis := range perm {
		perm[i] = (axis + len(perm)) % len(perm)
	}
	return perm
}

// compose returns the permutation that does first and then second.
func compose(first, second []int) []int {
	both := make([]int, len(second))
	for i, axis := range second {
		both[i] = first[axis]
	}
	return both
}

// untransposed returns what v is a transpose of, and by which axes: v itself, and the axes in order, if it is none.
func untransposed(r *rewrite.Rewriter, v *ir.Value) (*ir.Value, []int) {
	if transpose := r.Producer(v, "transpose"); transpose != nil {
		return transpose.Value("x"), permutation(transpose)
	}
	perm := make([]int, v.Type.Rank())
	for i := range perm {
		perm[i] = i
	}
	return v, perm
}
