package onnx

import (
	"math"

	"github.com/pir/pir/core/tensor"
)

var suppressionRules = map[string]rule{
	"multiclass_nms3": multiclassNMS, "matrix_nms": matrixNMS,
	"nms": one(func(c *call) value {
		boxes := c.x().as(tensor.Float32)
		earlierIsBetter := boxes.dim(0).iota().float().neg()
		return suppress(boxes.unsqueeze(0), earlierIsBetter.unsqueeze(0, 1), 0, boxes.dim(0), c.Float("threshold"), math.Inf(-1)).at(1, 2)
	}),
}

// suppress returns a row of image, class and box for each survivor: by image, by class, and then by falling score.
func suppress(boxes, scores value, pixel int, limit value, overlap, threshold float64) value {
	least, greatest := boxes.as(tensor.Float32).corners()
	// ONNX would turn a box whose corners are the wrong way round. In Paddle it overlaps nothing, as an empty one does here.
	boxes = concat(-1, least, greatest.add(pixel).unless(greatest.less(least), least))
	b := boxes.b
	return boxes.opAs(tensor.Int64, "NonMaxSuppression", scores.as(tensor.Float32), limit.flat(),
		b.floats(tensor.Float32, min(max(overlap, 0), 1)), b.floats(tensor.Float32, threshold))
}

// foreground puts the background's scores at minus infinity, and says how many boxes of each class count. The boxes
// lie along the last of the three axes of scores.
func foreground(c *call, scores value, classAxis int) (masked, count value) {
	if c.Shape("bboxes")[2] > 4 {
		refuse("its boxes are polygons")
	}
	if count = scores.dim(2); c.Int("nms_top_k") >= 0 {
		count = count.min(c.Int("nms_top_k"))
	}
	background := scores.dim(classAxis).iota().equal(c.Int("background_label"))
	return scores.unless(background.along(classAxis, 3), math.Inf(-1)), count
}

// detections is a table of the boxes that were found. Each field but images has an element for each.
type detections struct {
	image, class, score value
	// box is the row among all the boxes of bboxes.
	box    value
	images value
}

// sharedBoxes reads rows of image, class and box, for boxes that all classes share.
func sharedBoxes(c *call, found, scores value) detections {
	image := found.at(1, 0)
	return detections{image, found.at(1, 1), scores, image.mul(c.x().dim(1)).add(found.at(1, 2)), c.x().dim(0)}
}

// survivors returns the rows that suppress gives, and their scores.
func survivors(c *call, boxes, scores value, classAxis int) (found, confidences value) {
	if c.Float("nms_eta") < 1 && c.Float("nms_threshold") > 0.5 {
		refuse("ONNX cannot shrink the threshold by nms_eta")
	}
	scores, count := foreground(c, scores, classAxis)
	if c.Int("nms_top_k") >= 0 {
		best, indices := scores.top(2, count, true)
		scores = scores.operand(math.Inf(-1)).expand(scores.sizes()).op("ScatterElements", indices, best, attrs{"axis": 2})
	}
	found = suppress(boxes, scores, 1-c.Int("normalized"), count, c.Float("nms_threshold"), c.Float("score_threshold"))
	return found, scores.op("GatherND", found)
}

func multiclassNMS(c *call) []value {
	if c.in("scores").rank() == 2 {
		return perClassNMS(c)
	}
	found, confidences := survivors(c, c.x(), c.in("scores"), 1)
	d := sharedBoxes(c, found, confidences)
	kept := d.best(c.Int("keep_top_k"))
	kept, _ = kept.top(0, kept.dim(0), false) // back in the order of the classes
	return d.results(c.x(), kept)
}

// perClassNMS is for regions that have a box for each class. To ONNX the classes are a batch, and the images classes.
func perClassNMS(c *call) []value {
	boxes, owners, images := c.x(), c.imageOfRows("bboxes", "rois_num"), c.in("rois_num").dim(0)
	scores := c.in("scores").transpose(1, 0).unsqueeze(1).where(images.iota().unsqueeze(1).equal(owners), math.Inf(-1))
	found, confidences := survivors(c, boxes.transpose(1, 0, 2), scores, 0)
	class, image, region := found.at(1, 0), found.at(1, 1), found.at(1, 2)
	d := detections{image, class, confidences, region.mul(boxes.dim(1)).add(class), images}
	kept := d.best(c.Int("keep_top_k"))
	_, order := image.mul(boxes.dim(1)).add(class).mul(boxes.dim(0)).add(region).gather(0, kept).top(0, kept.dim(0), false)
	return d.results(boxes, kept.gather(0, order))
}

// best lists the rows that are among the best of their image, up to any limit: by image, then by falling score.
func (d detections) best(limit int) value {
	rows := d.score.dim(0)
	_, byScore := d.score.top(0, rows, true)
	images, byImage := d.image.gather(0, byScore).top(0, rows, false)
	ordered := byScore.gather(0, byImage)
	if limit < 0 {
		return ordered
	}
	counts := countByImage(images, d.images)
	return ordered.compress(rows.iota().sub(counts.cumsum(0).sub(counts).gather(0, images)).less(limit))
}

func countByImage(imageOfRow, images value) value {
	return images.iota().unsqueeze(1).equal(imageOfRow).as(tensor.Int64).sum(1)
}

// results returns out, index and the counts, for some rows.
func (d detections) results(boxes, rows value) []value {
	index, dtype := d.box.gather(0, rows), d.score.dtype
	coordinates := boxes.reshape(boxes.dim(0).mul(boxes.dim(1)), 4).gather(0, index).as(dtype)
	out := concat(1, stack(1, d.class.as(dtype), d.score).gather(0, rows), coordinates)
	return []value{out, index.unsqueeze(1), countByImage(d.image.gather(0, rows), d.images)}
}

// matrixNMS lowers each score by the box's overlap with better ones.
func matrixNMS(c *call) []value {
	scores, count := foreground(c, c.in("scores"), 1)
	best, indices := scores.top(2, count, true)
	boxes := c.x().op("GatherND", indices.unsqueeze(-1), attrs{"batch_dims": 1})
	// Row i and column j hold the overlap of box i with the better box j.
	better := count.iota().less(count.iota().unsqueeze(1))
	overlap := overlaps(boxes.unsqueeze(-2), boxes.unsqueeze(-3), 1-c.Int("normalized")).where(better, 0)
	overlap = overlap.unless(overlap.isNaN(), 0)
	own := overlap.reduce("ReduceMax", false, 3).unsqueeze(-2)
	decay := overlap.from(1).div(own.from(1))
	if c.Bool("use_gaussian") {
		decay = own.mul(own).sub(overlap.mul(overlap)).mul(c.Float("gaussian_sigma")).op("Exp")
	}
	decayed := best.mul(decay.where(better.and(decay.less(1)), 1).reduce("ReduceMin", false, 3))
	passed := best.greater(c.Float("score_threshold")).and(decayed.greater(c.Float("post_threshold"))).opAs(tensor.Int64, "NonZero").transpose(1, 0)
	found, confidences := concat(1, passed.slice(1, 0, 2), indices.op("GatherND", passed).unsqueeze(1)), decayed.op("GatherND", passed)
	d := sharedBoxes(c, found, confidences)
	return d.results(c.x(), d.best(c.Int("keep_top_k")))
}

// overlaps is the intersection over the union. Boxes whose corners lie apart have none, even by less than a pixel.
func overlaps(a, b value, pixel int) value {
	leastA, greatestA := a.corners()
	leastB, greatestB := b.corners()
	shared := area(leastA.max(leastB), greatestA.min(greatestB), pixel)
	return shared.div(area(leastA, greatestA, pixel).add(area(leastB, greatestB, pixel)).sub(shared))
}

// area is 0 for a box whose corners are the wrong way round.
func area(least, greatest value, pixel int) value {
	sides := greatest.sub(least)
	return sides.add(pixel).unless(sides.less(0), 0).reduce("ReduceProd", false, -1)
}
