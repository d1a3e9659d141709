package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// groupHeadsRule lets grouped-query attention read its keys and values from before their heads were repeated.
var groupHeadsRule = rewrite.Rule{Name: "attention-groups", Root: fused.AttentionOp, Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	changes, groups := ir.Named{}, []int{}
	for _, name := range []string{"k", "v"} {
		perm := in.Ints(name + "_perm")
		source, group := unrepeated(r, in.Value(name), perm[1])
		if group < 2 {
			return nil
		}
		source, before := untransposed(r, source)
		changes[name], changes[name+"_perm"] = source, ir.AsArray(ir.IntArray(compose(before, perm)))
		groups = append(groups, group)
	}
	if groups[0] != groups[1] {
		return nil
	}
	changes["group"] = ir.Int32(groups[0] * in.Int("group"))
	return prim.Rebuild(r.Builder, in, changes)
}}

// unrepeated returns the tensor of which v has each position along an axis several times in a row, and how many: or else 0.
func unrepeated(r *rewrite.Rewriter, v *ir.Value, axis int) (source *ir.Value, times int) {
	if repeat := r.Producer(v, "repeat_interleave"); repeat != nil && (repeat.Int("axis")+headsRank)%headsRank == axis {
		return repeat.Value("x"), repeat.Int("repeats")
	}
	reshape := r.Producer(v, "reshape")
	if reshape == nil || reshape.Type("x").Rank() != headsRank+1 {
		return nil, 0
	}
	times = reshape.Shape("x")[axis+1]
	source = spreadFrom(r, reshape.Value("x"), axis+1)
	sizes := sizesIn(r, reshape.Value("shape"))
	if source == nil || times < 1 || source.Type.Shape[axis] < 1 || len(sizes) != headsRank {
		return nil, 0
	}
	// A reshape keeps the number of elements, so one size follows from the others.
	unproven := 0
	for i, size := range sizes {
		if i == axis && size.value != source.Type.Shape[axis]*times || i != axis && !size.is(source, i) && (size.value != 0 || i > axis) {
			unproven++
		}
	}
	if unproven > 1 {
		return nil, 0
	}
	return source, times
}

// spreadFrom returns the tensor that v repeats along a new axis and no other, or nil.
func spreadFrom(r *rewrite.Rewriter, v *ir.Value, axis int) *ir.Value {
	spread, list := r.Producer(v, "tile"), "repeat_times"
	if spread == nil {
		spread, list = r.Producer(v, "expand"), "shape"
	}
	if spread == nil {
		return nil
	}
	rank, unsqueeze := v.Type.Rank(), r.Producer(spread.Value("x"), "unsqueeze")
	if unsqueeze == nil || !unsqueeze.Known("axis") || unsqueeze.Type("x").Rank() != rank-1 ||
		!slices.Equal(unsqueeze.Ints("axis"), []int{axis}) && !slices.Equal(unsqueeze.Ints("axis"), []int{axis - rank}) {
		return nil
	}
	source, sizes := unsqueeze.Value("x"), sizesIn(r, spread.Value(list))
	if len(sizes) != rank {
		return nil
	}
	for i, size := range slices.Delete(sizes, axis, axis+1) {
		if list == "shape" && size.value != -1 && !size.is(source, i) || list != "shape" && size.value != 1 {
			return nil
		}
	}
	return source
}

// size is an item of a list of sizes: a value, or if that is ir.UnknownInt, perhaps a dimension of a tensor.
type size struct {
	value int
	of    *ir.Value
	axis  int
}

func (s size) is(v *ir.Value, axis int) bool {
	return s.of == v && s.axis == axis || s.value != tensor.Unknown && s.value == v.Type.Shape[axis]
}

// sizesIn returns what is known of the items of a list, or nil if even their number is not.
func sizesIn(r *rewrite.Rewriter, list *ir.Value) []size {
	if list == nil {
		return nil
	}
	values, _ := list.Type.Ints()
	if stack := r.Producer(list, "stack"); stack != nil {
		list = stack.Value("x")
	}
	sizes := make([]size, len(values))
	for i, value := range values {
		sizes[i].value = value
		if items := list.Op(); items != nil && items.Name == ir.CombineOp && len(items.Operands()) == len(values) {
			sizes[i].of, sizes[i].axis = dimensionIn(r, items.Operand(i))
		}
	}
	return sizes
}

// dimensionIn returns the tensor whose size along an axis v holds, or nil.
func dimensionIn(r *rewrite.Rewriter, v *ir.Value) (of *ir.Value, axis int) {
	if cast := r.Producer(v, "cast"); cast != nil && v.Type.DType == tensor.Int64 {
		v = cast.Value("x")
	}
	slice := r.Producer(v, "slice")
	if slice == nil || !slice.Known("starts") || len(slice.Ints("starts")) != 1 {
		return nil, 0
	}
	if shape := slice.Value("input").Op(); shape != nil && isShape(shape) {
		return shape.Operand(0), slice.Ints("starts")[0]
	}
	return nil, 0
}
