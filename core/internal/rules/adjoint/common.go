package adjoint

import (
	"maps"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Zero is the rule of an op that is flat almost everywhere, or that reads only its operands' shapes.
func Zero(*op.Backward) {}

// Identity is the rule of an op whose result is its first operand, in any dtype.
var Identity = Of(func(r Rule) { r.Give(r.First(), r.D("out")) })

// Reshaping is the rule of an op whose result is its first operand under another shape.
var Reshaping = Of(func(r Rule) { r.Give(r.First(), r.D("out").Reshape(r.In(r.First()).Shape())) })

// Symmetric is the rule of a linear op of one tensor that is its own transpose.
var Symmetric = Of(func(r Rule) { r.Give(r.First(), r.With(ir.Named{r.First(): r.D("out")})) })

// Picking is the rule of an op that only copies elements of its first operand, or else writes zeros.
var Picking = Of(func(r Rule) { r.GivePicked(r.First(), nil) })

// GivePicked runs the op on the positions of an operand's elements, to see where each element of out came from.
// The changes must make it write 0 wherever it copies nothing from that operand.
func (r Rule) GivePicked(operand string, changes ir.Named) {
	if !r.Wants(operand) {
		return
	}
	x := r.In(operand)
	args := ir.Named{operand: x.Positions()}
	maps.Copy(args, changes)
	dy, count := r.D("out").ReshapeTo(-1), x.Volume(x.Axes()).Plus(1)
	sums := dy.Number(0).Apply("expand", count).Apply("scatter_nd_add", r.With(args).ReshapeTo(-1, 1), dy)
	r.Give(operand, sums.Slice(0, x.Sizes(1), count).Reshape(x.Shape()))
}

// Scatter is the transpose of take_along_axis: it adds each element of d to the place in x that its index names.
func Scatter(x, indices, d prim.Term, axis int) prim.Term {
	if x.Rank() == 0 {
		return d.ReshapeTo()
	}
	return x.Zeros().Apply("put_along_axis", indices, d, axis, "add")
}

// Inverse returns the permutation that undoes perm, in which an axis may count from the back.
func Inverse(perm []int) []int {
	inverse := make([]int, len(perm))
	for i, axis := range perm {
		inverse[(axis+len(perm))%len(perm)] = i
	}
	return inverse
}

// GiveOverwritten serves an op that copies the elements of values over some of those of x.
func (r Rule) GiveOverwritten(x, values string) {
	r.Give(x, r.With(ir.Named{x: r.D("out"), values: r.In(values).Zeros()}))
	r.GivePicked(values, ir.Named{x: r.In(x).Apply("full_like", 0, tensor.Int64)})
}

// Through is the rule of an op that is differentiated as a composition of others, though it is never replaced by that.
func Through(compose prim.Rule) func(*op.Backward) {
	return func(g *op.Backward) { g.Through(compose) }
}
