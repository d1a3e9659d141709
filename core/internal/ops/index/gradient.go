package index

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var gradGather = adjoint.Of(func(r adjoint.Rule) {
	if !r.Known("axis") {
		r.GivePicked("x", nil)
		return
	}
	x, list := r.In("x"), r.In("index").ReshapeTo(-1)
	axis := x.Axis(r.Int("axis"))
	d := r.D("out").Reshape(x.Dims(0, axis), list.Shape(), x.Dims(axis+1, x.Rank()))
	r.Give("x", x.Zeros().Apply("index_add", list, d, axis))
})

var gradGatherND = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.In("x").Zeros().Apply("scatter_nd_add", r.In("index"), r.D("out")))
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

var gradTakeAlongAxis = adjoint.Of(func(r adjoint.Rule) {
	r.Give("arr", adjoint.Scatter(r.In("arr"), r.In("indices"), r.D("out"), r.Int("axis")))
})

// gradChosen is the rule of the ops that give some elements along an axis, and their indices.
var gradChosen = adjoint.Of(func(r adjoint.Rule) {
	x, indices, d := r.In("x"), r.Out("indices"), r.D("out")
	axis := x.Axis(r.Int("axis"))
	if d.Rank() < x.Rank() {
		indices, d = indices.Unsqueeze(axis), d.Unsqueeze(axis)
	}
	r.Give("x", adjoint.Scatter(x, indices, d, axis))
})

// gradMedian divides the gradient among the one or two middle elements of each lane.
var gradMedian = adjoint.Of(func(r adjoint.Rule) {
	x := r.In("x")
	kept, reduced, err := medianAxes(r.Args)
	r.B.Fail(err)
	perm, lanes, count := slices.Concat(kept, reduced), x.Volume(kept), 1
	if r.Str("mode") == "avg" {
		count = 2
	}
	middles := r.Out("medians").Reshape(lanes, x.Sizes(count))
	found := middles.Is("greater_equal", 0).As(x.DType())
	shares := r.D("out").Reshape(lanes, x.Sizes(1)).Times(1 / float64(count)).Mul(found)
	moved := x.Transpose(perm)
	dx := adjoint.Scatter(moved.Reshape(lanes, x.Volume(reduced)), middles, shares, 1)
	r.Give("x", dx.Reshape(moved.Shape()).Transpose(adjoint.Inverse(perm)))
})

var gradMultiplex = adjoint.Of(func(r adjoint.Rule) {
	d := r.D("out")
	choices, gradients := r.In("index").Along(0, d.Rank()), make([]prim.Term, len(r.Types("inputs")))
	for i := range gradients {
		gradients[i] = d.Unless(choices.Is("not_equal", float64(i)), 0)
	}
	r.Give("inputs", gradients...)
})

var gradPutAlongAxis = adjoint.Of(func(r adjoint.Rule) {
	if r.Str("reduce") == "assign" {
		r.GiveOverwritten("arr", "values")
		return
	}
	arr, indices, d, axis := r.In("arr"), r.In("indices"), r.D("out"), r.Int("axis")
	values := r.In("values").Expand(indices)
	// Own is 1 where an element of arr takes part in the result.
	own := arr.Zeros().Plus(1)
	if !r.Bool("include_self") {
		own = own.Apply("put_along_axis", indices, values.Zeros(), axis, "assign")
	}
	take := func(x prim.Term) prim.Term { return x.Apply("take_along_axis", indices, axis) }
	tally := func(x, y prim.Term) prim.Term { return x.Apply("put_along_axis", indices, y, axis, "add") }
	out, shares := r.Out("out"), values.Zeros().Plus(1)
	switch r.Str("reduce") {
	case "mean":
		d = d.Div(tally(own, shares))
	case "amax", "amin":
		own, shares = own.Mul(arr.Holds("equal", out)), values.Holds("equal", take(out))
		d = d.Div(tally(own, shares))
	case "mul", "multiply":
		// The product of the others is that of the nonzero ones, less this one, unless another is zero.
		zeros := tally(own.Mul(arr.IsZero()), values.IsZero())
		d = d.Mul(r.With(ir.Named{"arr": arr.Nonzero(), "values": values.Nonzero()}))
		own = own.Mul(zeros.Holds("equal", arr.IsZero())).Div(arr.Nonzero())
		shares = take(zeros).Holds("equal", values.IsZero()).Div(values.Nonzero())
	}
	r.Give("arr", d.Mul(own))
	r.Give("values", take(d).Mul(shares).SumTo(r.In("values"), r.Shape("indices")))
})

// gradScatter gives every update its row's gradient, as Paddle does, even one that a later update overwrites.
var gradScatter = adjoint.Of(func(r adjoint.Rule) {
	updates, d := r.In("updates"), r.D("out")
	r.Give("x", r.With(ir.Named{"x": d, "updates": updates.Zeros()}))
	rows := d.Apply("gather", r.In("index").ReshapeTo(-1), 0)
	if updates.Rank() == d.Rank() {
		rows = prim.Concat(0, rows, updates.Zeros().Slice(0, rows.Dim(0), updates.Dim(0))) // rows to spare
	}
	r.Give("updates", rows.Reshape(updates.Shape()))
})

var gradScatterNDAdd = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out"))
	r.Give("updates", r.D("out").Apply("gather_nd", r.In("index")))
})

var gradIndexAdd = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out"))
	r.Give("add_value", r.D("out").Apply("gather", r.In("index").ReshapeTo(-1), r.Int("axis")))
})

var gradIndexPut = adjoint.Of(func(r adjoint.Rule) {
	d, value := r.D("out"), r.In("value")
	r.Give("x", r.With(ir.Named{"x": d, "value": value.Zeros()}))
	var coordinates []prim.Term
	for _, index := range r.In("indices").Items() {
		if index.DType() == tensor.Bool {
			coordinates = append(coordinates, index.Apply("nonzero").Apply("unstack", 1, index.Rank()).Items()...)
		} else {
			coordinates = append(coordinates, index.As(tensor.Int64))
		}
	}
	written := d.Apply("gather_nd", r.Build("broadcast_tensors", coordinates).Apply("stack", -1))
	r.Give("value", written.SumTo(value, written.Value.Type.Shape))
})
