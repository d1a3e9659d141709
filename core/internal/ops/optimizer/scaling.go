package optimizer

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// checkFiniteAndUnscale divides gradients by the loss scale. As on Paddle's CPU, it multiplies by zero the first
// that is not finite, and all that follow.
var checkFiniteAndUnscale = declare.Op{
	Signature: "check_finite_and_unscale_(Tensor[] x, Tensor scale) -> Tensor[] out, found_infinite",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "check_finite_and_unscale", Export: refuseExport}},
	InferMeta: func(m *op.Meta) error {
		m.SetType("out", m.Type("x").Bare())
		m.Set("found_infinite", tensor.Bool, tensor.Shape{1})
		return wantScalars(m, "scale")
	},
	Decompose: prim.Many(func(in prim.Args) []term {
		gradients, found := in.List("x"), in.Build("full", []int{}, false, tensor.Bool)
		for i, gradient := range gradients {
			x := gradient.Wide()
			found = found.Zip("logical_or", x.Map("isfinite").Apply("all").Map("logical_not"))
			gradients[i] = x.Mul(in.In("scale").ReshapeTo().As(x.DType()).Reciprocal().Unless(found, 0)).As(gradient.DType())
		}
		return []term{in.Vector(gradients), found.ReshapeTo(1)}
	}),
}

// updateLossScaling raises the loss scale after a run of finite steps, and lowers it after a run of the others,
// whose gradients it clears.
var updateLossScaling = declare.Op{
	Signature: `update_loss_scaling_(Tensor[] x, Tensor found_infinite, Tensor prev_loss_scaling, Tensor in_good_steps,
		Tensor in_bad_steps, int incr_every_n_steps, int decr_every_n_nan_or_inf, float incr_ratio, float decr_ratio,
		Scalar stop_update = false) -> Tensor[] out, loss_scaling, out_good_steps, out_bad_steps`,
	InPlace: op.Names{"out": "x", "loss_scaling": "prev_loss_scaling", "out_good_steps": "in_good_steps", "out_bad_steps": "in_bad_steps"},
	Legacy:  []declare.Legacy{{Type: "update_loss_scaling", Names: op.Names{"stop_update": "StopUpdate|stop_update"}, Export: refuseExport}},
	Trains:  true,
	InferMeta: func(m *op.Meta) error {
		for result, operand := range m.Schema.InPlace {
			m.SetType(result, m.Type(operand).Bare())
		}
		return wantScalars(m, "found_infinite", "prev_loss_scaling", "in_good_steps", "in_bad_steps")
	},
	Decompose: prim.Many(func(in prim.Args) []term {
		gradients, found := in.List("x"), in.In("found_infinite").ReshapeTo().As(tensor.Bool)
		for i, gradient := range gradients {
			gradients[i] = gradient.Cleared(found)
		}
		scale := in.In("prev_loss_scaling")
		good, bad := in.In("in_good_steps").Plus(1).Unless(found, 0), in.In("in_bad_steps").Plus(1).Unless(found.Map("logical_not"), 0)
		rises, falls := good.Is("equal", in.Float("incr_every_n_steps")), bad.Is("equal", in.Float("decr_every_n_nan_or_inf"))
		raised, lowered := scale.Times(in.Float("incr_ratio")), scale.Times(in.Float("decr_ratio")).Zip("maximum", scale.Number(1))
		raised = raised.Map("isfinite").Choose(raised, scale)
		updated := found.Choose(falls.ReshapeTo().Choose(lowered, scale), rises.ReshapeTo().Choose(raised, scale))
		stopped := in.Number("stop_update", tensor.Bool)
		return []term{
			in.Vector(gradients), stopped.Choose(scale, updated),
			stopped.Choose(in.In("in_good_steps"), good.Unless(rises, 0)), stopped.Choose(in.In("in_bad_steps"), bad.Unless(falls, 0)),
		}
	}),
}

func wantScalars(m *op.Meta, operands ...string) error {
	for _, name := range operands {
		if shape := m.Shape(name); !infermeta.Agree(shape.Len(), 1) {
			return fmt.Errorf("%s has the shape %v, want one element", name, shape)
		}
	}
	return nil
}
