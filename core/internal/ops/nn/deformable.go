package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// deformableConv is a convolution whose taps are moved by offset and weighed by mask, differently at each position.
var deformableConv = declare.Op{
	Signature: `deformable_conv(Tensor x, Tensor offset, Tensor filter, Tensor? mask, int[] strides = {1, 1}, int[] paddings = {0, 0},
		int[] dilations = {1, 1}, int deformable_groups = 1, int groups = 1, int im2col_step = 64) -> out`,
	Legacy: []declare.Legacy{
		{Type: "deformable_conv", Names: op.Names{"x": "Input", "out": "Output"}},
		{Type: "deformable_conv_v1", Names: op.Names{"x": "Input", "mask": "-", "out": "Output"}},
	},
	InferMeta: inferDeformableConv,
	Symbolic: func(o *symbolic.Op) {
		out := Conv2D.Dims(o)
		taps := dim.Product(o.Dims("filter")[2:]...).Times(o.Int("deformable_groups"))
		o.Divide(o.Dims("x")[1], o.Int("deformable_groups"))
		o.Match("offset", symbolic.With(out, 1, taps.Times(2))...)
		o.Match("mask", symbolic.With(out, 1, taps)...)
		o.Set("out", out...)
	},
	Kernels:  []op.Kernel{op.OnHost(tensor.Floats, runDeformableConv)},
	Gradient: gradDeformableConv,
}

func inferDeformableConv(m *op.Meta) error {
	g, err := Conv2D.geometry(m.Args)
	if err != nil {
		return err
	}
	groups := m.Int("deformable_groups")
	if groups < 1 || g.in.channels > 0 && g.in.channels%groups != 0 {
		return fmt.Errorf("deformable_groups is %d, want a divisor of the %d channels of x", groups, g.in.channels)
	}
	m.Set("out", m.DType("x"), g.out.shape())
	mask := infermeta.With(g.out.shape(), 1, infermeta.Product(groups, g.window.taps()))
	return cmp.Or(
		infermeta.WantDType(m, "filter", tensor.Only(m.DType("x"))), infermeta.WantShape(m, "mask", mask...),
		infermeta.WantShape(m, "offset", infermeta.With(mask, 1, infermeta.Product(2, mask[1]))...),
	)
}

// runDeformableConv samples the patches of one image at a time, and multiplies them by the filter.
func runDeformableConv(c *op.Call) error {
	g, err := Conv2D.geometry(c.Args)
	if err != nil || c.Result("out").Len() == 0 {
		return err
	}
	groups, filter := c.Int("groups"), c.Tensor("filter")
	depth := filter.Shape()[1:].Len()
	columns, err := tensor.Zeros(tensor.Float64, groups, depth, g.out.size.Len())
	if err != nil {
		return err
	}
	filter = tensor.Must(filter.Reshape(groups, g.out.channels/groups, depth))
	d := deformation{g, c.Int("deformable_groups"), op.In[float64](c, "x"), op.In[float64](c, "offset"), op.In[float64](c, "mask")}
	out := c.Result("out").Bytes()
	for image, part := range slices.Collect(slices.Chunk(out, len(out)/g.in.batch)) {
		d.sample(c, tensor.Values[float64](columns), image)
		copy(part, c.Eval("matmul", filter, columns.As(filter.DType())).Bytes())
	}
	return nil
}

type deformation struct {
	geometry
	groups           int
	x, offsets, mask []float64
}

// sample fills columns[channels, taps, positions].
func (d deformation) sample(c *op.Call, columns []float64, image int) {
	high, wide := d.window[0], d.window[1]
	taps, positions, pixels, channels := d.window.taps(), d.out.size.Len(), d.in.size.Len(), d.in.channels/d.groups
	c.For(d.groups*taps, channels*positions, func(first, end int) {
		corners := memory.Make[[]corner](positions)
		for row := first; row < end; row++ {
			group, tap, shift := row/taps, row%taps, (image*d.groups*taps+row)*positions
			for p := range corners {
				h := float64(high.tap(p/d.out.size[1], tap/wide.size)) + d.offsets[2*shift+p]
				w := float64(wide.tap(p%d.out.size[1], tap%wide.size)) + d.offsets[2*shift+positions+p]
				corners[p] = surround(corners[p], []float64{h, w}, d.in.size)
				for i := 0; d.mask != nil && i < len(corners[p]); i++ {
					corners[p][i].weight *= d.mask[shift+p]
				}
			}
			for channel := group * channels; channel < (group+1)*channels; channel++ {
				plane, column := d.x[(image*d.in.channels+channel)*pixels:], columns[(channel*taps+tap)*positions:]
				for p, around := range corners {
					column[p] = blend(plane, around)
				}
			}
		}
	})
}
