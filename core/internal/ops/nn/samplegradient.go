package nn

import (
	"github.com/pir/pir/core/internal/adjoint"
	"github.com/pir/pir/core/internal/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// gradGridSample blends the pixels around each point, as the kernel does.
var gradGridSample = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, grid := in.Wide("x"), in.Wide("grid")
	axes, corners := x.Rank()-2, 1
	if in.Str("mode") != "nearest" {
		corners <<= axes
	}
	planes, points := x.Apply("flatten", 2, -1), grid.Apply("flatten", 1, axes).Swap(1, 2)
	sum := x.Number(0)
	for sides := range corners {
		pixel, weight := x.Sizes(0), x.Number(1)
		for axis := range axes {
			size := x.Dim(2 + axis)
			last := size.As(x.DType()).Plus(-1)
			at := composeLocation(in, points.Slice(1, x.Sizes(axes-1-axis), x.Sizes(axes-axis)), last)
			whole, share := at.Map("floor"), at.Sub(at.Map("floor"))
			if sides>>axis&1 == 0 {
				share = share.From(1)
			} else {
				whole = whole.Plus(1)
			}
			inside := whole.Zip("fmax", x.Number(0)).Zip("fmin", last)
			pixel, weight = pixel.Mul(size).Add(inside.As(tensor.Int64)), weight.Mul(share).Mul(inside.Holds("equal", whole))
		}
		pixel = pixel.Apply("expand", prim.Concat(0, x.Dims(0, 2), points.Dim(2)))
		sum = sum.Add(planes.Apply("take_along_axis", pixel, 2).Mul(weight))
	}
	return sum.Reshape(x.Dims(0, 2), grid.Dims(1, axes+1))
}))

// composeLocation is [gridSampler.locate] along an axis whose pixels run from 0 to last.
func composeLocation(in prim.Args, coordinate, last prim.Term) prim.Term {
	margin := 0.5
	if in.Bool("align_corners") {
		margin = 0
	}
	length := last.Plus(2 * margin)
	at := coordinate.Plus(1).Mul(length).Times(0.5)
	if in.Str("padding_mode") == "reflection" {
		period := length.Nonzero().Times(2)
		at = at.Sub(at.Div(period).Map("round").Mul(period)).Map("abs")
	}
	if at = at.Plus(-margin); in.Str("padding_mode") != "zeros" {
		at = last.Sub(last.Sub(at.Map("relu")).Map("relu")) // with no slope on the border, as in Paddle
	}
	if in.Str("mode") == "nearest" {
		return at.Map("round")
	}
	return at
}

var gradAffineGrid = adjoint.Of(func(r adjoint.Rule) {
	theta, d := r.In("input"), r.D("output").Apply("flatten", 1, -2)
	axes := r.Out("output").Rank() - 2
	plain := r.With(ir.Named{"input": r.Build("eye", axes, axes+1, theta.DType()).Expand(theta)}).Apply("flatten", 1, -2)
	r.Give("input", prim.Concat(2, d.Apply("matmul", plain, true), d.Sum([]int{1}, true).Swap(1, 2)))
})

var gradLRN = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, channels, n := in.Wide("x"), 1, in.Int("n")
	if in.Layout() == op.ChannelsLast {
		channels = 3
	}
	squares := x.Square().Swap(channels, 3)
	sums := squares.Apply("pool2d", []int{1, n}, ir.Named{"paddings": []int{0, n / 2}, "exclusive": false, "pooling_type": "avg"})
	return x.Mul(sums.Swap(channels, 3).Times(float64(n)*in.Float("alpha")).Plus(in.Float("k")).Map("pow", -in.Float("beta")))
}))

var gradUnpool = adjoint.Of(func(r adjoint.Rule) {
	picked := r.D("out").Apply("flatten", 2, -1).Apply("take_along_axis", r.In("indices").Apply("flatten", 2, -1), 2)
	r.Give("x", picked.Reshape(r.In("x").Shape()))
})
