package onnx

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

var regionRules = map[string]rule{
	"roi_align": one(func(c *call) value {
		options := attrs{
			"output_height": c.Int("pooled_height"), "output_width": c.Int("pooled_width"),
			"spatial_scale": c.Float("spatial_scale"), "sampling_ratio": max(c.Int("sampling_ratio"), 0),
		}
		if c.Bool("aligned") {
			c.need(16)
		} else if c.opset >= 16 {
			options["coordinate_transformation_mode"] = "output_half_pixel"
		}
		bins := c.x().op("RoiAlign", c.in("boxes"), c.imageOfRows("boxes", "boxes_num"), options)
		if !c.Bool("aligned") || c.Int("sampling_ratio") > 0 {
			return bins
		}
		least, greatest := c.in("boxes").corners() // an empty box has no samples, and Paddle divides by their number
		return bins.unless(greatest.sub(least).reduce("ReduceMin", false, 1).atMost(0).along(0, 4), math.NaN())
	}),
	"roi_pool": one(func(c *call) value {
		regions := concat(1, c.imageOfRows("boxes", "boxes_num").as(c.x().dtype).unsqueeze(1), c.in("boxes"))
		size := []int{c.Int("pooled_height"), c.Int("pooled_width")}
		return c.x().op("MaxRoiPool", regions, attrs{"pooled_shape": size, "spatial_scale": c.Float("spatial_scale")})
	}),
	"distribute_fpn_proposals": distribute,
	"generate_proposals":       propose,
}

// imageOfRows returns the image to which each row of a table belongs.
func (c *call) imageOfRows(table, counts string) value {
	if !c.Has(counts) {
		refuse("it has no %s, and ONNX has no sequence offsets", counts)
	}
	return ownerOfRows(c.indices(counts), c.in(table).dim(0))
}

func distribute(c *call) []value {
	const slack = 1e-6 // keeps a region of just a level's size on that level
	rois, images, first, last := c.x(), c.imageOfRows("fpn_rois", "rois_num"), c.Int("min_level"), c.Int("max_level")
	least, greatest := rois.corners()
	size := area(least, greatest, c.Int("pixel_offset")).op("Sqrt").div(c.Int("refer_scale"))
	levels := size.add(slack).as(tensor.Float64).op("Log").div(math.Ln2).as(rois.dtype).add(c.Int("refer_level")).op("Floor").op("Clip", first, last)
	var tables, counts []value
	for level := first; level <= last; level++ {
		here := levels.equal(level)
		tables, counts = append(tables, rois.compress(here)), append(counts, countByImage(images.compress(here), c.in("rois_num").dim(0)))
	}
	_, order := levels.top(0, rois.dim(0), false)
	_, restore := order.top(0, rois.dim(0), false)
	return []value{{items: tables}, {items: counts}, restore.unsqueeze(1)}
}

// propose loops over the images. Where no box is large enough, Paddle proposes one of zeros.
func propose(c *call) []value {
	if c.Float("eta") < 1 && c.Float("nms_thresh") > 0.5 {
		refuse("ONNX cannot shrink the threshold by eta")
	}
	all, pixel := c.x(), c.Int("pixel_offset")
	none := func(width int) value { return c.constant(tensor.Must(tensor.Zeros(all.dtype, 0, width))) }
	return c.repeat(all.dim(0), []value{none(4), none(1)}, func(image value, found []value) []value {
		boxes, scores := decodeProposals(c, image)
		limit := scores.dim(0)
		if c.Int("post_nms_top_n") > 0 {
			limit = limit.min(c.Int("post_nms_top_n"))
		}
		kept := scores.dim(0).iota()
		if c.Float("nms_thresh") > 0 {
			kept = suppress(boxes.unsqueeze(0), scores.unsqueeze(0, 1), pixel, limit, c.Float("nms_thresh"), math.Inf(-1)).at(1, 2)
		}
		count := kept.dim(0).max(1)
		rows := func(table value, width int) value {
			return concat(0, table.gather(0, kept), c.constant(tensor.Must(tensor.Zeros(all.dtype, 1, width)))).slice(0, 0, count)
		}
		return []value{concat(0, found[0], rows(boxes, 4)), concat(0, found[1], rows(scores.unsqueeze(1), 1)), count}
	})
}

// decodeProposals returns the best boxes of an image that are large enough, by falling score.
func decodeProposals(c *call, image value) (boxes, scores value) {
	const maxGrowth = 1000.0 / 16
	pixel, cells := c.Int("pixel_offset"), func(name string) value { return c.in(name).gather(0, image).transpose(1, 2, 0) }
	scores = cells("scores").flat()
	count := scores.dim(0)
	if c.Int("pre_nms_top_n") > 0 {
		count = count.min(c.Int("pre_nms_top_n"))
	}
	scores, best := scores.top(0, count, true)
	pick := func(table value) value { return table.reshape(-1, 4).gather(0, best) }
	least, greatest := pick(c.in("anchors")).corners()
	shifts, growths := pick(cells("bbox_deltas")).mul(pick(c.in("variances"))).corners()
	sides, size := greatest.sub(least).add(pixel), c.in("im_shape").gather(0, image).flip(0)
	boxes = boxesAround(least.add(sides.div(2)).add(shifts.mul(sides)), growths.min(math.Log(maxGrowth)).op("Exp").mul(sides), pixel)
	boxes = boxes.min(concat(0, size, size).sub(pixel)).max(0)
	least, greatest = boxes.corners()
	large := greatest.sub(least).add(pixel).reduce("ReduceMin", false, 1).atLeast(max(c.Float("min_size"), 1))
	return boxes.compress(large), scores.compress(large)
}
