package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The unpooling ops put each value of x back at the pixel where max pooling found it.
var (
	unpool2D = declare.Op{
		Signature: `unpool(Tensor x, Tensor indices, int[] ksize, int[] strides = {1, 1}, int[] padding = {0, 0},
			IntArray output_size = {0, 0}, str data_format = "NCHW") -> out`,
		Legacy:    []declare.Legacy{{Type: "unpool", Names: op.Names{"padding": "paddings"}, Defaults: maxUnpooling}},
		Takes:     declare.Takes{"indices": declare.Int32},
		InferMeta: func(m *op.Meta) error { return inferUnpool(m, 2, "padding") },
		Kernels:   []op.Kernel{op.OnHost(tensor.Reals, runUnpool)},
		Gradient:  gradUnpool,
	}
	unpool3D = declare.Op{
		Signature: `unpool3d(Tensor x, Tensor indices, int[] ksize, int[] strides = {1, 1, 1}, int[] paddings = {0, 0, 0},
			int[] output_size = {0, 0, 0}, str data_format = "NCDHW") -> out`,
		Legacy:    []declare.Legacy{{Type: "unpool3d", Defaults: maxUnpooling}},
		Takes:     declare.Takes{"indices": declare.Int32},
		InferMeta: func(m *op.Meta) error { return inferUnpool(m, 3, "paddings") },
		Kernels:   []op.Kernel{op.OnHost(tensor.Reals, runUnpool)},
		Gradient:  gradUnpool,
	}
)

func inferUnpool(m *op.Meta, axes int, padding string) error {
	x, err := inputImages(m.Args, axes)
	if err != nil {
		return err
	}
	if x.channelsLast {
		return fmt.Errorf("data_format is %s, want channels first", m.Str("data_format"))
	}
	size := infermeta.UnknownShape(axes)
	if m.Known("output_size") {
		if size, err = unpooledSize(m.Args, x.size, padding); err != nil {
			return err
		}
	}
	m.Set("out", m.DType("x"), x.resized(size).shape())
	return infermeta.WantShape(m, "indices", m.Shape("x")...)
}

// unpooledSize returns output_size or, if that is all zeros, the smallest size that pools to input.
func unpooledSize(in *op.Args, input tensor.Shape, padding string) (tensor.Shape, error) {
	if slices.ContainsFunc(in.Ints("output_size"), func(n int) bool { return n != 0 }) {
		return perAxis(in, "output_size", len(input), 1)
	}
	sizes, sizeErr := perAxis(in, "ksize", len(input), 1)
	strides, strideErr := perAxis(in, "strides", len(input), 1)
	pads, padErr := perAxis(in, padding, len(input), 0)
	if err := cmp.Or(sizeErr, strideErr, padErr); err != nil {
		return nil, err
	}
	size := infermeta.UnknownShape(len(input))
	for i, n := range input {
		if n >= 0 {
			size[i] = max((n-1)*strides[i]+sizes[i]-2*pads[i], 0)
		}
	}
	return size, nil
}

func runUnpool(c *op.Call) error {
	x, out := c.Tensor("x"), c.Result("out")
	from, to, size := x.Shape()[2:].Len(), out.Shape()[2:].Len(), x.DType().Size()
	pixels := op.In[int32](c, "indices")
	for _, pixel := range pixels {
		if pixel < 0 || int(pixel) >= to {
			return fmt.Errorf("indices holds %d, want 0 to %d", pixel, to-1)
		}
	}
	c.For(len(pixels)/max(from, 1), from, func(first, end int) {
		for plane := first; plane < end; plane++ {
			kernel.Place(out.Bytes()[plane*to*size:], x.Bytes()[plane*from*size:], pixels[plane*from:][:from], size)
		}
	})
	return nil
}

// maxUnpooling is the only kind of unpooling, which a legacy op must name all the same.
var maxUnpooling = ir.Attrs{"unpooling_type": ir.String("max")}
