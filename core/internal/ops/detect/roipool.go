package detect

import (
	"cmp"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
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
}

// psroiPool is position-sensitive: each bin of each result channel averages a channel of its own.
var psroiPool = declare.Op{
	Signature: "psroi_pool" + regionParams + "int output_channels = 1, float spatial_scale = 1) -> out",
	Legacy:    []declare.Legacy{{Type: "psroi_pool", Names: regionNames}},
	Takes:     declare.Takes{"boxes_num": declare.Int32},
	Portable:  countRegions,
	InferMeta: func(m *op.Meta) error {
		shape, err := inferRegions(m)
		if err = cmp.Or(err, wantPositive(m, "output_channels")); err != nil {
			return err
		}
		shape[1] = m.Int("output_channels")
		m.Set("out", m.DType("x"), shape)
		return infermeta.WantShape(m, "x", infermeta.With(m.Shape("x"), 1, shape[1:].Len())...)
	},
	Kernels: inOwnPrecision(poolByPosition[float32], poolByPosition[float64]),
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
	const minSide = 0.1
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	out := op.Out[T](c, "out")
	r.each(c, func(region, firstBin int) {
		b := boxAt(r.boxes, region).rounded()
		b = r.scaled(box[T]{b.x1, b.y1, b.x2 + 1, b.y2 + 1})
		width, height := b.sides(0)
		rows, columns := spans(b.y1, max(height, minSide), r.rows, 0, r.height), spans(b.x1, max(width, minSide), r.columns, 0, r.width)
		for channel := range r.channels {
			out[firstBin+channel] = average(r.plane(region, channel), r.width, rows[channel/r.columns%r.rows], columns[channel%r.columns])
		}
	})
	return nil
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
