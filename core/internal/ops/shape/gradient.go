package shape

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var gradTranspose = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Transpose(adjoint.Inverse(r.Ints("perm")))) })

var gradRoll = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.D("out"), "shifts": sizeList(r, "shifts").Neg()}))
})

// sizeList returns an IntArray as one tensor, whether or not it is known.
func sizeList(r adjoint.Rule, name string) prim.Term {
	if r.Known(name) {
		return r.In(r.First()).Sizes(r.Ints(name)...)
	}
	items := []prim.Term{r.In(name)}
	if r.Type(name).Kind == ir.Vector {
		items = r.In(name).Items()
	}
	for i, item := range items {
		items[i] = item.ReshapeTo(-1).As(tensor.Int64)
	}
	return prim.Concat(0, items...)
}

var gradExpand = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").SumTo(r.In("x"), r.Result("out").Type.Shape)) })

var gradBroadcastTensors = adjoint.Of(func(r adjoint.Rule) {
	gradients := r.Ds("out")
	for i, item := range r.In("input").Items() {
		gradients[i] = gradients[i].SumTo(item, gradients[i].Value.Type.Shape)
	}
	r.Give("input", gradients...)
})

var gradTile = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Untile(r.In("x"))) })

var gradConcat = adjoint.Of(func(r adjoint.Rule) {
	d, items := r.D("out"), r.In("x").Items()
	if !r.Known("axis") {
		for i, item := range items {
			items[i] = item.Shape().Apply("gather", r.In("axis").ReshapeTo(1))
		}
		r.Give("x", d.Apply("split", items, r.In("axis")).Items()...)
		return
	}
	axis, start := d.Axis(r.Int("axis")), d.Sizes(0)
	for i, item := range items {
		end := start.Add(item.Dim(axis))
		items[i], start = d.Slice(axis, start, end), end
	}
	r.Give("x", items...)
})

var (
	gradStack   = adjoint.Of(func(r adjoint.Rule) { r.Give("x", unstacked(r.D("out"), r.Int("axis"), len(r.Types("x")))...) })
	gradUnstack = adjoint.Of(func(r adjoint.Rule) { r.Give(r.First(), r.Build("stack", r.Ds("out"), r.Int("axis"))) })
	gradSplit   = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.Build("concat", r.Ds("out"), r.Arg("axis"))) })
)

func unstacked(x prim.Term, axis, count int) []prim.Term {
	items := x.Apply("split_with_num", count, x.Axis(axis)).Items()
	for i, item := range items {
		items[i] = item.View(slices.Delete(x.Axes(), x.Axis(axis), x.Axis(axis)+1)...)
	}
	return items
}

// gradSlice writes the gradient into zeros.
var gradSlice = adjoint.Of(func(r adjoint.Rule) {
	x, axes := r.In("input"), r.Ints("axes")
	for i, axis := range axes {
		axes[i] = x.Axis(axis)
	}
	steps := slices.Repeat([]int{1}, len(axes))
	r.Give("input", x.Zeros().Apply("set_value_with_tensor", r.D("out"), r.Arg("starts"), r.Arg("ends"), steps, axes, r.Ints("decrease_axis")))
})

var gradSetValue = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.D("out"), "shape": []int{1}, "values": []float64{0}}))
})

// gradOverwrite is the rule of an op that writes the elements of an operand over some of those of x.
func gradOverwrite(operand string) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) { r.GiveOverwritten("x", operand) })
}

var gradFillDiagonal = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.With(ir.Named{"x": r.D("out"), "value": 0})) })

var gradPad = adjoint.Of(func(r adjoint.Rule) {
	d, paddings := r.D("out"), r.Ints("paddings")
	for axis := range d.Rank() {
		if start := d.Sizes(paddings[2*axis]); paddings[2*axis] != 0 || paddings[2*axis+1] != 0 {
			d = d.Slice(axis, start, start.Add(r.In("x").Dim(axis)))
		}
	}
	r.Give("x", d)
})

var (
	gradPad3d = adjoint.Of(func(r adjoint.Rule) { r.GivePicked("x", ir.Named{"pad_value": 0}) })
	gradDiag  = adjoint.Of(func(r adjoint.Rule) { r.GivePicked("x", ir.Named{"padding_value": 0}) })
)

var gradDiagEmbed = adjoint.Of(func(r adjoint.Rule) {
	r.Give("input", r.D("out").Apply("diagonal", r.Int("offset"), r.Int("dim1"), r.Int("dim2")))
})

var gradTrace = adjoint.Of(func(r adjoint.Rule) {
	x, where := r.In("x"), []any{r.Int("offset"), r.Int("axis1"), r.Int("axis2")}
	spread := r.D("out").Unsqueeze(x.Rank() - 2).Expand(x.Apply("diagonal", where...))
	r.Give("x", x.Zeros().Apply("fill_diagonal_tensor", append([]any{spread}, where...)...))
})
