package signal

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const fftParams = "(Tensor x, int64[] axes, str normalization, bool forward"

var fftC2C = declare.Op{
	Signature: "fft_c2c" + fftParams + ") -> out",
	Legacy:    []declare.Legacy{{Type: "fft_c2c"}},
	InferMeta: func(m *op.Meta) error {
		return inferFFT(m, m.DType("x"), func(size int) int { return size })
	},
	Kernels:  transforming(tensor.Complexes, tensor.Complex128),
	Gradient: adjoint.Symmetric,
}

var fftR2C = declare.Op{
	Signature: "fft_r2c" + fftParams + ", bool onesided) -> out",
	Legacy:    []declare.Legacy{{Type: "fft_r2c"}},
	InferMeta: func(m *op.Meta) error {
		return inferFFT(m, infermeta.ComplexOf(m.DType("x")), func(size int) int { return frequencies(m, size) })
	},
	Kernels:  transforming(tensor.Floats, tensor.Float64),
	Gradient: gradR2C,
}

// The matrix of a Fourier transform is symmetric, so each gradient is a transform in the same direction.

var gradR2C = adjoint.Of(func(r adjoint.Rule) {
	x, axes := r.In("x"), r.Ints("axes")
	spectrum := resized(r.D("out"), x, x.Axis(axes[len(axes)-1]))
	r.Give("x", spectrum.Apply("fft_c2c", axes, r.Str("normalization"), r.Bool("forward")).Map("real"))
})

var fftC2R = declare.Op{
	Signature: "fft_c2r" + fftParams + ", int64 last_dim_size = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "fft_c2r"}},
	InferMeta: func(m *op.Meta) error {
		given := m.Int("last_dim_size")
		return cmp.Or(
			infermeta.WantSizes("last_dim_size", given),
			inferFFT(m, infermeta.RealOf(m.DType("x")), func(size int) int { return cmp.Or(given, 2*(size-1)) }))
	},
	Kernels:  transforming(tensor.Complexes, tensor.Complex128),
	Gradient: gradC2R,
}

// The values of the attribute normalization: the direction that is divided by the length, or both by its root.
const (
	scaleForward  = "forward"
	scaleBackward = "backward"
	scaleBoth     = "ortho"
)

// frequencies returns the length of a real signal's spectrum.
func frequencies(m *op.Meta, samples int) int {
	if m.Bool("onesided") && samples > 0 {
		return samples/2 + 1
	}
	return samples
}

// inferFFT takes the function that gives the result's size along the last of the axes.
func inferFFT(m *op.Meta, dtype tensor.DType, resize func(int) int) error {
	if given, want := m.Str("normalization"), []string{scaleForward, scaleBackward, scaleBoth}; !slices.Contains(want, given) {
		return fmt.Errorf("normalization is %q, want one of %q", given, want)
	}
	x := m.Shape("x")
	axes, err := infermeta.Axes(m.Ints("axes"), len(x))
	if err != nil {
		return err
	}
	if len(x) == 0 || len(axes) == 0 || !infermeta.Distinct(axes) {
		return fmt.Errorf("axes is %v, want one or more distinct axes of the shape %v", m.Ints("axes"), x)
	}
	last := axes[len(axes)-1]
	out := infermeta.With(x, last, resize(x[last]))
	if slices.ContainsFunc(axes, func(axis int) bool { return x[axis] == 0 || out[axis] == 0 }) {
		return fmt.Errorf("x has the shape %v, which leaves no points to transform along the axes %v", x, axes)
	}
	m.Set("out", dtype, out)
	return nil
}

func transforming(dtypes tensor.DTypes, widest tensor.DType) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.Only(widest), runFFT[float64]), op.OnHost(dtypes, runFFT[float32])}
}

// runFFT transforms one axis at a time. If x holds half of a real signal's spectrum, the halved axis goes last,
// when its other half can be mirrored; otherwise first, since it may shrink.
func runFFT[T kernel.Float](c *op.Call) error {
	x, out := c.Tensor("x"), c.Result("out")
	axes, err := infermeta.Axes(c.Ints("axes"), len(x.Shape()))
	if err != nil || out.Len() == 0 {
		return err
	}
	halved, complexes := !tensor.Complexes.Has(out.DType()), infermeta.ComplexOf(tensor.DTypeOf[T]())
	if !halved {
		slices.Reverse(axes)
	}
	for i, axis := range axes {
		next, last := out, i == len(axes)-1
		if !last || out.DType() != precisionOf[T](out) {
			if next, err = tensor.Zeros(complexes, infermeta.With(x.Shape(), axis, out.Shape()[axis])...); err != nil {
				return err
			}
		}
		transformAxis(c, linesOf[T](next, axis), linesOf[T](x, axis), halved && last)
		x = next
	}
	if x == out {
		return nil
	}
	return out.CopyFrom(x)
}

// precisionOf returns the dtype in which a tensor's numbers, or their parts, are T.
func precisionOf[T kernel.Float](t *tensor.Tensor) tensor.DType {
	if tensor.Complexes.Has(t.DType()) {
		return infermeta.ComplexOf(tensor.DTypeOf[T]())
	}
	return tensor.DTypeOf[T]()
}

func linesOf[T kernel.Float](t *tensor.Tensor, axis int) lines[T] {
	values := kernel.Elements[T](t.As(precisionOf[T](t)).Bytes())
	return lines[T]{values, t.Shape()[axis], t.Shape()[axis+1:].Len(), len(values) / t.Len()}
}

func scaleOf(c *op.Call, length int) float64 {
	switch normalization := c.Str("normalization"); {
	case normalization == scaleBoth:
		return 1 / math.Sqrt(float64(length))
	case (normalization == scaleForward) == c.Bool("forward"):
		return 1 / float64(length)
	}
	return 1
}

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
