package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// This file has the parts of rules that several ops of the family share.

// exportOpenEnds returns the hook of an op with steps. To Paddle 2.6.2 the end -1 of a backward step is not the
// last element, but the place before the first.
func exportOpenEnds(stepsName string) func(*op.Args, *legacy.Export) {
	return func(in *op.Args, m *legacy.Export) {
		may := func(name string, i int, holds func(int) bool) bool {
			return !m.Constant(in.Value(name)) || holds(in.Ints(name)[i])
		}
		for i := range in.Ints("axes") {
			if may(stepsName, i, func(step int) bool { return step < 0 }) && may("ends", i, func(end int) bool { return end == -1 }) {
				m.Refuse("it may step backward to the end -1, which means something else there")
			}
		}
	}
}

// gradOverwrite is the rule of an op that writes the elements of an operand over some of those of x.
func gradOverwrite(operand string) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) { r.GiveOverwritten("x", operand) })
}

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

// shardAround is the rule of an op that keeps the rank, and works along the axes in its argument axis.
func shardAround(in *op.Args, r *spmd.Rule) {
	axes := firstAxes(in).Keeping(in.Ints("axis")...)
	moving(in, r, axes, axes)
}
