package signal

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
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
	Kernels:  []op.Kernel{op.OnHost(tensor.Complexes, runFFT(false))},
	Gradient: adjoint.Symmetric,
}

var fftR2C = declare.Op{
	Signature: "fft_r2c" + fftParams + ", bool onesided) -> out",
	Legacy:    []declare.Legacy{{Type: "fft_r2c"}},
	InferMeta: func(m *op.Meta) error {
		return inferFFT(m, infermeta.ComplexOf(m.DType("x")), func(size int) int { return frequencies(m, size) })
	},
	Kernels:  []op.Kernel{op.OnHost(tensor.Floats, runFFT(false))},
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
	Kernels:  []op.Kernel{op.OnHost(tensor.Complexes, runFFT(true))},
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

// runFFT returns the kernel, which transforms one axis at a time. If x holds half of a real signal's spectrum,
// the halved axis goes last, when its other half can be mirrored; otherwise first, since it may shrink.
func runFFT(halved bool) func(*op.Call) error {
	return func(c *op.Call) error {
		shape, target := c.Shape("x"), c.ResultType("out").Shape
		axes, err := infermeta.Axes(c.Ints("axes"), len(shape))
		if err != nil || target.Len() == 0 {
			return err
		}
		last := axes[len(axes)-1]
		if !halved {
			slices.Reverse(axes)
		}
		values := op.In[complex128](c, "x")
		for _, axis := range axes {
			pass := axisPass{from: shape[axis], to: target[axis], inner: shape[axis+1:].Len(), mirror: halved && axis == last}
			values, shape = pass.run(c, values), infermeta.With(shape, axis, target[axis])
		}
		c.Set("out", tensor.Must(tensor.New(values, target...)))
		return nil
	}
}

// axisPass transforms the lines along one axis, whose elements lie inner apart.
type axisPass struct {
	from, to, inner int
	mirror          bool
}

func (p axisPass) run(c *op.Call, x []complex128) []complex128 {
	length, lines := p.from, len(x)/p.from
	if p.mirror {
		length = p.to
	}
	f, out := newFourier(length), memory.Make[complex128](lines*p.to)
	forward, scale := c.Bool("forward"), complex(scaleOf(c, length), 0)
	checkpoint := func() {}
	if length > 1<<14 { // shorter lines wait for the checkpoints between them
		checkpoint = c.Checkpoint
	}
	c.For(lines, length, func(start, end int) {
		line, scratch := memory.Make[complex128](length), f.newScratch()
		for i := start; i < end; i++ {
			outer, inner := i/p.inner, i%p.inner
			p.load(line, x[outer*p.from*p.inner+inner:])
			f.transform(line, scratch, checkpoint)
			if !forward { // the backward transform has the same values at the opposite frequencies
				slices.Reverse(line[1:])
			}
			for k, value := range line[:p.to] {
				out[(outer*p.to+k)*p.inner+inner] = value * scale
			}
		}
	})
	return out
}

func (p axisPass) load(line, x []complex128) {
	if !p.mirror {
		for k := range line {
			line[k] = x[k*p.inner]
		}
		return
	}
	clear(line)
	for k := range min(p.from, len(line)/2+1) {
		line[(len(line)-k)%len(line)], line[k] = cmplx.Conj(x[k*p.inner]), x[k*p.inner]
	}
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
