package math

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// This file has the element-wise ops of more than two tensors.

var addN = declare.Op{
	Signature: "add_n(Tensor[] inputs) -> out",
	Legacy:    []declare.Legacy{{Type: "sum", Names: op.Names{"inputs": "X"}}},
	InferMeta: inferAddN,
	Symbolic:  func(o *symbolic.Op) { o.Set("out", o.UnifyItems(o.Operands("inputs"))...) },
	Decompose: decomposeAddN,
	Kernels: []op.Kernel{
		lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
			return l.Evaluate(l.ResultType("out").DType, sumOfAll, l.Ins("inputs")...)
		}),
		op.OnHost(tensor.Numbers, func(c *op.Call) error {
			inputs := c.Tensors("inputs")
			sum := inputs[0]
			for _, input := range inputs[1:] {
				sum = c.Eval("add", sum, input)
			}
			return c.Result("out").CopyFrom(sum)
		}),
	},
	Gradient: gradAddN,
	Shard:    shardAddN,
}

func inferAddN(m *op.Meta) error {
	inputs := m.Types("inputs")
	if len(inputs) == 0 {
		return errors.New("inputs is empty, want at least one tensor")
	}
	shape := slices.Clone(inputs[0].Shape)
	for i, input := range inputs {
		if want := ir.TensorOf(inputs[0].DType, shape...); !want.Admits(input) {
			return fmt.Errorf("input %d is %v, want %v", i, input, want)
		}
		for axis, size := range input.Shape {
			shape[axis] = max(shape[axis], size)
		}
	}
	m.Set("out", inputs[0].DType, shape)
	return nil
}

func sumOfAll(_ *op.Args, e *driver.Expr, x []driver.Term) bool {
	sum := x[0]
	for _, next := range x[1:] {
		sum = e.Apply(driver.Add, sum, next)
	}
	return true
}

var decomposeAddN = prim.One(func(in prim.Args) prim.Term {
	inputs := in.List("inputs")
	sum := inputs[0].Wide()
	for _, input := range inputs[1:] {
		sum = sum.Add(input.Wide())
	}
	return sum
})

var gradAddN = adjoint.Of(func(r adjoint.Rule) {
	r.Give("inputs", slices.Repeat([]prim.Term{r.D("out")}, len(r.Types("inputs")))...)
})

func shardAddN(in *op.Args, r *spmd.Rule) {
	inputs := in.Types("inputs")
	axes := spmd.Numbered(inputs[0].Rank())
	r.In("inputs", slices.Repeat([]spmd.Axes{axes}, len(inputs))...)
	r.Out("out", axes)
	r.Linear = true
}

var lerp = declare.Op{
	Signature: "lerp(Tensor x, Tensor y, Tensor weight) -> out",
	InPlace:   overwritesX,
	Legacy:    was("lerp"),
	Takes:     declare.Takes{"x": declare.LikeOut, "y": declare.LikeOut, "weight": declare.LikeOut},
	InferMeta: broadcasting(nil),
	Formula:   interpolate,
	Kernels:   []op.Kernel{converting(tensor.Floats, interpolate)},
}

func interpolate(_ *op.Args, e *driver.Expr, operands []driver.Term) bool {
	x, y, weight := term{e, operands[0]}, term{e, operands[1]}, term{e, operands[2]}
	x.add(weight.mul(y.sub(x)))
	return true
}

var where = declare.Op{
	Signature: "where(Tensor condition, Tensor x, Tensor y) -> out",
	Traits:    op.Elementwise | op.Primitive,
	InPlace:   overwritesX,
	Legacy:    was("where"),
	Takes:     declare.Takes{"x": declare.LikeOut, "y": declare.LikeOut},
	InferMeta: func(m *op.Meta) error {
		return cmp.Or(infermeta.WantDType(m, "condition", tensor.Bools), broadcasting(nil)(m))
	},
	Symbolic: symbolic.Elementwise(func(_ *symbolic.Op, x []symbolic.Number) symbolic.Number {
		return symbolic.Choose(x[0].Truth(), x[1], x[2])
	}),
	KernelKey: "out",
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		out := l.Out("out")
		l.Where(out, l.In("condition"), l.InAs("x", out.DType), l.InAs("y", out.DType))
		return nil
	})},
	Gradient: gradWhere,
}

var gradWhere = adjoint.Of(func(r adjoint.Rule) {
	d, condition := r.D("out"), r.In("condition")
	condition = condition.Expand(d) // Paddle's where does not broadcast
	r.GiveBroadcast("x", condition.Apply("where", d, d.Zeros()))
	r.GiveBroadcast("y", condition.Apply("where", d.Zeros(), d))
})
