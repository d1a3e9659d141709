package spmd

import (
	"github.com/pir/pir/core/op"
)

// Elementwise is the rule of an op whose Tensor operands are broadcast to the shape of its one result.
// It serves every op that has the trait of that name and no rule of its own.
func Elementwise(in *op.Args, r *Rule) {
	out := Numbered(in.Op.Result(0).Type.Rank())
	r.Out(in.Schema.Results[0].Name, out)
	for _, p := range in.Schema.Params {
		if p.Role == op.OneTensor && in.Has(p.Name) {
			r.In(p.Name, out.Broadcast(in.Shape(p.Name)))
		}
	}
}

// Additive is like [Elementwise] for an op that is linear in all its operands together.
func Additive(in *op.Args, r *Rule) {
	Elementwise(in, r)
	r.Linear = true
}

// Alike gives the first operand and the first result the same labels.
func Alike(in *op.Args, r *Rule, axes Axes) {
	r.In(in.Schema.Params[0].Name, axes)
	r.Out(in.Schema.Results[0].Name, axes)
}

// ByBatch is the rule of an op that treats each item of a batch by itself.
// The batch is the first axis of its first operand, and of every result.
func ByBatch(in *op.Args, r *Rule) {
	x := in.Schema.Params[0].Name
	r.In(x, Leading(1, in.Type(x).Rank()))
	for i, result := range in.Schema.Results {
		if v := in.Op.Result(i); v != nil && v.Type.Rank() > 0 {
			r.Out(result.Name, Leading(1, v.Type.Rank()))
		}
	}
}
