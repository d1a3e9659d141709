package nn

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const patchAttributes = "int[] kernel_sizes, int[] strides = {1, 1}, int[] paddings = {0, 0, 0, 0}, int[] dilations = {1, 1}"

// unfold lays out the patches of images as columns: [batch, channels·taps, positions].
var unfold = declare.Op{
	Signature: "unfold(Tensor x, " + patchAttributes + ") -> out",
	Legacy:    []declare.Legacy{{Type: "unfold", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error {
		g, err := inputPatches(m.Args, "kernel_sizes")
		m.Set("out", m.DType("x"), g.columnsShape())
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		g, _ := inputPatches(o.Args, "kernel_sizes") // infer-meta has refused bad ones
		x, size := inputDims(o), o.Sizes("kernel_sizes")
		for i, s := range g.window {
			o.Extent(x.size[i].Add(s.overhang(o, x.size[i], size[i])))
		}
		o.Set("out", x.batch, x.channels.Mul(dim.Product(size...)), dim.Product(g.window.dims(o, x.size, size, false)...))
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		g, err := inputPatches(l.Args, "kernel_sizes")
		if err == nil {
			patches := g.patches(g.padded(l))
			strided.Copy(l, strided.Of(l.Out("out").Reshaped(patches.Shape...)), patches)
		}
		return err
	})},
	Gradient: gradUnfold,
}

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

// fold adds up the columns of unfold into images.
var fold = declare.Op{
	Signature: "fold(Tensor x, int[] output_sizes, " + patchAttributes + ") -> out",
	Legacy:    []declare.Legacy{{Type: "fold", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error {
		g, err := foldedPatches(m.Args)
		if err != nil {
			return err
		}
		m.Set("out", m.DType("x"), g.in.shape())
		return infermeta.WantShape(m, "x", g.columnsShape()...)
	},
	Kernels:  []op.Kernel{op.OnHost(tensor.Only(tensor.Float32), runFold[float32]), op.OnHost(tensor.Floats|tensor.Complexes, runFold[complex128])},
	Gradient: gradFold,
}

// patchesOf reads a window whose paddings are in the order top, left, bottom, right.
func patchesOf(in *op.Args, im images, kernel string) (g geometry, err error) {
	size, err := perAxis(in, kernel, 2, 1)
	if err != nil {
		return g, err
	}
	if g.window, err = readWindow(in, im.size, size); err != nil {
		return g, err
	}
	if len(in.Ints("paddings")) == 4 {
		g.window[0].after, g.window[1].before = g.window[1].before, g.window[0].after
	}
	for i, s := range g.window {
		if padded := im.size[i] + s.before + s.after; im.size[i] >= 0 && padded < s.reach() {
			return g, fmt.Errorf("the images have the size %v, too small for a patch of %d along axis %d", im.size, s.reach(), i)
		}
	}
	positions, err := g.window.positions(im.size, false)
	g.in, g.out = im, im.resized(positions)
	return g, err
}

func inputPatches(in *op.Args, kernel string) (geometry, error) {
	im, err := inputImages(in, 2)
	if err != nil {
		return geometry{}, err
	}
	return patchesOf(in, im, kernel)
}

func foldedPatches(in *op.Args) (geometry, error) {
	x := in.Shape("x")
	if len(x) != 3 {
		return geometry{}, fmt.Errorf("x has the shape %v, want rank 3", x)
	}
	size, err := perAxis(in, "output_sizes", 2, 1)
	if err != nil {
		return geometry{}, err
	}
	g, err := patchesOf(in, images{batch: x[0], channels: x[1], size: size}, "kernel_sizes")
	if err == nil && x[1] > 0 {
		g.in.channels /= g.window.taps()
	}
	return g, err
}

func (w window) taps() int {
	taps := 1
	for _, s := range w {
		taps = infermeta.Product(taps, s.size)
	}
	return taps
}

func (g geometry) columnsShape() tensor.Shape {
	return tensor.Shape{g.in.batch, infermeta.Product(g.in.channels, g.window.taps()), g.out.size.Len()}
}

// padded returns x with zeros around its images.
func (g geometry) padded(l *lowering.Call) strided.Window {
	x, high, wide := strided.Of(l.In("x")), g.window[0], g.window[1]
	size := tensor.Shape{high.before + g.in.size[0] + high.after, wide.before + g.in.size[1] + wide.after}
	if size.Admits(g.in.size) {
		return x
	}
	padded := strided.Of(l.Temp(x.DType, g.in.resized(size).shape()))
	strided.Fill(l, padded, tensor.Scalar(0.0))
	strided.Copy(l, padded.Narrow(2, high.before, g.in.size[0]).Narrow(3, wide.before, g.in.size[1]), x)
	return padded
}

// patches sees padded images as [batch, channels, tap row, tap column, row, column].
func (g geometry) patches(padded strided.Window) strided.Window {
	high, wide := g.window[0], g.window[1]
	return padded.Slice(2, 0, high.size, high.dilation).Slice(3, 0, wide.size, wide.dilation).
		Insert(4, g.out.size[0], high.stride*padded.Strides[2]).Insert(5, g.out.size[1], wide.stride)
}

func runFold[T float32 | complex128](c *op.Call) error {
	g, err := foldedPatches(c.Args)
	if err != nil {
		return err
	}
	x, out := op.In[T](c, "x"), op.Out[T](c, "out")
	high, wide, size := g.window[0], g.window[1], g.in.size
	taps, positions := g.window.taps(), g.out.size.Len()
	c.For(g.in.batch*g.in.channels, taps*positions, func(first, end int) {
		for i := first * taps; i < end*taps; i++ {
			plane, tap := i/taps, i%taps
			// The patches from left up to right have this tap inside the image.
			left, right := 0, g.out.size[1]
			for left < right && wide.tap(left, tap%wide.size) < 0 {
				left++
			}
			for left < right && wide.tap(right-1, tap%wide.size) >= size[1] {
				right--
			}
			for row := range g.out.size[0] {
				if h := high.tap(row, tap/wide.size); h >= 0 && h < size[0] && left < right {
					addSpaced(out[(plane*size[0]+h)*size[1]+wide.tap(left, tap%wide.size):], x[i*positions+row*g.out.size[1]:][left:right], wide.stride)
				}
			}
		}
	})
	return nil
}

func addSpaced[T float32 | complex128](sums, x []T, stride int) {
	for i, value := range x {
		sums[i*stride] += value
	}
}

var gradFold = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out").Apply("unfold", r.Ints("kernel_sizes"), r.Ints("strides"), r.Ints("paddings"), r.Ints("dilations")))
})
