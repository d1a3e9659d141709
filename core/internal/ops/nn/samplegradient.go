package nn

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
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

// composeLocation is the formula of [lowerGridSample] along an axis whose pixels run from 0 to last.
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

// gradDeformableConv reads the patches with grid_sample, for which each deformable group is an image of its own.
var gradDeformableConv = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	g, err := Conv2D.geometry(in.Args)
	if err != nil {
		in.B.Fail(err)
		return prim.Term{}
	}
	x, filter, offset := in.Wide("x"), in.Wide("filter"), in.Wide("offset")
	images, taps, positions := x.Dim(0).Times(in.Float("deformable_groups")), filter.Dims(2, 4), offset.Dims(2, 4)
	shifts := offset.Reshape(images, taps, in.Sizes(2), positions).Apply("unbind", 3).Items()
	// steps counts along one axis of a shift, which is [image, tap row, tap column, row, column].
	steps := func(shift prim.Term, axis, step int) prim.Term {
		return in.Sizes(0).Apply("arange", shift.Dim(axis), in.Sizes(1), x.DType()).Times(float64(step)).Along(axis, shift.Rank())
	}
	coordinates := make([]prim.Term, 2)
	for i, shift := range shifts {
		w := g.window[i]
		pixel := shift.Add(steps(shift, 1+i, w.dilation)).Add(steps(shift, 3+i, w.stride)).Plus(float64(-w.before))
		coordinates[1-i] = pixel.Times(2).Plus(1).Div(x.Count([]int{2 + i})).Plus(-1).Reshape(images, in.Sizes(1, -1, 1))
	}
	planes := x.Reshape(images, in.Sizes(-1), x.Dims(2, 4))
	patches := planes.Apply("grid_sample", prim.Concat(3, coordinates...), "bilinear", "zeros", false)
	if in.Has("mask") {
		patches = patches.Mul(in.Wide("mask").Reshape(images, in.Sizes(1, 1, -1)))
	}
	groups, depth := in.Sizes(in.Int("groups"), -1), filter.Volume([]int{1, 2, 3})
	columns := patches.Reshape(x.Dim(0), groups, offset.Volume([]int{2, 3}))
	return filter.Reshape(groups, depth).Apply("matmul", columns).Reshape(x.Dim(0), filter.Dim(0), positions)
}))

var gradAffineGrid = adjoint.Of(func(r adjoint.Rule) {
	theta, d := r.In("input"), r.D("output").Apply("flatten", 1, -2)
	axes := r.Out("output").Rank() - 2
	plain := r.With(ir.Named{"input": r.Build("eye", axes, axes+1, theta.DType()).Expand(theta)}).Apply("flatten", 1, -2)
	r.Give("input", prim.Concat(2, d.Apply("matmul", plain, true), d.Sum([]int{1}, true).Swap(1, 2)))
})

var gradLRN = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, channels, n := in.Wide("x"), ChannelDim(in.Args, 4), in.Int("n")
	squares := x.Square().Swap(channels, 3)
	sums := squares.Apply("pool2d", []int{1, n}, ir.Named{"paddings": []int{0, n / 2}, "exclusive": false, "pooling_type": "avg"})
	return x.Mul(sums.Swap(channels, 3).Times(float64(n)*in.Float("alpha")).Plus(in.Float("k")).Map("pow", -in.Float("beta")))
}))

var gradUnpool = adjoint.Of(func(r adjoint.Rule) {
	picked := r.D("out").Apply("flatten", 2, -1).Apply("take_along_axis", r.In("indices").Apply("flatten", 2, -1), 2)
	r.Give("x", picked.Reshape(r.In("x").Shape()))
})
