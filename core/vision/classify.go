package vision

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

var classification = task{decode: classify, mean: imageNetMean, std: imageNetStd, steps: func(width, height int) []step {
	if checkSides(width, height) != nil || width == 224 && height == 224 {
		return []step{resizeShort(256, math.MaxInt32, raster.Linear), cropCentre(224, 224)}
	}
	return toDeclaredSize(width, height)
}}

// classify gives the scores as the model does: Paddle's exported classifiers end in softmax.
func classify(r *recipe, _ *frame, outputs []*tensor.Tensor, result *Result) error {
	if !fits(outputs, 1, tensor.Unknown) && !fits(outputs, 1, tensor.Unknown, 1, 1) {
		return fmt.Errorf("the model gives %v, want scores [1, classes]", outputs)
	}
	scores := tensor.Values[float32](outputs[0])
	if len(r.labels) > 0 && len(r.labels) != len(scores) {
		return fmt.Errorf("there are %d labels, but the model has %d classes", len(r.labels), len(scores))
	}
	classes := make([]Class, len(scores))
	for id, score := range scores {
		if math.IsNaN(float64(score)) {
			return fmt.Errorf("%w: the score of class %d is NaN", core.ErrNotFinite, id)
		}
		classes[id] = r.class(id, score)
	}
	slices.SortStableFunc(classes, byScore)
	result.Classes = slices.Clone(classes[:min(r.topK, len(classes))])
	return nil
}

func byScore(a, b Class) int { return cmp.Compare(b.Score, a.Score) }

// class labels a class that has no name with its number.
func (r *recipe) class(id int, score float32) Class {
	if id < len(r.labels) {
		return Class{id, r.labels[id], score}
	}
	return Class{id, strconv.Itoa(id), score}
}
