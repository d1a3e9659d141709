package nn

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
)

// gradBatchNorm gives the running statistics no gradient, and takes none from them, as in Paddle.
var gradBatchNorm = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x").Wide(), r.D("out").Wide()
	channels := ChannelDim(r.Args, x.Rank())
	others := slices.Delete(x.Axes(), channels, channels+1)
	perChannel := func(name string) prim.Term { return r.In(name).As(x.DType()).Along(channels, x.Rank()) }
	centered, variance := x.Sub(perChannel("mean")), perChannel("variance")
	if !UsesRunningStatistics(r.Args) {
		centered = x.Sub(x.Mean(others, true))
		variance = centered.Square().Mean(others, true)
	}
	gain := variance.Plus(r.Float("epsilon")).Map("rsqrt")
	standard := centered.Mul(gain)
	r.Give("scale", d.Mul(standard).Sum(others, false))
	r.Give("bias", d.Sum(others, false))
	if !UsesRunningStatistics(r.Args) {
		d = d.Sub(d.Mean(others, true)).Sub(standard.Mul(d.Mul(standard).Mean(others, true)))
	}
	if r.Has("scale") {
		gain = gain.Mul(perChannel("scale"))
	}
	r.Give("x", d.Mul(gain))
})

// gradDropout reads the op's own mask, since its decomposition would draw another.
var gradDropout = adjoint.Of(func(r adjoint.Rule) {
	d := r.D("out")
	if r.Bool("is_test") {
		r.Give("x", r.With(ir.Named{"x": d}))
		return
	}
	d = d.Mul(r.Out("mask").As(d.DType()))
	if upscales(r.Args) && r.Float("p") < 1 {
		d = d.Times(1 / (1 - r.Float("p")))
	}
	r.Give("x", d)
})

// gradUnfold cannot use fold, which takes the images' size as an attribute. A filter for each tap picks the patches.
var gradUnfold = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	g, err := inputPatches(in.Args, "kernel_sizes")
	if err != nil {
		in.B.Fail(err)
		return prim.Term{}
	}
	x, taps := in.Wide("x"), g.window.taps()
	filters := in.Build("eye", taps, taps, x.DType()).ReshapeTo(taps, 1, g.window[0].size, g.window[1].size)
	patches := sliding{window: g.window}.convolve("", x.Reshape(in.Sizes(-1, 1), x.Dims(2, 4)), filters, 1, ir.Named{})
	return patches.Reshape(x.Dim(0), in.Sizes(-1), patches.Volume([]int{2, 3}))
}))

var gradFold = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out").Apply("unfold", r.Ints("kernel_sizes"), r.Ints("strides"), r.Ints("paddings"), r.Ints("dilations")))
})
