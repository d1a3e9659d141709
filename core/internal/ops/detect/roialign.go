package detect

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const alignAttrs = "float spatial_scale = 1, int sampling_ratio = -1, bool aligned = false"

var roiAlign = declare.Op{
	Signature: "roi_align" + regionParams + alignAttrs + ") -> out",
	Legacy:    []declare.Legacy{{Type: "roi_align", Names: regionNames}},
	Takes:     declare.Takes{"boxes_num": declare.Int32},
	Portable:  countRegions,
	InferMeta: func(m *op.Meta) error {
		shape, err := inferRegions(m)
		m.Set("out", m.DType("x"), shape)
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		x := o.Dims("x")
		o.Match("boxes_num", x[0])
		o.Set("out", o.Match("boxes", dim.Expr{}, dim.Of(4))[0], x[1], dim.Of(o.Int("pooled_height")), dim.Of(o.Int("pooled_width")))
	},
	Kernels:  inOwnPrecision(alignRegions[float32], alignRegions[float64]),
	Gradient: gradROIAlign,
}

// maxSamples bounds the samples along one side of a bin.
const maxSamples = 1 << 16

// alignRegions averages a grid of bilinear samples in each bin. Both steps work on the axes apart.
func alignRegions[T float](c *op.Call) error {
	r, err := readRegions[T](c)
	if err != nil {
		return err
	}
	down, across, err := r.samplings(c)
	if err != nil {
		return err
	}
	out := op.Out[T](c, "out")
	// With the channels last, those of a pixel are weighed at once. Moving them pays unless they or the bins are few.
	var pixels []float32
	if c.DType("x") == tensor.Float32 && r.channels >= 8 && len(out) >= len(r.x)/16 {
		pixels = tensor.Values[float32](c.Eval("transpose", c.Tensor("x"), []int{0, 2, 3, 1}))
	}
	r.each(c, func(region, bin int) {
		rows, columns := down[region].taps(r.height), across[region].taps(r.width)
		samples := T(down[region].samples) * T(across[region].samples)
		if pixels != nil {
			r.weighPixels(out[bin:], pixels[r.imageOf[region]*r.height*r.width*r.channels:], rows, columns, samples)
			return
		}
		for channel := range r.channels {
			plane := r.plane(region, channel)
			for _, row := range rows {
				for _, column := range columns {
					out[bin] = weigh(plane, r.width, row, column) / samples // NaN for an empty box, as in Paddle
					bin++
				}
			}
		}
	})
	return nil
}

// weighPixels fills the bins of a region from an image whose channels are last.
func (r *regions[T]) weighPixels(out []T, image []float32, rows, columns [][]tap[T], samples T) {
	set, bins := kernel.Chosen(), r.rows*r.columns
	sums, weights := memory.Make[float32](bins*r.channels), []float32(nil)
	for bin := range bins {
		sum, across := sums[bin*r.channels:][:r.channels], columns[bin%r.columns]
		for _, row := range rows[bin/r.columns] {
			for i, column := range across {
				weights = append(weights, float32(row.weight*column.weight))
				if i+1 < len(across) && across[i+1].pixel == column.pixel+1 {
					continue
				}
				first := row.pixel*r.width + column.pixel + 1 - len(weights)
				set.MultiplyInPlace(sum, weights, kernel.Plane[float32]{Data: image, Offset: first * r.channels, Row: r.channels, Column: 1}, sum)
				weights = weights[:0]
			}
		}
	}
	loops := kernel.LoopsOf[float32](set)
	loops.Affine(sums, sums, float32(1/samples), 0)
	singles, _ := any(out).([]float32)
	loops.Transpose(singles, sums, bins, r.channels, bins, r.channels)
}

// samplings returns those of each region's rows, and of its columns.
func (r *regions[T]) samplings(c *op.Call) (down, across []sampling[T], err error) {
	aligned, ratio := c.Bool("aligned"), c.Int("sampling_ratio")
	down, across = make([]sampling[T], len(r.imageOf)), make([]sampling[T], len(r.imageOf))
	for region := range r.imageOf {
		b := r.scaled(boxAt(r.boxes, region))
		down[region], across[region] = sample(b.y1, b.y2, r.rows, ratio, aligned), sample(b.x1, b.x2, r.columns, ratio, aligned)
		if max(down[region].samples, across[region].samples) > maxSamples {
			return nil, nil, fmt.Errorf("box %d would take more than %d samples along a bin", region, maxSamples)
		}
	}
	return down, across, nil
}

// sampling divides one side of a region into bins, each with evenly spaced samples.
type sampling[T float] struct {
	start, length T
	bins, samples int
}

// sample takes ratio samples in a bin or, if that is not positive, about one for each pixel.
func sample[T float](start, end T, bins, ratio int, aligned bool) sampling[T] {
	s := sampling[T]{start: start, length: max(end-start, 1), bins: bins, samples: ratio}
	if aligned {
		s.start, s.length = start-0.5, (end-0.5)-(start-0.5)
	}
	if ratio <= 0 {
		s.samples = clampToInt(math.Ceil(float64(s.length/T(bins))), 0, maxSamples+1)
	}
	return s
}

// tap is the weight that a row or a column of pixels has in a bin.
type tap[T float] struct {
	pixel  int
	weight T
}

// taps returns those of each bin. Samples up to a pixel outside the image take its edge, and the rest are zero.
func (s sampling[T]) taps(size int) [][]tap[T] {
	bins := memory.Make[[]tap[T]](s.bins)
	for bin := range bins {
		for i := range s.samples {
			at := s.start + T(s.length/T(s.bins)*(T(bin)+(T(i)+0.5)/T(s.samples)))
			if at >= -1 && at <= T(size) && size > 0 {
				at = min(max(at, 0), T(size-1))
				low := int(at)
				bins[bin] = addTap(addTap(bins[bin], low, 1-(at-T(low))), min(low+1, size-1), at-T(low))
			}
		}
	}
	return bins
}

// addTap merges a weight with that which the last sample gave to the same pixel.
func addTap[T float](taps []tap[T], pixel int, weight T) []tap[T] {
	for i := max(len(taps)-2, 0); i < len(taps); i++ {
		if taps[i].pixel == pixel {
			taps[i].weight += weight
			return taps
		}
	}
	return append(taps, tap[T]{pixel, weight})
}

func weigh[T float](plane []T, width int, rows, columns []tap[T]) T {
	var total T
	for _, row := range rows {
		line := plane[row.pixel*width:]
		var sum T
		for _, column := range columns {
			sum += column.weight * line[column.pixel]
		}
		total += row.weight * sum
	}
	return total
}
