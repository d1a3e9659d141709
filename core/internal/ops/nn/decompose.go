package nn

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// moments are the mean and the biased variance of a tensor along some axes, which stay with a size of 1.
type moments struct{ mean, variance, centred prim.Term }

func momentsOf(x prim.Term, axes []int) moments {
	mean := x.Mean(axes, true)
	centred := x.Sub(mean)
	return moments{mean, centred.Square().Mean(axes, true), centred}
}

func gainFor(in prim.Args, variance prim.Term) prim.Term {
	return variance.Plus(in.Float("epsilon")).Map("rsqrt")
}

// scaleAndShift applies two optional operands to y, once lay has shaped them for broadcasting.
func scaleAndShift(in prim.Args, y prim.Term, scale, shift string, lay func(prim.Term) prim.Term) prim.Term {
	if in.Has(scale) {
		y = y.Mul(lay(in.In(scale).As(y.DType())))
	}
	if in.Has(shift) {
		y = y.Add(lay(in.In(shift).As(y.DType())))
	}
	return y
}

// channelsOf returns the axis of x's channels, and the function that lays a vector along it.
func channelsOf(in prim.Args) (int, func(prim.Term) prim.Term) {
	rank := in.Type("x").Rank()
	axis := ChannelDim(in.Args, rank)
	return axis, func(v prim.Term) prim.Term { return v.Along(axis, rank) }
}

var decomposeAffineChannel = prim.One(func(in prim.Args) prim.Term {
	_, lay := channelsOf(in)
	return scaleAndShift(in, in.Wide("x"), "scale", "bias", lay)
})

var decomposeBatchNorm = prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	axis, lay := channelsOf(in)
	mean, variance := in.In("mean").As(x.DType()), in.In("variance").As(x.DType())
	zeros, reserve := mean.Filled(x.Number(0)), in.Build("full", []int{0}, 0, tensor.Uint8)
	if UsesRunningStatistics(in.Args) {
		y := x.Sub(lay(mean)).Mul(lay(gainFor(in, variance)))
		return []prim.Term{scaleAndShift(in, y, "scale", "bias", lay), in.In("mean"), in.In("variance"), zeros, zeros, reserve}
	}
	others := slices.Delete(prim.Span(0, x.Rank()), axis, axis+1)
	batch, momentum := momentsOf(x, others), in.Float("momentum")
	gain := gainFor(in, batch.variance)
	updated := func(average, sample prim.Term) prim.Term {
		return average.Times(momentum).Add(sample.ReshapeTo(-1).Times(1 - momentum))
	}
	results := []prim.Term{
		scaleAndShift(in, batch.centred.Mul(gain), "scale", "bias", lay),
		updated(mean, batch.mean), updated(variance, batch.variance), batch.mean.ReshapeTo(-1), gain.ReshapeTo(-1), reserve,
	}
	if !slices.ContainsFunc(others, func(other int) bool { return in.Shape("x")[other] > 1 }) {
		single := x.Count(others).Is("equal", 1) // Paddle passes a batch of one value through
		for i, passed := range []prim.Term{x, mean, variance, zeros, zeros} {
			results[i] = single.Choose(passed, results[i])
		}
	}
	return results
})

var decomposeGroupNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, groups := in.Wide("x"), in.Sizes(in.Int("groups"))
	axis := ChannelDim(in.Args, x.Rank())
	y, m := composeGroups(in, x, groups, x.Dim(axis).Zip("floor_divide", groups))
	return []prim.Term{y, m.mean.View(0, axis), m.variance.View(0, axis)}
})

var decomposeInstanceNorm = prim.Many(func(in prim.Args) []prim.Term {
	x := in.Wide("x")
	y, m := composeGroups(in, x, x.Dim(1), in.Sizes(1))
	return []prim.Term{y, m.mean.ReshapeTo(-1), gainFor(in, m.variance).ReshapeTo(-1)}
})

// composeGroups normalises each image's groups of channels, given their number and size.
func composeGroups(in prim.Args, x, groups, size prim.Term) (prim.Term, moments) {
	axis, lay := channelsOf(in)
	grouped := x.Reshape(x.Dims(0, axis), groups, size, x.Dims(axis+1, x.Rank()))
	m := momentsOf(grouped, append(prim.Span(1, axis), prim.Span(axis+1, grouped.Rank())...))
	y := m.centred.Mul(gainFor(in, m.variance)).Reshape(x.Shape())
	return scaleAndShift(in, y, "scale", "bias", lay), m
}

// asRow returns the function that gives a vector the shape of the rows of x.
func asRow(x prim.Term, axis int) func(prim.Term) prim.Term {
	return func(v prim.Term) prim.Term {
		if v.Rank() == 1 && axis == x.Rank()-1 {
			return v
		}
		return v.Reshape(x.Dims(axis, x.Rank()))
	}
}

var decomposeLayerNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, axis := in.Wide("x"), normAxis(in.Args)
	m, rows := momentsOf(x, prim.Span(axis, x.Rank())), prim.Span(0, axis)
	y := scaleAndShift(in, m.centred.Mul(gainFor(in, m.variance)), "scale", "bias", asRow(x, axis))
	return []prim.Term{y, m.mean.View(rows...), m.variance.View(rows...)}
})

var decomposeRMSNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, axis := in.Wide("x"), normAxis(in.Args)
	lay := asRow(x, axis)
	var sum prim.Term
	if in.Has("residual") { // without one, Paddle ignores bias
		x = x.Add(in.In("residual").As(x.DType()))
		if in.Has("bias") {
			x = x.Add(lay(in.In("bias").As(x.DType())))
		}
		sum = x
	}
	gain := gainFor(in, x.Square().Mean(prim.Span(axis, x.Rank()), true))
	return []prim.Term{scaleAndShift(in, x.Mul(gain), "norm_weight", "norm_bias", lay), sum, gain.View(prim.Span(0, axis)...)}
})

// decomposeDropout draws the numbers that the kernel draws, so a seed gives the same mask.
var decomposeDropout = prim.Many(func(in prim.Args) []prim.Term {
	x := in.In("x")
	if in.Bool("is_test") {
		if !upscales(in.Args) {
			x = x.Wide().Times(1 - in.Float("p"))
		}
		return []prim.Term{x, x.Filled(in.Build("full", []int{}, 1, tensor.Uint8))}
	}
	p := in.Float("p")
	if !(p >= 0 && p <= 1) {
		return nil // the kernel reports it
	}
	kept := x.Shape().Apply("uniform", tensor.Float32, 0, 1, dropoutSeed(in.Args)).Is("greater_equal", p)
	if upscales(in.Args) && p < 1 {
		x = x.Wide().Times(1 / (1 - p))
	}
	return []prim.Term{kept.Choose(x, x.Number(0)), kept}
})
