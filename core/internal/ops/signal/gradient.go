package signal

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// The matrix of a Fourier transform is symmetric, so each gradient is a transform in the same direction.

var gradR2C = adjoint.Of(func(r adjoint.Rule) {
	x, axes := r.In("x"), r.Ints("axes")
	spectrum := resized(r.D("out"), x, x.Axis(axes[len(axes)-1]))
	r.Give("x", spectrum.Apply("fft_c2c", axes, r.Str("normalization"), r.Bool("forward")).Map("real"))
})

// gradC2R counts twice each frequency that stands for its mirror image too: all but 0 and the middle one.
var gradC2R = adjoint.Of(func(r adjoint.Rule) {
	x, d, axes := r.In("x"), r.D("out"), r.Ints("axes")
	last := x.Axis(axes[len(axes)-1])
	half := d.Apply("fft_r2c", axes, r.Str("normalization"), r.Bool("forward"), true)
	frequencies := r.Build("arange", 0, half.Dim(last), 1, tensor.Int64)
	alone := frequencies.Times(2).Zip("remainder", d.Dim(last)).IsZero()
	r.Give("x", resized(half.Mul(alone.From(2).As(x.DType()).Along(last, x.Rank())), x, last))
})

// resized cuts x, or lengthens it with zeros, to the size that like has along an axis.
func resized(x, like prim.Term, axis int) prim.Term {
	return prim.Concat(axis, x, like.Zeros().As(x.DType())).Slice(axis, x.Sizes(0), like.Dim(axis))
}

var gradOverlapAdd = adjoint.Of(func(r adjoint.Rule) {
	x, axis := r.In("x"), r.Int("axis")
	length := x.Value.Type.Shape[1]
	if axis != 0 {
		length = x.Value.Type.Shape[x.Rank()-2]
	}
	if length < 0 {
		r.Refuse("for frames of unknown length")
	}
	r.Give("x", r.D("out").Apply("frame", length, r.Int("hop_length"), axis).Reshape(x.Shape()))
})
