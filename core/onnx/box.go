package onnx

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var boxRules = map[string]rule{
	"prior_box": priorBox, "anchor_generator": anchors, "legacy.density_prior_box": densePriors,
	"box_coder": one(codeBoxes), "yolo_box": yoloBox,
}

// corners splits boxes, whose last axis has four coordinates, into their least and their greatest corners.
func (x value) corners() (least, greatest value) { return x.slice(-1, 0, 2), x.slice(-1, 2, 4) }

// boxesAround takes centres and sides whose last axis has two coordinates. Pixel is what Paddle adds to a side: 0 or 1.
func boxesAround(centres, sides value, pixel int) value {
	return concat(-1, centres.sub(sides.div(2)), centres.add(sides.div(2)).sub(pixel))
}

// cellOrigins returns [rows, columns, 2]: the column and the row of each pixel of an image.
func cellOrigins(x value, dtype tensor.DType) value {
	return stack(-1, broadcast([]value{x.dim(3).iota(), x.dim(2).iota().unsqueeze(1)})...).as(dtype)
}

// onGrid repeats the boxes of the first cell at each other, a step apart, and gives each its variances.
func onGrid(c *call, cell, step value, finish func(boxes value) value) []value {
	origins := cellOrigins(c.x(), cell.dtype).mul(step).unsqueeze(2)
	boxes := finish(cell.add(concat(-1, origins, origins)))
	return []value{boxes, c.floats(cell.dtype, c.Floats("variances")...).expand(boxes.sizes())}
}

// blank returns an image of zeros, for an op that looks only at its size.
func blank(height, width int) *tensor.Tensor {
	return tensor.Must(tensor.Zeros(tensor.Float64, 1, 1, height, width))
}

func priorBox(c *call) []value {
	// For an image of one pixel and no offset, the op gives the boxes of a cell around the origin.
	cell := c.evaluate(c.Schema.Name, blank(1, 1), blank(1, 1), c.attributes(ir.Named{"clip": false, "offset": 0.0}))[0].Tensor
	sides := func(x value) value { return x.sizes().gather(0, c.ints(3, 2)).as(tensor.Float64) }
	image, step := sides(c.in("image")), c.floats(tensor.Float64, c.Float("step_w"), c.Float("step_h"))
	if c.Float("step_w") == 0 || c.Float("step_h") == 0 {
		step = image.div(sides(c.x()))
	}
	return onGrid(c, c.constant(cell).add(concat(0, step, step).mul(c.Float("offset"))), step, func(boxes value) value {
		if boxes = boxes.div(concat(0, image, image)); c.Bool("clip") {
			return boxes.op("Clip", 0, 1)
		}
		return boxes
	})
}

func anchors(c *call) []value {
	cell := c.evaluate(c.Schema.Name, blank(1, 1), c.attributes(nil))[0].Tensor
	return onGrid(c, c.constant(cell), c.floats(tensor.Float64, c.Floats("stride")...), func(boxes value) value { return boxes })
}

func densePriors(c *call) []value {
	input, image := c.Shape("input")[2:], c.Shape("image")[2:]
	if !input.Known() || !image.Known() {
		refuse("the sizes of its images are not known until the program runs")
	}
	results := c.evaluate(c.Schema.Name, blank(input[0], input[1]), blank(image[0], image[1]), c.attributes(nil))
	return []value{c.constant(results[0].Tensor.As(c.out().DType)), c.constant(results[1].Tensor.As(c.out().DType))}
}

func codeBoxes(c *call) value {
	targets, pixel := c.in("target_box"), 1-c.Int("box_normalized")
	priors, variances := c.in("prior_box").as(targets.dtype), c.floats(targets.dtype, 1, 1, 1, 1)
	if c.Has("prior_box_var") {
		variances = c.in("prior_box_var").as(targets.dtype)
	} else if given := c.Floats("variance"); len(given) > 0 {
		variances = c.floats(targets.dtype, given...)
	}
	encoding := c.Str("code_type") == "encode_center_size"
	if !encoding && c.Int("axis") == 1 {
		priors, variances = priors.unsqueeze(-2), variances.unsqueeze(-2)
	}
	least, greatest := priors.corners()
	sides := greatest.sub(least).add(pixel)
	centres := least.add(sides.div(2))
	if encoding {
		least, greatest = targets.unsqueeze(1).corners()
		shifts := least.add(greatest).div(2).sub(centres).div(sides)
		return concat(-1, shifts, greatest.sub(least).add(pixel).div(sides).abs().op("Log")).div(variances)
	}
	shifts, growths := targets.mul(variances).corners()
	return boxesAround(centres.add(shifts.mul(sides)), growths.op("Exp").mul(sides), pixel)
}

func yoloBox(c *call) []value {
	x, classes, stretch := c.x(), c.Int("class_num"), c.Float("scale_x_y")
	count := len(c.Ints("anchors")) / 2
	overlaps := count * c.Int("iou_aware")
	heads := x.slice(1, overlaps, toEnd).reshape(x.dim(0), count, 5+classes, x.dims(2, 4)).transpose(0, 1, 3, 4, 2)
	confidence := heads.slice(-1, 4, 5).op("Sigmoid")
	if weight := c.Float("iou_aware_factor"); overlaps > 0 {
		confidence = confidence.op("Pow", 1-weight).mul(x.slice(1, 0, overlaps).op("Sigmoid").op("Pow", weight).unsqueeze(-1))
	}
	image := c.in("img_size").as(x.dtype).flip(1).unsqueeze(1, 2, 3)
	cell := image.div(x.sizes().gather(0, c.ints(3, 2)).as(x.dtype))
	centres := heads.slice(-1, 0, 2).op("Sigmoid").mul(stretch).add((1 - stretch) / 2).add(cellOrigins(x, x.dtype)).mul(cell)
	sides := heads.slice(-1, 2, 4).op("Exp").mul(c.floats(x.dtype, c.Floats("anchors")...).reshape(count, 1, 1, 2))
	boxes := boxesAround(centres, sides.mul(cell).div(c.Int("downsample_ratio")), 0)
	if c.Bool("clip_bbox") {
		least, greatest := boxes.corners()
		boxes = concat(-1, least.max(0), greatest.min(image.sub(1)))
	}
	doubtful := confidence.less(c.Float("conf_thresh"))
	scores := confidence.mul(heads.slice(-1, 5, toEnd).op("Sigmoid"))
	return []value{boxes.unless(doubtful, 0).reshape(x.dim(0), -1, 4), scores.unless(doubtful, 0).reshape(x.dim(0), -1, classes)}
}
