package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// scoredBoxes holds the operands bboxes and scores of the ops that suppress class by class.
// Either each box has a score for every class, [images, boxes, width] and [images, classes, boxes], or each class
// has its own boxes, [regions, classes, 4] and [regions, classes], and offsets divides the regions among the images.
type scoredBoxes[T float] struct {
	boxes, scores  []T
	width, classes int
	perClass       bool
	offsets        []int
}

// boxWidths are the numbers of coordinates that a box may have: two corners, or the vertices of a polygon.
var boxWidths = []int{4, 8, 16, 24, 32}

// inferDetections checks bboxes and scores, and sets out: a row of class, score and coordinates for each detection.
func inferDetections(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantRank(m, "bboxes", 3), infermeta.WantRank(m, "scores", 2, 3)); err != nil {
		return err
	}
	boxes := m.Shape("bboxes")
	if boxes[2] != tensor.Unknown && !slices.Contains(boxWidths, boxes[2]) {
		return fmt.Errorf("bboxes has the shape %v, want a last dimension in %v", boxes, tensor.Shape(boxWidths))
	}
	m.Set("out", m.DType("scores"), tensor.Shape{tensor.Unknown, infermeta.Sum(boxes[2], 2)})
	if m.Type("scores").Rank() == 2 {
		return cmp.Or(infermeta.WantShape(m, "bboxes", boxes[0], boxes[1], 4), infermeta.WantShape(m, "scores", boxes[:2]...))
	}
	return infermeta.WantShape(m, "scores", boxes[0], tensor.Unknown, boxes[1])
}

func readScoredBoxes[T float](c *op.Call, counts *tensor.Tensor) (s scoredBoxes[T], err error) {
	boxes, scores := c.Shape("bboxes"), c.Shape("scores")
	s = scoredBoxes[T]{
		boxes: op.In[T](c, "bboxes"), scores: op.In[T](c, "scores"),
		width: boxes[2], classes: scores[1], perClass: len(scores) == 2,
	}
	if s.perClass {
		s.offsets, err = imageOffsets(c.Tensor("bboxes"), counts)
		return s, err
	}
	for image := range boxes[0] + 1 {
		s.offsets = append(s.offsets, image*boxes[1])
	}
	return s, nil
}

// above returns the boxes of an image whose score for a class passes the threshold.
func (s *scoredBoxes[T]) above(threshold T, image, class int) []candidate[T] {
	var found []candidate[T]
	first, end := s.offsets[image], s.offsets[image+1]
	if s.perClass {
		for row := first*s.classes + class; row < end*s.classes; row += s.classes {
			if s.scores[row] > threshold {
				found = append(found, candidate[T]{s.scores[row], class, row})
			}
		}
		return found
	}
	for i, score := range s.scores[first*s.classes+class*(end-first):][:end-first] {
		if score > threshold {
			found = append(found, candidate[T]{score, class, first + i})
		}
	}
	return found
}

// detect passes the best boxes of each class but the background through thin, and the survivors of each image
// through choose. It returns the chosen ones, and the position at which each image's start.
func (s *scoredBoxes[T]) detect(c *op.Call, thin, choose func([]candidate[T]) []candidate[T]) (found []candidate[T], offsets []int) {
	threshold, limit, background := T(c.Float("score_threshold")), c.Int("nms_top_k"), c.Int("background_label")
	offsets = []int{0}
	for image, end := range s.offsets[1:] {
		if boxes := end - s.offsets[image]; boxes > 0 {
			byClass := memory.Make[[]candidate[T]](s.classes)
			c.For(s.classes, boxes, func(first, end int) {
				for class := first; class < end; class++ {
					if class != background {
						byClass[class] = thin(best(c, s.above(threshold, image, class), limit))
					}
				}
			})
			found = append(found, choose(slices.Concat(byClass...))...)
		}
		offsets = append(offsets, len(found))
	}
	return found, offsets
}

// tabulate returns the results out and index.
func (s *scoredBoxes[T]) tabulate(found []candidate[T]) (out, index *tensor.Tensor) {
	values, rows := make([]T, 0, len(found)*(2+s.width)), make([]int32, len(found))
	for i, d := range found {
		values = append(append(values, T(d.class), d.score), s.coordinates(d.row)...)
		rows[i] = int32(d.row)
	}
	return table(values, 2+s.width), table(rows, 1)
}

func (s *scoredBoxes[T]) coordinates(row int) []T { return s.boxes[row*s.width:][:s.width] }

// dimsDetections serves the ops that keep some boxes of each image, and may also give their indices and count them.
func dimsDetections(o *symbolic.Op) {
	boxes, kept := o.Dims("bboxes"), o.DataDependent()
	o.Set("out", kept, boxes[2].Plus(2))
	images := o.Match("scores", boxes[0], dim.Expr{}, boxes[1])[:1]
	if o.Type("scores").Rank() == 2 {
		o.Match("scores", boxes[:2]...)
		images = nil
	}
	if results := o.Schema.Results; len(results) > 1 {
		o.Set("index", kept, dim.Of(1))
		o.Set(results[2].Name, images...)
	}
}
