package fused

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// These rules give back ops like those that were fused, and not yet primitives: that is what Paddle runs best.

var decomposeMap = prim.One(func(in prim.Args) prim.Term {
	return prim.Evaluate(FormulaOf(in.Args), in.List("x"), activate)
})

var decomposeAttention = prim.One(func(in prim.Args) prim.Term {
	cut := func(operand string, x prim.Term, axis int) prim.Term {
		if in.Has(operand + "_end") {
			return x.Slice(axis, in.Sizes(0), in.In(operand+"_end").ReshapeTo(1))
		}
		return x
	}
	heads := func(operand string) prim.Term {
		x := cut(operand, in.In(operand).Transpose(in.Ints(operand+"_perm")), 2)
		if group := in.Int("group"); group > 1 {
			return x.Apply("repeat_interleave", group, 1)
		}
		return x
	}
	scores := in.In("q").Transpose(in.Ints("q_perm")).Apply("matmul", heads("k"), false, true).Times(in.Float("scale"))
	if in.Has("mask") {
		scores = scores.Add(cut("mask", in.In("mask"), in.In("mask").Rank()-1))
	}
	return scores.Map("softmax", -1).Apply("matmul", heads("v")).Transpose(in.Ints("out_perm"))
})

// decomposeEpilogue returns the rule of an op that is the plain one, and then an epilogue.
func decomposeEpilogue(plain string) prim.Rule {
	return prim.One(func(in prim.Args) prim.Term {
		args := ir.Named{}
		for _, p := range in.Schema.Params {
			switch {
			case p.Name == "activation": // the rest is the epilogue's
				return composeEpilogue(in, in.Build(plain, args))
			case p.Name == "gain" || p.Name == "bias" || p.Name == "residual":
			case (p.Name == "y" || p.Name == "filter") && in.DType(p.Name) != in.DType("x"):
				args[p.Name] = in.In(p.Name).Apply("cast", in.DType("x")).Value
			case p.Name == "x" && in.Float("x_limit") != 0:
				args[p.Name] = activate(in.In("x"), driver.Activation{Kind: driver.Clip, Alpha: -in.Float("x_limit"), Beta: in.Float("x_limit")}).Value
			case p.Role != op.Attribute && in.Value(p.Name) != nil:
				args[p.Name] = in.Value(p.Name)
			default:
				args[p.Name] = in.Attr(p.Name)
			}
		}
		return prim.Term{}
	})
}

func composeEpilogue(in prim.Args, sums prim.Term) prim.Term {
	for _, step := range [][2]string{{"gain", "multiply"}, {"bias", "add"}, {"residual", "add"}} {
		if in.Has(step[0]) {
			sums = sums.Zip(step[1], in.In(step[0]))
		}
	}
	epilogue := finish(in.Args)
	return activate(sums, epilogue.Activation).Times(epilogue.Scale).Plus(epilogue.Shift)
}

// activate builds an activation as Paddle's op for it.
func activate(x prim.Term, f driver.Activation) prim.Term {
	switch name := ActivationName(f.Kind); f.Kind {
	case driver.Identity:
		return x
	case driver.Clip:
		if f.Alpha == 0 && f.Beta == 6 {
			return x.Map("relu6")
		}
		return x.Map(name, x.Number(f.Alpha), x.Number(f.Beta))
	case driver.LeakyRelu:
		return x.Map(name, f.Alpha)
	case driver.HardSigmoid:
		return x.Map(name, f.Alpha, f.Beta)
	case driver.HardSwish:
		if f.Alpha == 1.0/6 && f.Beta == 0.5 {
			return x.Map(name)
		}
		return x.Mul(x.Map("hardsigmoid", f.Alpha, f.Beta))
	case driver.GeluTanh:
		return x.Map("gelu", true)
	default:
		return x.Map(name)
	}
}
