package math

import (
	"cmp"
	"fmt"
	"math"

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

var scale = declare.Op{
	Signature: "scale(Tensor x, Scalar scale = 1.0, const Scalar bias = 0.0, bool bias_after_scale = true) -> out",
	Traits:    op.Primitive,
	InPlace:   overwritesX,
	Legacy:    []declare.Legacy{{Type: "scale", Names: op.Names{"scale": "ScaleTensor|scale"}}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		if sizes, ok := infermeta.Contents(m.Type("x")); ok && fixed(m.Args, "scale") {
			m.SetInts("out", mapSizes(sizes, affine[int64](m.Args)))
		}
		return wantSingle(m, "scale")
	},
	Symbolic: func(o *symbolic.Op) {
		o.Single("scale")
		symbolic.Elementwise(scaledSize)(o)
	},
	Formula: scaleFormula,
	Kernels: []op.Kernel{
		integerScale,
		op.OnHost(integers, func(c *op.Call) error { return map1(c, affine[int64](c.Args)) }),
		op.OnHost(tensor.Floats, func(c *op.Call) error { return map1(c, affine[float64](c.Args)) }),
		op.OnHost(tensor.Complexes, func(c *op.Call) error { return map1(c, affine[complex128](c.Args)) }),
	},
	Gradient: gradScale,
	Shard:    shardScale,
}

func scaleFormula(in *op.Args, e *driver.Expr, operands []driver.Term) bool {
	if !fixed(in, "scale") {
		return false
	}
	x, factor, bias := term{e, operands[0]}, in.Float("scale"), in.Float("bias")
	switch {
	case bias == 0:
		x.times(factor)
	case factor == 1:
		x.plus(bias)
	case in.Bool("bias_after_scale"):
		x.times(factor).plus(bias)
	default:
		x.plus(bias).times(factor)
	}
	return true
}

// affine returns scale's function. As in Paddle, integers truncate the factor and the bias first.
func affine[T int64 | float64 | complex128](in *op.Args) func(T) T {
	factor, bias := number[T](in, "scale"), number[T](in, "bias")
	if in.Bool("bias_after_scale") {
		return func(x T) T { return x*factor + bias }
	}
	return func(x T) T { return (x + bias) * factor }
}

func number[T tensor.Element](in *op.Args, name string) T {
	return tensor.Values[T](in.Scalar(name))[0]
}

func scaledSize(o *symbolic.Op, x []symbolic.Number) symbolic.Number {
	size, bias := x[0], o.Number("bias").As(o.DType("x"))
	if !o.Bool("bias_after_scale") {
		size, bias = size.Add(bias), symbolic.Real(0)
	}
	if o.DType("x") == tensor.Float32 && fixed(o.Args, "scale") {
		return size.Scaled(o.Float("scale")).Add(bias)
	}
	return size.Mul(o.Number("scale").As(o.DType("x"))).Add(bias)
}

func mapSizes(sizes []int, f func(int64) int64) []int {
	for i, size := range sizes {
		if size != ir.UnknownInt {
			sizes[i] = int(f(int64(size)))
		}
	}
	return sizes
}

// wantSingle checks that the operands which are there have one element each.
func wantSingle(m *op.Meta, operands ...string) error {
	for _, name := range operands {
		if shape := m.Shape(name); !infermeta.Agree(shape.Len(), 1) {
			return fmt.Errorf("%s has the shape %v, want one element", name, shape)
		}
	}
	return nil
}

var gradScale = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.With(ir.Named{"x": r.D("out"), "bias": 0})) })

func shardScale(in *op.Args, r *spmd.Rule) {
	spmd.Elementwise(in, r)
	r.Linear = in.Float("bias") == 0
}

var increment = declare.Op{
	Signature: "increment(Tensor x, float value = 1) -> out",
	InPlace:   overwritesX,
	Legacy:    []declare.Legacy{{Type: "increment", Names: op.Names{"value": "step"}}},
	InferMeta: func(m *op.Meta) error { return cmp.Or(wantSingle(m, "x"), infermeta.Unchanged(m)) },
	Symbolic: func(o *symbolic.Op) {
		o.Single("x")
		symbolic.Unary(func(x symbolic.Number) symbolic.Number { return x.Add(o.Number("value").As(o.DType("x"))) })(o)
	},
	Formula: withAttrs(func(in *op.Args, x term) term { return x.plus(in.Float("value")) }),
	Kernels: []op.Kernel{op.OnHost(tensor.Ints, func(c *op.Call) error {
		op.Out[int64](c, "out")[0] = op.In[int64](c, "x")[0] + number[int64](c.Args, "value")
		return nil
	})},
	Gradient: adjoint.Identity,
}

var clip = declare.Op{
	Signature: "clip(Tensor x, Scalar min, Scalar max) -> out",
	InPlace:   overwritesX,
	Legacy:    []declare.Legacy{{Type: "clip", Names: op.Names{"min": "Min|min", "max": "Max|max"}}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		if err := wantSingle(m, "min", "max"); err != nil || !fixed(m.Args, "min", "max") {
			return err
		}
		return checkBounds(m.Args)
	},
	Symbolic: func(o *symbolic.Op) {
		o.Single("min", "max")
		symbolic.Unary(func(x symbolic.Number) symbolic.Number {
			return smallerSize(largerSize(x, o.Number("min")), o.Number("max"))
		})(o)
	},
	Formula: func(in *op.Args, e *driver.Expr, x []driver.Term) bool {
		if !fixed(in, "min", "max") {
			return false
		}
		term{e, x[0]}.activate(driver.Clip, in.Float("min"), in.Float("max"))
		return true
	},
	Decompose: decomposeClip,
	Kernels:   []op.Kernel{op.OnHost(tensor.Reals, runClip)},
	Gradient:  gradClip,
}

func checkBounds(in *op.Args) error {
	if low, high := in.Float("min"), in.Float("max"); low > high {
		return fmt.Errorf("min is %v, want no more than max, which is %v", low, high)
	}
	return nil
}

func runClip(c *op.Call) error {
	if err := checkBounds(c.Args); err != nil {
		return err
	}
	if tensor.Floats.Has(c.DType("x")) {
		low, high := c.Float("min"), c.Float("max")
		return map1(c, func(x float64) float64 { return min(max(x, low), high) })
	}
	low, high := integerBound(c.Args, "min"), integerBound(c.Args, "max")
	return map1(c, func(x int64) int64 { return min(max(x, low), high) })
}

// integerBound reads a bound of clip. One that is left open is saved as a float past every integer.
func integerBound(in *op.Args, name string) int64 {
	if in.Float(name) >= math.MaxInt64 {
		return math.MaxInt64
	}
	return number[int64](in, name)
}

// decomposeClip keeps x itself on the bounds, where Paddle passes the gradient.
var decomposeClip = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x")
	for _, bound := range [][2]string{{"min", "less_than"}, {"max", "greater_than"}} {
		// The bound of an integer may lie outside its range, so the two meet as float64 unless both are integers.
		dtype := lowering.ComputeType(x.DType())
		if dtype == tensor.Int64 && !tensor.Ints.Has(in.Type(bound[0]).DType) {
			dtype = tensor.Float64
		}
		limit := in.Number(bound[0], dtype)
		x = x.As(dtype).Zip(bound[1], limit).Choose(limit.As(x.DType()), x)
	}
	return x
})

// gradClip passes the gradient on the bounds too, as Paddle does.
var gradClip = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Mul(r.In("x").Holds("equal", r.Out("out")))) })
