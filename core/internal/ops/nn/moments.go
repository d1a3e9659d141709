package nn

import (
	"github.com/pir/pir/core/internal/rules/prim"
)

// moments are the mean and the biased variance of a tensor along some axes, which stay with a size of 1.
type moments struct{ mean, variance, centred prim.Term }

func momentsOf(x prim.Term, axes []int) moments {
	mean := x.Mean(axes, true)
	centred := x.Sub(mean)
	return moments{mean, centred.Square().Mean(axes, true), centred}
}

func inverseStd(in prim.Args, variance prim.Term) prim.Term {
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
