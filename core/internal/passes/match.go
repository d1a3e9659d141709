package passes

import (
	"maps"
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

// rebuild adds a copy of an op with some operands and attributes changed, and returns its results.
// Changes holds a *ir.Value for an operand, and an ir.Attr for an attribute.
func rebuild(r *rewrite.Rewriter, in *op.Args, changes ir.Named) []*ir.Value {
	operands, attrs := slices.Clone(in.Op.Operands()), maps.Clone(in.Op.Attrs)
	for name, change := range changes {
		switch change := change.(type) {
		case *ir.Value:
			operands[in.Schema.Param(name).Operand] = change
		case ir.Attr:
			attrs[name] = change
		}
	}
	if o := r.Insert(ir.NewOp(in.Op.Name, operands, attrs)); o != nil {
		return slices.Clone(o.Results())
	}
	return nil
}

// tensorOperands returns the names of the Tensor operands that an op has.
func tensorOperands(in *op.Args) []string {
	var names []string
	for _, p := range in.Schema.Params {
		if p.Role == op.OneTensor && in.Has(p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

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
