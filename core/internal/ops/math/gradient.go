package math

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// operation is a function of two tensors, in the dtype of its result, and the gradient of that.
type operation struct{ x, y, out, d prim.Term }

// partials makes a rule of a function that gives the gradients of x and y, before their broadcast is undone.
func partials(of func(o operation) (dx, dy prim.Term)) func(*op.Backward) {
	return adjoint.Of(func(r adjoint.Rule) {
		out := r.Out("out")
		dx, dy := of(operation{r.In("x").As(out.DType()), r.In("y").As(out.DType()), out, r.D("out")})
		r.GiveBroadcast("x", dx)
		r.GiveBroadcast("y", dy)
	})
}

var (
	gradAdd      = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d })
	gradSubtract = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d.Neg() })
	gradMultiply = partials(func(o operation) (dx, dy prim.Term) { return o.d.Mul(o.y), o.d.Mul(o.x) })
	gradDivide   = partials(func(o operation) (dx, dy prim.Term) { return o.d.Div(o.y), o.d.Mul(o.out).Div(o.y).Neg() })

	gradRemainder = partials(func(o operation) (dx, dy prim.Term) { return o.d, o.d.Mul(o.x.Zip("floor_divide", o.y)).Neg() })
	gradHeaviside = partials(func(o operation) (dx, dy prim.Term) { return o.d.Zeros(), o.d.Mul(o.x.IsZero()) })
	gradCopysign  = partials(func(o operation) (dx, dy prim.Term) { return o.d.Mul(o.out.Mul(o.x).Map("sign")), o.d.Zeros() })

	gradMaximum, gradMinimum = gradExtreme("greater_than"), gradExtreme("less_than")
	gradFmax, gradFmin       = gradSkippingNaN("greater_equal"), gradSkippingNaN("less_equal")
)

var gradElementwisePow = partials(func(o operation) (dx, dy prim.Term) {
	// Where x is 0 neither 0·x⁻¹ nor xʸ·log x may give NaN.
	lowered := o.x.Zip("elementwise_pow", o.y.Nonzero().Plus(-1).Unless(o.y.Is("equal", 0), 1))
	return o.d.Mul(o.y).Mul(lowered), o.d.Mul(o.out).Mul(o.x.Nonzero().Map("log"))
})

var gradAtan2 = partials(func(o operation) (dx, dy prim.Term) {
	scaled := o.d.Div(o.x.Square().Add(o.y.Square()))
	return scaled.Mul(o.y), scaled.Mul(o.x).Neg()
})

// gradExtreme gives each side half at a tie, as Paddle does.
func gradExtreme(wins string) func(*op.Backward) {
	return partials(func(o operation) (dx, dy prim.Term) {
		tie := o.x.Holds("equal", o.y).Times(0.5)
		return o.d.Mul(o.x.Holds(wins, o.y).Add(tie)), o.d.Mul(o.y.Holds(wins, o.x).Add(tie))
	})
}

// gradSkippingNaN gives x all at a tie, as Paddle does.
func gradSkippingNaN(wins string) func(*op.Backward) {
	return partials(func(o operation) (dx, dy prim.Term) {
		first := o.x.Zip(wins, o.y).Zip("logical_or", o.y.Map("isnan")).As(o.d.DType())
		return o.d.Mul(first), o.d.Mul(first.From(1))
	})
}

var gradScale = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.With(ir.Named{"x": r.D("out"), "bias": 0})) })

// gradClip passes the gradient on the bounds too, as Paddle does.
var gradClip = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Mul(r.In("x").Holds("equal", r.Out("out")))) })

var gradAddN = adjoint.Of(func(r adjoint.Rule) {
	r.Give("inputs", slices.Repeat([]prim.Term{r.D("out")}, len(r.Types("inputs")))...)
})

var gradWhere = adjoint.Of(func(r adjoint.Rule) {
	d, condition := r.D("out"), r.In("condition")
	condition = condition.Expand(d) // Paddle's where does not broadcast
	r.GiveBroadcast("x", condition.Apply("where", d, d.Zeros()))
	r.GiveBroadcast("y", condition.Apply("where", d.Zeros(), d))
})

var gradPrelu = adjoint.Of(func(r adjoint.Rule) {
	x, alpha, d := r.In("x"), r.In("alpha"), r.D("out")
	slopes, shared := alpha.ReshapeTo(-1), x.Axes()
	switch channels := x.Rank() - 1; r.Str("mode") {
	case "all":
		slopes = alpha.ReshapeTo()
	case "element":
		slopes, shared = alpha.Reshape(x.Dims(1, x.Rank())), shared[:1]
	default:
		if r.Layout() != op.ChannelsLast {
			channels = 1
		}
		slopes, shared = slopes.Along(channels, x.Rank()), slices.Delete(shared, channels, channels+1)
	}
	passes := x.Above(0)
	r.Give("x", d.Mul(passes.From(1).Mul(slopes).Add(passes)))
	r.Give("alpha", d.Mul(passes.From(1).Mul(x)).Sum(shared, false).Reshape(alpha.Shape()))
})

var gradRrelu = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Mul(r.Out("noise"))) })

// gradMaxout gives all to the first maximum of each group, as Paddle does.
var gradMaxout = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	within := x.Axis(r.Int("axis")) + 1
	groups := x.Reshape(d.Dims(0, within), x.Sizes(r.Int("groups")), d.Dims(within, d.Rank()))
	dx := groups.Zeros().Apply("put_along_axis", groups.Apply("argmax", within, true), d.Unsqueeze(within), within, "add")
	r.Give("x", dx.Reshape(x.Shape()))
})
