package detect

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// roiAlignGrad is the transpose of roi_align. Unlike Paddle's other *_grad ops it has a kernel, since no primitives
// take a number of samples that depends on each box.
var roiAlignGrad = declare.Op{
	Signature: `roi_align_grad(Tensor x, Tensor boxes, Tensor? boxes_num, Tensor out_grad, int pooled_height = 1,
		int pooled_width = 1, ` + alignAttrs + ") -> x_grad",
	InferMeta: func(m *op.Meta) error {
		bins, err := inferRegions(m)
		m.SetLike("x_grad", "x")
		return cmp.Or(err, infermeta.WantShape(m, "out_grad", bins...))
	},
	Kernels: inOwnPrecision(spreadRegions[float32], spreadRegions[float64]),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		r.Give("out_grad", r.D("x_grad").Apply("roi_align", alignArgs(r)))
	}),
}

// gradROIAlign gives the boxes no gradient, as in Paddle. Unlike Paddle's, it is also right for
// aligned boxes smaller than a pixel, which Paddle widens only on the way back.
var gradROIAlign = adjoint.Of(func(r adjoint.Rule) {
	args := alignArgs(r)
	args["out_grad"] = r.D("out")
	r.Give("x", r.In("x").Apply("roi_align_grad", args))
})

// alignArgs returns the arguments that say which pixels each bin takes.
func alignArgs(r adjoint.Rule) ir.Named {
	args := ir.Named{}
	for _, p := range r.Schema.Params {
		if p.Name != "x" && p.Name != "out_grad" {
			args[p.Name] = r.Arg(p.Name)
		}
	}
	return args
}

// spreadRegions takes the regions in turn, since they may overlap.
func spreadRegions[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	down, across, err := r.samplings(c)
	if err != nil {
		return err
	}
	gradients, bins := op.In[T](c, "out_grad"), r.rows*r.columns
	r.x = op.Out[T](c, "x_grad")
	for region := range r.imageOf {
		rows, columns := down[region].taps(r.height), across[region].taps(r.width)
		samples := T(down[region].samples) * T(across[region].samples)
		c.For(r.channels, binCost*bins, func(first, end int) {
			for channel := first; channel < end; channel++ {
				for bin, gradient := range gradients[(region*r.channels+channel)*bins:][:bins] {
					spread(r.plane(region, channel), r.width, rows[bin/r.columns], columns[bin%r.columns], gradient/samples)
				}
			}
		})
	}
	return nil
}

// spread is the transpose of [weigh].
func spread[T float](plane []T, width int, rows, columns []tap[T], value T) {
	for _, row := range rows {
		for _, column := range columns {
			plane[row.pixel*width+column.pixel] += row.weight * column.weight * value
		}
	}
}
