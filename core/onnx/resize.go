package onnx

import (
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
)

var resizeRules = map[string]rule{
	"nearest_interp": onImages(resize), "linear_interp": onImages(resize), "bilinear_interp": onImages(resize),
	"trilinear_interp": onImages(resize), "bicubic_interp": onImages(resize),
}

// resizeTarget returns the result's size, and the scales if Paddle measures by them. Given says that the size is no
// product of those.
func resizeTarget(c *call, x value) (size, scales value, given bool) {
	axes := x.rank() - 2
	switch listed := c.Floats("scale"); {
	case len(c.Types("size_tensor")) > 0:
		return c.integers("size_tensor"), value{}, true
	case c.Has("scale_tensor") && c.Known("scale_tensor"):
		scales = c.floats(tensor.Float32, slices.Repeat(c.Floats("scale_tensor"), axes)[:axes]...)
	case c.Has("scale_tensor"):
		scales = c.in("scale_tensor").as(tensor.Float32).flat().slice(0, 0, axes).expand(c.ints(axes))
	case len(listed) >= axes:
		scales = c.floats(tensor.Float32, listed[:axes]...)
	}
	switch {
	case c.Has("out_size"):
		return c.integers("out_size"), scales, true
	case scales.absent():
		return c.ints([]int{c.Int("out_d"), c.Int("out_h"), c.Int("out_w")}[3-axes:]...), scales, true
	}
	return x.dims(2, x.rank()).float().mul(scales).as(tensor.Int64), scales, false
}

func resize(c *call, x value) value {
	size, scales, given := resizeTarget(c, x)
	options := resizeOptions(c)
	switch {
	case !resizesAlike(c, x, size, scales, given):
		return resample(c, x, size, scales)
	case given:
		return x.op("Resize", value{}, value{}, c.list(x.dims(0, 2), size), options)
	case scales.contents != nil:
		return x.op("Resize", value{}, c.floats(tensor.Float32, append([]float64{1, 1}, tensor.Values[float64](scales.contents)...)...), options)
	}
	return x.op("Resize", value{}, concat(0, c.floats(tensor.Float32, 1, 1), scales), options)
}

func resizeOptions(c *call) attrs {
	options, transformation := attrs{"mode": "linear"}, "asymmetric"
	switch method := c.Str("interp_method"); {
	case method == "nearest":
		options["mode"], options["nearest_mode"] = "nearest", "floor"
	case method == "bicubic":
		options["mode"], transformation = "cubic", "pytorch_half_pixel"
	case c.Int("align_mode") == 0:
		transformation = "pytorch_half_pixel"
	}
	if c.Bool("align_corners") {
		transformation = "align_corners"
	}
	options["coordinate_transformation_mode"] = transformation
	return options
}

// resizesAlike reports whether Resize gives Paddle's answer. The nearest pixel depends on how a position is rounded,
// which is the same in both only if the image grows by a power of two.
func resizesAlike(c *call, x, size, scales value, given bool) bool {
	if x.dtype != tensor.Float32 && x.dtype != tensor.Float16 || given && !scales.absent() {
		return false
	}
	switch c.Str("interp_method") {
	case "bicubic":
		return c.Bool("align_corners") || !slices.Contains(c.out().Shape[1:], 1) // Paddle takes a lone sample before the edge
	case "nearest":
		var factors []float64
		if scales.contents != nil {
			factors = tensor.Values[float64](scales.contents)
		} else if given && size.contents != nil && x.shape[2:].Known() {
			for i, side := range size.contents.Ints() {
				factors = append(factors, float64(side)/float64(x.shape[2+i]))
			}
		}
		return factors != nil && !c.Bool("align_corners") && !slices.ContainsFunc(factors, func(factor float64) bool {
			fraction, _ := math.Frexp(factor)
			return fraction != 0.5
		})
	}
	return true
}

// resample gathers the neighbours along one axis after another, at positions that it rounds as Paddle does.
func resample(c *call, x, size, scales value) value {
	y, unchanged := x, allSet(size.equal(x.dims(2, x.rank())))
	for axis := 2; axis < x.rank(); axis++ {
		input, output := x.dim(axis), size.at(0, axis-2)
		step := input.float().div(output.float())
		if c.Bool("align_corners") {
			step = input.sub(1).float().div(output.sub(1).float())
		} else if !scales.absent() {
			step = scales.at(0, axis-2).as(tensor.Float64).op("Reciprocal").as(tensor.Float32).unless(unchanged, 1)
		}
		pixel := func(at value) value { return y.gather(axis, at.as(tensor.Int64).max(0).min(input.sub(1))) }
		weighted := func(at, weight value) value {
			return pixel(at).float().mul(weight.as(y.float().dtype).along(axis, x.rank()))
		}
		switch at := samplePositions(c, output, step.unless(output.equal(1), 0)); c.Str("interp_method") {
		case "nearest":
			y = pixel(at)
		case "bicubic":
			below := at.op("Floor")
			fraction := at.sub(below)
			y = weighted(below.sub(1), farWeight(fraction.add(1))).add(weighted(below, nearWeight(fraction))).
				add(weighted(below.add(1), nearWeight(fraction.from(1)))).add(weighted(below.add(2), farWeight(fraction.from(2))))
		default:
			at = at.max(0)
			below := at.op("Floor")
			y = weighted(below, at.sub(below).from(1)).add(weighted(below.add(1), at.sub(below)))
		}
	}
	return y
}

func samplePositions(c *call, count, step value) value {
	o, method, aligned := count.iota().float(), c.Str("interp_method"), c.Bool("align_corners")
	switch {
	case method == "nearest" && aligned:
		return o.mul(step).as(tensor.Float64).add(0.5)
	case !aligned && (method == "bicubic" || method != "nearest" && c.Int("align_mode") == 0):
		return o.add(0.5).mul(step).sub(0.5)
	}
	return o.mul(step)
}

// cubicSlope is that of Keys' kernel at the distance 1. The kernel is nearWeight up to there, and farWeight beyond.
const cubicSlope = -0.75

func nearWeight(d value) value { return d.mul(cubicSlope + 2).sub(cubicSlope + 3).mul(d).mul(d).add(1) }

func farWeight(d value) value { return d.sub(5).mul(d).add(8).mul(d).sub(4).mul(cubicSlope) }
