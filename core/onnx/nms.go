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

// foreground returns scores[images, classes, boxes] with the background's at minus infinity, and how many of each class count.
func foreground(c *call) (scores, count value) {
	scores = c.in("scores")
	if scores.rank() != 3 || c.Shape("bboxes")[2] > 4 {
		refuse("only rectangles that all classes share can be written")
	}
	if count = scores.dim(2); c.Int("nms_top_k") >= 0 {
		count = count.min(c.Int("nms_top_k"))
	}
	return scores.unless(scores.dim(1).iota().equal(c.Int("background_label")).unsqueeze(1), math.Inf(-1)), count
}

func multiclassNMS(c *call) []value {
	if c.Float("nms_eta") < 1 && c.Float("nms_threshold") > 0.5 {
		refuse("ONNX cannot shrink the threshold by nms_eta")
	}
	scores, count := foreground(c)
	if c.Int("nms_top_k") >= 0 {
		best, indices := scores.top(2, count, true)
		scores = scores.operand(math.Inf(-1)).expand(scores.sizes()).op("ScatterElements", indices, best, attrs{"axis": 2})
	}
	found := suppress(c.x(), scores, 1-c.Int("normalized"), count, c.Float("nms_threshold"), c.Float("score_threshold"))
	confidences := scores.op("GatherND", found)
	kept := bestOfEachImage(c, found, confidences)
	kept, _ = kept.top(0, kept.dim(0), false) // back in the order of the classes
	return detections(c, found, confidences, kept)
}

// bestOfEachImage lists the rows of found that are among the keep_top_k best of their image: by image, then by falling score.
func bestOfEachImage(c *call, found, confidences value) value {
	rows := found.dim(0)
	_, byScore := confidences.top(0, rows, true)
	images, byImage := found.at(1, 0).gather(0, byScore).top(0, rows, false)
	ordered := byScore.gather(0, byImage)
	if c.Int("keep_top_k") < 0 {
		return ordered
	}
	counts := countByImage(images, c.x().dim(0))
	return ordered.compress(rows.iota().sub(counts.cumsum(0).sub(counts).gather(0, images)).less(c.Int("keep_top_k")))
}

func countByImage(imageOfRow, images value) value {
	return images.iota().unsqueeze(1).equal(imageOfRow).as(tensor.Int64).sum(1)
}

// detections returns the results out, index and the counts, for some rows of found.
func detections(c *call, found, confidences, rows value) []value {
	boxes := c.x()
	found, confidences = found.gather(0, rows), confidences.gather(0, rows)
	index := found.at(1, 0).mul(boxes.dim(1)).add(found.at(1, 2))
	coordinates := boxes.reshape(boxes.dim(0).mul(boxes.dim(1)), 4).gather(0, index).as(confidences.dtype)
	out := concat(1, found.slice(1, 1, 2).as(confidences.dtype), confidences.unsqueeze(1), coordinates)
	return []value{out, index.unsqueeze(1), countByImage(found.at(1, 0), boxes.dim(0))}
}

// matrixNMS lowers each score by the box's overlap with better ones.
func matrixNMS(c *call) []value {
	scores, count := foreground(c)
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
	return detections(c, found, confidences, bestOfEachImage(c, found, confidences))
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
