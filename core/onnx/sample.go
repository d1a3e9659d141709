package onnx

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var sampleRules = map[string]rule{
	"grid_sample": one(gridSample),
	"legacy.grid_sample": one(func(c *call) value {
		if c.Str("mode") == "nearest" {
			refuse("of two pixels that are equally near, ONNX takes another")
		}
		return gridSample(c)
	}),
	"affine_grid":     one(affineGrid),
	"deformable_conv": one(deformableConv),
}

func gridSample(c *call) value {
	return sample(c.x(), c.in("grid"), c.Str("mode"), c.Str("padding_mode"), c.Bool("align_corners"))
}

func sample(x, grid value, mode, padding string, alignCorners bool) value {
	x.b.need(16)
	if x.rank() != 4 || x.dtype == tensor.Float64 {
		x.b.need(20)
	}
	if mode == "bilinear" && x.b.opset >= 20 {
		mode = "linear"
	}
	return x.op("GridSample", grid, attrs{"mode": mode, "padding_mode": padding, "align_corners": alignCorners})
}

// affineGrid adds up the columns of the matrices, each times the coordinates along its axis.
func affineGrid(c *call) value {
	theta, shape, axes := c.x(), c.integers("output_shape"), c.out().Rank()-2
	column := func(i int) value { return theta.at(2, i).unsqueeze(prim.Span(1, axes+1)...) }
	grid := column(axes)
	for axis := range axes {
		count := shape.at(0, 2+axis)
		line := count.iota().mul(2).sub(count.sub(1)).as(theta.dtype).div(count.sub(c.Int("align_corners")).as(theta.dtype))
		grid = grid.add(column(axes - 1 - axis).mul(line.along(1+axis, axes+2)))
	}
	return grid
}

// deformableConv samples each tap's pixels, and multiplies them by the filter.
func deformableConv(c *call) value {
	x, filter, offset, groups, parts := c.x(), c.in("filter"), c.in("offset"), c.Int("groups"), c.Int("deformable_groups")
	w, _ := c.filterWindow(x)
	batch, planes, size := x.dim(0), x.dim(0).mul(parts), offset.dims(2, 4)
	shifts := offset.reshape(planes, w.size, 2, size)
	coordinate := func(i int) value {
		taps := c.index(w.size[i]).iota().mul(w.dilations[i]).along(1+i, 5)
		pixels := offset.dim(2+i).iota().mul(w.strides[i]).sub(w.before[i]).along(3+i, 5).add(taps).as(x.dtype)
		return shifts.at(3, i).add(pixels).mul(2).add(1).div(x.dim(2 + i).as(x.dtype)).sub(1)
	}
	taps := w.size[0] * w.size[1]
	grid := stack(-1, coordinate(1), coordinate(0)).reshape(planes, taps, -1, 2)
	columns := sample(x.reshape(planes, x.dim(1).div(parts), x.dims(2, 4)).ranked(4), grid, "bilinear", "zeros", false)
	if c.Has("mask") {
		columns = columns.mul(c.in("mask").reshape(planes, 1, taps, -1))
	}
	weights := filter.reshape(groups, filter.dim(0).div(groups), -1)
	return weights.matmul(columns.reshape(batch, groups, filter.dim(1).mul(taps), -1)).reshape(batch, filter.dim(0), size)
}
