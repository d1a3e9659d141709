package detect

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var roiPool = declare.Op{
	Signature: "roi_pool" + regionParams + "float spatial_scale = 1) -> out, intermediate argmax",
	Legacy:    []declare.Legacy{{Type: "roi_pool", Names: regionNames}},
	Takes:     declare.Takes{"boxes_num": declare.Int32},
	Portable:  countRegions,
	InferMeta: func(m *op.Meta) error {
		shape, err := inferRegions(m)
		m.Set("out", m.DType("x"), shape)
		m.Set("argmax", tensor.Int64, shape)
		return err
	},
	Kernels: inOwnPrecision(poolRegions[float32], poolRegions[float64]),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		args := alignArgs(r)
		args["argmax"], args["out_grad"] = r.Out("argmax"), r.D("out")
		r.Give("x", r.In("x").Apply("roi_pool_grad", args))
	}),
}

// psroiPool is position-sensitive: each bin of each result channel averages a channel of its own.
var psroiPool = declare.Op{
	Signature: "psroi_pool" + regionParams + "int output_channels = 1, float spatial_scale = 1) -> out",
	Legacy:    []declare.Legacy{{Type: "psroi_pool", Names: regionNames}},
	Takes:     declare.Takes{"boxes_num": declare.Int32},
	Portable:  countRegions,
	InferMeta: func(m *op.Meta) error {
		shape, err := inferPositions(m)
		m.Set("out", m.DType("x"), shape)
		return err
	},
	Kernels: inOwnPrecision(poolByPosition[float32], poolByPosition[float64]),
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		args := alignArgs(r)
		args["out_grad"] = r.D("out")
		r.Give("x", r.In("x").Apply("psroi_pool_grad", args))
	}),
}

// inferPositions is [inferRegions] for bins that each have a channel of x.
func inferPositions(m *op.Meta) (tensor.Shape, error) {
	shape, err := inferRegions(m)
	if err = cmp.Or(err, wantPositive(m, "output_channels")); err != nil {
		return nil, err
	}
	shape[1] = m.Int("output_channels")
	return shape, infermeta.WantShape(m, "x", infermeta.With(m.Shape("x"), 1, shape[1:].Len())...)
}

// span is a range of rows or columns of pixels.
type span struct{ start, end int }

// spans divides a length into bins and widens each to whole pixels, which it then moves by shift and clips to size.
func spans[T float](start, length T, bins int, shift T, size int) []span {
	all, step := memory.Make[span](bins), length/T(bins)
	for bin := range all {
		all[bin].start = clampToInt(math.Floor(float64(T(T(bin)*step)+start))+float64(shift), 0, size)
		all[bin].end = clampToInt(math.Ceil(float64(T(T(bin+1)*step)+start))+float64(shift), 0, size)
	}
	return all
}

func (b box[T]) rounded() box[T] { return box[T]{round(b.x1), round(b.y1), round(b.x2), round(b.y2)} }

func poolRegions[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	out, argmax := op.Out[T](c, "out"), op.Out[int64](c, "argmax")
	r.each(c, func(region, bin int) {
		b := r.scaled(boxAt(r.boxes, region)).rounded()
		width, height := b.sides(1)
		rows, columns := spans(0, max(height, 1), r.rows, b.y1, r.height), spans(0, max(width, 1), r.columns, b.x1, r.width)
		for channel := range r.channels {
			plane := r.plane(region, channel)
			for _, row := range rows {
				for _, column := range columns {
					out[bin], argmax[bin] = greatest(plane, r.width, row, column)
					bin++
				}
			}
		}
	})
	return nil
}

// greatest returns the first greatest pixel of a bin and its position, or 0 and -1 if the bin is empty.
func greatest[T float](plane []T, width int, rows, columns span) (value T, position int64) {
	if rows.end <= rows.start || columns.end <= columns.start {
		return 0, -1
	}
	value, position = -math.MaxFloat32, -1
	for row := rows.start; row < rows.end; row++ {
		for i := row*width + columns.start; i < row*width+columns.end; i++ {
			if plane[i] > value {
				value, position = plane[i], int64(i)
			}
		}
	}
	return value, position
}

func poolByPosition[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	out := op.Out[T](c, "out")
	r.each(c, func(region, firstBin int) {
		r.eachPosition(region, func(channel int, rows, columns span) {
			out[firstBin+channel] = average(r.plane(region, channel), r.width, rows, columns)
		})
	})
	return nil
}

// eachPosition calls visit with the bin of a region that each channel of x serves.
func (r *regions[T]) eachPosition(region int, visit func(channel int, rows, columns span)) {
	const minSide = 0.1
	b := boxAt(r.boxes, region).rounded()
	b = r.scaled(box[T]{b.x1, b.y1, b.x2 + 1, b.y2 + 1})
	width, height := b.sides(0)
	rows, columns := spans(b.y1, max(height, minSide), r.rows, 0, r.height), spans(b.x1, max(width, minSide), r.columns, 0, r.width)
	for channel := range r.channels {
		visit(channel, rows[channel/r.columns%r.rows], columns[channel%r.columns])
	}
}

// average is 0 for an empty bin.
func average[T float](plane []T, width int, rows, columns span) T {
	var sum T
	count := 0
	for row := rows.start; row < rows.end; row++ {
		for i := row*width + columns.start; i < row*width+columns.end; i++ {
			sum += plane[i]
			count++
		}
	}
	return sum / T(max(count, 1))
}

// roiPoolGrad and psroiPoolGrad are the transposes. As with roi_align, the boxes get no gradient.
var roiPoolGrad = declare.Op{
	Signature: `roi_pool_grad(Tensor x, Tensor boxes, Tensor? boxes_num, Tensor argmax, Tensor out_grad, int pooled_height = 1,
		int pooled_width = 1, float spatial_scale = 1) -> x_grad`,
	InferMeta: func(m *op.Meta) error {
		bins, err := inferRegions(m)
		m.SetLike("x_grad", "x")
		return cmp.Or(err, infermeta.WantShape(m, "out_grad", bins...), infermeta.WantShape(m, "argmax", bins...))
	},
	Kernels: inOwnPrecision(unpoolRegions[float32], unpoolRegions[float64]),
}

var psroiPoolGrad = declare.Op{
	Signature: `psroi_pool_grad(Tensor x, Tensor boxes, Tensor? boxes_num, Tensor out_grad, int pooled_height = 1,
		int pooled_width = 1, int output_channels = 1, float spatial_scale = 1) -> x_grad`,
	InferMeta: func(m *op.Meta) error {
		bins, err := inferPositions(m)
		m.SetLike("x_grad", "x")
		return cmp.Or(err, infermeta.WantShape(m, "out_grad", bins...))
	},
	Kernels: inOwnPrecision(spreadByPosition[float32], spreadByPosition[float64]),
}

func unpoolRegions[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	r.x = op.Out[T](c, "x_grad")
	gradients, bins := op.In[T](c, "out_grad"), r.rows*r.columns
	for bin, position := range op.In[int64](c, "argmax") {
		plane := r.plane(bin/bins/r.channels, bin/bins%r.channels)
		if position >= int64(len(plane)) {
			return fmt.Errorf("argmax holds %d, want one of the %d pixels of an image", position, len(plane))
		}
		if position >= 0 {
			plane[position] += gradients[bin]
		}
	}
	return nil
}

func spreadByPosition[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	r.x = op.Out[T](c, "x_grad")
	gradients := op.In[T](c, "out_grad")
	for region := range r.imageOf {
		c.Checkpoint()
		r.eachPosition(region, func(channel int, rows, columns span) {
			share := gradients[region*r.channels+channel] / T((rows.end-rows.start)*(columns.end-columns.start))
			for row := rows.start; row < rows.end; row++ {
				for column := columns.start; column < columns.end; column++ {
					r.plane(region, channel)[row*r.width+column] += share
				}
			}
		})
	}
	return nil
}
