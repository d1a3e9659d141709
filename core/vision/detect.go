package vision

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
)

var detection = task{decode: detect, mean: imageNetMean, std: imageNetStd, threshold: 0.5, steps: toDeclaredSize}

// rowLength counts a detection's class, score, left, top, right and bottom.
// A layout model may add one or two keys, which sort the rows into reading order.
const rowLength = 6

func detect(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) (err error) {
	result.Objects = []Object{}
	switch {
	case len(outputs) > 0 && outputs[0].Len() <= 1: // older Paddle says "nothing" with a single -1
	case fits(outputs, tensor.Unknown, rowLength):
		result.Objects = r.readRows(f, rowsOf(outputs[0]))
	case fits(outputs, tensor.Unknown, rowLength+1), fits(outputs, tensor.Unknown, rowLength+2):
		rows := rowsOf(outputs[0])
		slices.SortStableFunc(rows, byReadingOrder)
		result.Objects = r.readRows(f, rows)
		for i := range result.Objects {
			result.Objects[i].Order = i + 1
		}
	case len(outputs) == 2*len(r.heads.strides) && fits(outputs, 1, tensor.Unknown, tensor.Unknown):
		result.Objects, err = r.readHeads(f, outputs)
	default:
		return fmt.Errorf("the model gives %v, want rows of 6 to 8 numbers or PicoDet's %d heads", outputs, 2*len(r.heads.strides))
	}
	sortObjects(result.Objects)
	for i := range result.Objects {
		box := &result.Objects[i].Box
		for k, size := range []int{f.source.X, f.source.Y, f.source.X, f.source.Y} {
			box[k] = min(max(box[k], 0), float32(size))
		}
	}
	return err
}

func sortObjects(objects []Object) {
	slices.SortStableFunc(objects, func(a, b Object) int { return byScore(a.Class, b.Class) })
}

func rowsOf(t *tensor.Tensor) [][]float32 {
	return slices.Collect(slices.Chunk(tensor.Values[float32](t), t.Shape()[1]))
}

// byReadingOrder compares rows as PaddleX does: the first key rises, and the second falls.
func byReadingOrder(a, b []float32) int {
	return cmp.Or(cmp.Compare(a[rowLength], b[rowLength]), slices.Compare(b[rowLength+1:], a[rowLength+1:]))
}

func (r *recipe) readRows(f *frame, rows [][]float32) []Object {
	var width, height float32 = 1, 1
	if r.relative {
		width, height = float32(f.source.X), float32(f.source.Y)
	}
	objects := []Object{}
	for _, row := range rows {
		if row[0] >= 0 && row[0] < math.MaxInt32 && float64(row[1]) >= r.threshold {
			box := [4]float32{row[2] * width, row[3] * height, row[4] * width, row[5] * height}
			objects = append(objects, Object{Class: r.class(int(row[0]), row[1]), Box: box})
		}
	}
	return objects
}

// headRules say how the outputs of a PicoDet that was exported without its last steps become boxes.
type headRules struct {
	strides []int
	// overlap is the intersection over union past which the weaker of two boxes of a class is dropped.
	overlap float64
	// keep is the most boxes of a class.
	keep int
}

var defaultHeadRules = headRules{strides: []int{8, 16, 32, 64}, overlap: 0.5, keep: 100}

// readHeads takes the scores of every level's cells, then their distances to the four sides of a box.
func (r *recipe) readHeads(f *frame, outputs []*tensor.Tensor) ([]Object, error) {
	var candidates []Object
	for level, stride := range r.heads.strides {
		scores, distances := outputs[level:], outputs[len(r.heads.strides)+level:]
		columns := roundUp(f.padded.X, stride) / stride
		cells := columns * roundUp(f.padded.Y, stride) / stride
		if !fits(scores, 1, cells, tensor.Unknown) || !fits(distances, 1, cells, tensor.Unknown) || distances[0].Shape()[2]%4 != 0 {
			return nil, fmt.Errorf("the heads of stride %d are %v and %v, want [1, %d, classes] and [1, %[4]d, 4 x bins]", stride, scores[0], distances[0], cells)
		}
		toImage := f.toImage().scaled(float64(stride), float64(stride))
		classes, bins, odds := scores[0].Shape()[2], distances[0].Shape()[2]/4, tensor.Values[float32](distances[0])
		for i, score := range tensor.Values[float32](scores[0]) {
			if cell := i / classes; float64(score) >= r.threshold {
				x, y := float64(cell%columns)+0.5, float64(cell/columns)+0.5
				reach := func(side int) float64 { return expectation(odds[(4*cell+side)*bins:][:bins]) }
				left, top := toImage.Apply(x-reach(0), y-reach(1))
				right, bottom := toImage.Apply(x+reach(2), y+reach(3))
				box := [4]float32{float32(left), float32(top), float32(right), float32(bottom)}
				candidates = append(candidates, Object{Class: r.class(i%classes, score), Box: box})
			}
		}
	}
	return r.heads.suppress(candidates), nil
}

// expectation returns the mean index under the softmax of some logits.
func expectation(logits []float32) float64 {
	highest := slices.Max(logits)
	var sum, total float64
	for i, logit := range logits {
		weight := math.Exp(float64(logit - highest))
		sum, total = sum+float64(i)*weight, total+weight
	}
	return sum / total
}

// suppress looks, as PicoDet's own code does, only at the best candidates of each class.
func (h headRules) suppress(candidates []Object) []Object {
	const considered = 200
	sortObjects(candidates)
	objects, seen, kept := []Object{}, map[int]int{}, map[int][]Object{}
	for _, c := range candidates {
		if seen[c.ID]++; seen[c.ID] > considered || len(kept[c.ID]) == h.keep {
			continue
		}
		if !slices.ContainsFunc(kept[c.ID], func(o Object) bool { return overlap(o.Box, c.Box) > h.overlap }) {
			kept[c.ID], objects = append(kept[c.ID], c), append(objects, c)
		}
	}
	return objects
}

// overlap returns the intersection over union of two boxes.
func overlap(a, b [4]float32) float64 {
	area := func(box [4]float32) float64 { return float64(max(box[2]-box[0], 0) * max(box[3]-box[1], 0)) }
	shared := area([4]float32{max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])})
	return shared / (area(a) + area(b) - shared)
}
