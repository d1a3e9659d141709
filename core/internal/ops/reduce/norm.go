package reduce

import (
	"cmp"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var norms = []declare.Op{
	{
		Signature: "p_norm(Tensor x, float porder = 2, int axis = -1, float epsilon = 1e-12, bool keepdim = false, bool asvector = false) -> out",
		Legacy:    []declare.Legacy{{Type: "p_norm", Export: legacy.RefuseEmpty}},
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Decompose: decomposePNorm,
		Kernels: reducing(tensor.Floats, func(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
			normOfOrder(l.Float("porder"))(l, out, x, axes)
		}),
		Gradient: gradPNorm,
		Shard:    shardOthers,
	},
	{
		Signature: "frobenius_norm(Tensor x, IntArray axis = {}, bool keep_dim = false, bool reduce_all = false) -> out",
		Legacy:    legacyReduction("frobenius_norm"),
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Decompose: decomposeNormOfOrder(2),
		Kernels:   append(reducing(tensor.Floats, normOfOrder(2)), op.OnHost(tensor.Complexes, runComplexFrobenius)),
		Gradient:  gradEuclidean,
		Shard:     shardOthers,
	},
	{
		Signature: "l1_norm(Tensor x) -> out",
		InPlace:   op.Names{"out": "x"},
		Legacy:    []declare.Legacy{{Type: "l1_norm"}},
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Decompose: decomposeNormOfOrder(1),
		Kernels:   reducing(tensor.Floats, by(driver.SumAbs)),
	},
	{
		Signature: "squared_l2_norm(Tensor x) -> out",
		Legacy:    []declare.Legacy{{Type: "squared_l2_norm"}},
		InferMeta: func(m *op.Meta) error {
			m.Set("out", m.DType("x"), tensor.Shape{1})
			return nil
		},
		Symbolic:  func(o *symbolic.Op) { o.Work(o.Dims("x")...) },
		Decompose: decomposeSquaredNorm,
		Kernels:   reducing(tensor.Floats, by(driver.SumSquares)),
	},
	{
		Signature: "dist(Tensor x, Tensor y, float p = 2) -> out",
		Legacy:    []declare.Legacy{{Type: "dist"}},
		InferMeta: func(m *op.Meta) error {
			_, err := infermeta.Broadcast(m.Shape("x"), m.Shape("y"))
			return cmp.Or(err, inferReduced(m))
		},
		Decompose: decomposeDist,
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerDist)},
	},
	{
		Signature: "norm(Tensor x, int axis, float epsilon = 1e-10, bool is_test = false) -> out, norm",
		Legacy:    []declare.Legacy{{Type: "norm"}},
		InferMeta: func(m *op.Meta) error {
			axes, err := axesOf(m.Args)
			if !m.Bool("is_test") {
				m.Set("norm", m.DType("x"), axes.reduced(m.Shape("x"), true))
			}
			return cmp.Or(err, infermeta.Unchanged(m))
		},
		Symbolic: func(o *symbolic.Op) {
			o.Set("out", o.Dims("x")...)
			axes, _ := axesOf(o.Args) // infer-meta has refused a bad one
			norm, _ := axes.divide(o.Dims("x"), true)
			o.Set("norm", norm...)
		},
		Kernels:  []op.Kernel{lowering.Kernel(tensor.Floats, lowerNormalize)},
		Gradient: gradNorm,
	},
	{
		Signature: "renorm(Tensor x, float p, int axis, float max_norm) -> out",
		InPlace:   op.Names{"out": "x"},
		Legacy:    []declare.Legacy{{Type: "renorm"}},
		InferMeta: inferAlongAxis,
		Symbolic:  symbolic.Unchanged,
		Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
			kept, err := axesOf(l.Args)
			limitNorm(l, l.Float("p"), ^kept)
			return err
		})},
		Gradient: gradRenorm,
	},
	{
		Signature: "clip_by_norm(Tensor x, float max_norm) -> out",
		Legacy:    []declare.Legacy{{Type: "clip_by_norm"}},
		InferMeta: infermeta.Unchanged,
		Symbolic:  symbolic.Unchanged,
		Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
			limitNorm(l, 2, allAxes)
			return nil
		})},
	},
}

// normOfOrder returns the lowerer of a vector norm. That of no elements is 0, whatever the order.
func normOfOrder(p float64) lowerer {
	return func(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
		switch {
		case p == 1, x.Shape.Len() == 0:
			collapse(l, driver.SumAbs, out, x, axes)
		case p == 2:
			l.Compute(out, applying(driver.Sqrt), collapsed(l, driver.SumSquares, x, axes))
		case p == 0:
			collapse(l, driver.Sum, out, mapped(l, isNonZero, x), axes)
		case math.IsInf(p, 1):
			collapse(l, driver.Maximum, out, mapped(l, magnitudeOr(0), x), axes)
		case math.IsInf(p, -1):
			collapse(l, driver.Minimum, out, mapped(l, magnitudeOr(math.Inf(1)), x), axes)
		default:
			l.Compute(out, magnitudeTo(1/p), collapsed(l, driver.Sum, mapped(l, magnitudeTo(p), x), axes))
		}
	}
}

func isNonZero(e *driver.Expr, x []driver.Term) {
	e.Apply(driver.Select, x[0], e.Constant(1), e.Constant(0))
}

// magnitudeOr replaces NaN, which Paddle's infinite norms skip.
func magnitudeOr(neutral float64) func(e *driver.Expr, x []driver.Term) {
	return func(e *driver.Expr, x []driver.Term) { unlessNaN(e, e.Apply(driver.Abs, x[0]), neutral) }
}

func magnitudeTo(power float64) func(e *driver.Expr, x []driver.Term) {
	return func(e *driver.Expr, x []driver.Term) {
		logarithm := e.Apply(driver.Log, e.Apply(driver.Abs, x[0]))
		e.Apply(driver.Exp, e.Apply(driver.Mul, logarithm, e.Constant(power)))
	}
}

// runComplexFrobenius squares the numbers and not their magnitudes, as Paddle does.
func runComplexFrobenius(c *op.Call) error {
	axes := c.Ints("axis")
	if reducesAll(c.Args) {
		axes = []int{}
	}
	c.Set("out", c.Eval("sqrt", c.Eval("sum", c.Eval("square", c.Tensor("x")), axes, nil, keepsAxes(c.Args))))
	return nil
}

func lowerDist(l *lowering.Call) error {
	shape, err := infermeta.Broadcast(l.Shape("x"), l.Shape("y"))
	if err != nil {
		return err
	}
	x := widened(l, l.In("x"))
	difference := l.Compute(l.Temp(x.DType, shape), applying(driver.Sub), x, l.InAs("y", x.DType))
	normOfOrder(l.Float("p")).lower(l, difference, allAxes)
	return nil
}

func lowerNormalize(l *lowering.Call) error {
	axes, err := axesOf(l.Args)
	x := widened(l, l.In("x"))
	length := mapped(l, func(e *driver.Expr, x []driver.Term) {
		e.Apply(driver.Sqrt, e.Apply(driver.Add, x[0], e.Constant(l.Float("epsilon"))))
	}, collapsed(l, driver.SumSquares, x, axes))
	l.Compute(l.OutAs("out", x.DType), applying(driver.Div), x, length)
	if l.Wanted("norm") {
		l.Forward("norm", length)
	}
	return err
}

// limitNorm scales down the parts of x whose norm over the axes exceeds max_norm.
func limitNorm(l *lowering.Call, p float64, axes axisSet) {
	x := widened(l, l.In("x"))
	length := l.Temp(x.DType, axes.reduced(x.Shape, true))
	normOfOrder(p)(l, length, x, axes)
	factor := mapped(l, func(e *driver.Expr, x []driver.Term) {
		limit := e.Constant(l.Float("max_norm"))
		e.Apply(driver.Select, e.Apply(driver.Less, limit, x[0]), e.Apply(driver.Div, limit, x[0]), e.Constant(1))
	}, length)
	l.Compute(l.OutAs("out", x.DType), applying(driver.Mul), x, factor)
}

var decomposeSquaredNorm = composer(func(_ prim.Args, x prim.Term, axes []int, _ bool) prim.Term {
	return x.Square().Sum(axes, false).ReshapeTo(1)
}).rule()

var decomposePNorm = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return composeNorm(x, in.Float("porder"), axes, keep)
}).rule()

var decomposeDist = prim.One(func(in prim.Args) prim.Term {
	difference := in.Wide("x").Sub(in.Wide("y"))
	return composeNorm(difference, in.Float("p"), difference.Axes(), false)
})

func decomposeNormOfOrder(p float64) prim.Rule {
	return composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
		return composeNorm(x, p, axes, keep)
	}).rule()
}

// composeNorm follows normOfOrder. Paddle's own rule forgets the magnitudes in the infinite orders.
func composeNorm(x prim.Term, p float64, axes []int, keep bool) prim.Term {
	switch {
	case p == 1, x.Value.Type.Shape.Len() == 0:
		return x.Map("abs").Sum(axes, keep)
	case p == 2:
		return x.Square().Sum(axes, keep).Map("sqrt")
	case p == 0:
		return x.Is("not_equal", 0).As(x.DType()).Sum(axes, keep)
	case math.IsInf(p, 1):
		return x.Map("abs").Unless(x.Map("isnan"), 0).Apply("max", axes, keep)
	case math.IsInf(p, -1):
		return x.Map("abs").Unless(x.Map("isnan"), math.Inf(1)).Apply("min", axes, keep)
	}
	return x.Map("abs").Map("pow", p).Sum(axes, keep).Map("pow", 1/p)
}

var gradEuclidean = unfolding(func(f folding) prim.Term { return f.d.Div(f.out.Nonzero()).Mul(f.x.Conj()) })

var gradPNorm = unfolding(func(f folding) prim.Term {
	size, sign := f.x.Map("abs"), f.x.Map("sign").Conj()
	switch p := f.Float("porder"); {
	case p == 0:
		return f.x.Zeros()
	case math.IsInf(p, 0):
		return f.shared(size).Mul(sign)
	case p == 2:
		return f.d.Div(f.out.Nonzero()).Mul(f.x.Conj())
	default:
		return f.d.Mul(sign).Mul(size.Nonzero().Div(f.out.Nonzero()).Map("pow", p-1))
	}
})

var gradNorm = adjoint.Through(prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	length := x.Square().Sum([]int{in.Int("axis")}, true).Plus(in.Float("epsilon")).Map("sqrt")
	return []prim.Term{x.Div(length), length}
}))

// gradRenorm limits the sums before it takes their roots, which have no slope at 0.
var gradRenorm = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, p, limit := in.Wide("x"), in.Float("p"), in.Float("max_norm")
	others := slices.DeleteFunc(x.Axes(), func(axis int) bool { return axis == x.Axis(in.Int("axis")) })
	sums := x.Map("abs").Map("pow", p).Sum(others, true).Zip("maximum", x.Number(math.Pow(limit, p)))
	return x.Mul(sums.Map("pow", -1/p).Times(limit))
}))
