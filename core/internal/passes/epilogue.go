package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// fuseEpilogue moves the scales, biases, residuals and activations after a matmul or a convolution into it.
var fuseEpilogue = rewrite.Greedy("fuse-epilogue",
	rewrite.Rule{Name: "self-gate", Root: "multiply", Apply: joinSelfGate},
	rewrite.Rule{Name: "epilogue", Apply: absorbIntoEpilogue},
)

// joinSelfGate makes one activation of x·sigmoid(x) or x·hardsigmoid(x), where an epilogue can then take it.
func joinSelfGate(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	gated := map[driver.ActivationKind]driver.ActivationKind{driver.Sigmoid: driver.Swish, driver.HardSigmoid: driver.HardSwish}
	for _, factors := range [][2]string{{"x", "y"}, {"y", "x"}} {
		x := in.Value(factors[0])
		gate, ok := formulaOf(absorbable(r, in.Value(factors[1]), in.Op))
		if !ok || x.Op() == nil || x.NumUses() != 2 || epilogueOf(r, r.Registry.Args(x.Op())) == nil {
			continue
		}
		if activation, ok := gate.activation(); ok && gate.inputs[0] == x && gated[activation.Kind] != driver.Identity {
			var joined driver.Expr
			activation.Kind = gated[activation.Kind]
			joined.Activate(activation, joined.Input(0))
			return by(r.Value(fused.MapOp, []*ir.Value{x}, fused.Encode(joined)))
		}
	}
	return nil
}

func absorbIntoEpilogue(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	f, ok := formulaOf(in)
	if !ok {
		return nil
	}
	for _, x := range slices.Backward(f.inputs) {
		if e := epilogueOf(r, absorbable(r, x, in.Op)); e != nil && e.absorb(r, f, x) {
			return by(r.Value(e.name, e.args))
		}
	}
	return nil
}

// maxChannels bounds the per-channel scales and biases that the pass works out. The largest vocabularies are below it.
const maxChannels = 1 << 19

// epilogue is a fused op in the making.
type epilogue struct {
	name     string
	args     ir.Named
	dtype    tensor.DType
	channels int
}

// epilogueOf returns nil unless the op can have an epilogue, along a last axis of known size.
func epilogueOf(r *rewrite.Rewriter, in *op.Args) *epilogue {
	if in == nil || declare.Of(in.Schema).WithEpilogue == "" || in.Layout() == op.ChannelsFirst {
		return nil
	}
	out := in.Op.Result(0).Type
	hasColumns := in.Schema.Param("y") == nil || in.Type("y").Rank() > 1
	if !hasColumns || out.Shape[out.Rank()-1] < 1 || out.Shape[out.Rank()-1] > maxChannels {
		return nil
	}
	e := &epilogue{name: declare.Of(in.Schema).WithEpilogue, args: ir.Named{}, dtype: out.DType, channels: out.Shape[out.Rank()-1]}
	for _, p := range r.Registry.Lookup(e.name).Params {
		switch {
		case in.Schema.Param(p.Name) == nil:
		case in.Value(p.Name) != nil:
			e.args[p.Name] = in.Value(p.Name)
		case in.Op.Attrs[p.Name] != nil:
			e.args[p.Name] = in.Op.Attrs[p.Name]
		}
	}
	return e
}

// absorb adds a formula of the op's result x, if the order of an epilogue allows:
// activation(sum·channelScale + bias + residual)·scale + shift.
func (e *epilogue) absorb(r *rewrite.Rewriter, f formula, x *ir.Value) bool {
	activated := e.number("scale", 1) != 1 || e.number("shift", 0) != 0 || e.hasActivation()
	if fn, ok := f.affineIn(x, e.channels); ok {
		return !activated && e.absorbBefore(r, fn) || e.absorbAfter(fn)
	}
	if activated {
		return false
	}
	if activation, ok := f.activation(); ok && activation.Kind != driver.Identity {
		e.args["activation"], e.args["alpha"], e.args["beta"] = fused.ActivationName(activation.Kind), activation.Alpha, activation.Beta
		return true
	}
	residual, ok := f.addend(x)
	if !ok || e.args["residual"] != nil || !r.LikelySameShape(residual, x) {
		return false
	}
	e.args["residual"] = residual
	return true
}

func (e *epilogue) hasActivation() bool {
	return e.args["activation"] != nil && e.args["activation"] != ir.String("")
}

func (e *epilogue) absorbBefore(r *rewrite.Rewriter, fn affine) bool {
	scale, constantScale := e.vector("gain", 1)
	bias, constantBias := e.vector("bias", 0)
	if !constantScale || !constantBias || e.args["residual"] != nil && !allEqual(fn.scale, 1) {
		return false
	}
	for c := range scale {
		scale[c], bias[c] = scale[c]*fn.scale[c], bias[c]*fn.scale[c]+fn.bias[c]
	}
	if !(affine{scale: scale, bias: bias}).moderate() {
		return false
	}
	e.setVector(r, "gain", scale, 1)
	e.setVector(r, "bias", bias, 0)
	return true
}

func (e *epilogue) absorbAfter(fn affine) bool {
	scale, shift := e.number("scale", 1)*fn.scale[0], e.number("shift", 0)*fn.scale[0]+fn.bias[0]
	if !fn.uniform() || !(affine{scale: []float64{scale}, bias: []float64{shift}}).moderate() {
		return false
	}
	e.args["scale"], e.args["shift"] = scale, shift
	return true
}

func (e *epilogue) number(name string, absent float64) float64 {
	attr, _ := e.args[name].(ir.Attr)
	if value, ok := attrconv.Float(attr); ok {
		return value
	}
	return absent
}

// vector returns a copy of the scale or the bias, if it is constant.
func (e *epilogue) vector(name string, absent float64) ([]float64, bool) {
	v, given := e.args[name].(*ir.Value)
	switch {
	case !given:
		return slices.Repeat([]float64{absent}, e.channels), true
	case v.Type.Const == nil:
		return nil, false
	}
	return slices.Clone(tensor.Values[float64](v.Type.Const)), true
}

func (e *epilogue) setVector(r *rewrite.Rewriter, name string, values []float64, absent float64) {
	delete(e.args, name)
	if !allEqual(values, absent) {
		e.args[name] = r.Constant(tensor.Vector(values...).As(e.dtype))
	}
}
