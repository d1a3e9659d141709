package vision

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// The sizes of a line of text in PaddleOCR. A longer line is squeezed into maxLineWidth.
const (
	defaultLineHeight = 48
	defaultLineWidth  = 320
	maxLineWidth      = 3200
)

// checkDictionary accepts any dictionary while the number of classes is unknown.
func checkDictionary(dictionary []string, classes int) error {
	if len(dictionary) == 0 {
		return errors.New("the model has no .yml file with its dictionary, so that must be given: a list with one character on each line")
	}
	extra := classes - len(dictionary)
	if extra == 1 && slices.Contains(dictionary, "") { // it would pass for the space, and shift every entry after it
		return fmt.Errorf("entry %d of the dictionary is empty: remove that line", slices.Index(dictionary, "")+1)
	}
	if classes != tensor.Unknown && extra != 1 && extra != 2 {
		return fmt.Errorf("the dictionary has %d entries, but the model's %d classes need %d, or %d with the space", len(dictionary), classes, classes-2, classes-1)
	}
	return nil
}

// readText takes the likeliest class at each position, and drops repeats and blanks. Class 0 is the blank,
// and a class after the dictionary's last is the space.
func readText(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	if !fits(outputs, 1, tensor.Unknown, tensor.Unknown) {
		return fmt.Errorf("the model gives %v, want scores [1, positions, classes]", outputs)
	}
	classes := outputs[0].Shape()[2]
	if err := checkDictionary(r.labels, classes); err != nil {
		return err
	}
	var text strings.Builder
	var sum, count float32
	previous := 0
	for scores := tensor.Values[float32](outputs[0]); len(scores) > 0; scores = scores[classes:] {
		class := argmax(scores[:classes])
		if math.IsNaN(float64(scores[class])) { // or it would pass for the blank
			return fmt.Errorf("%w: a score is NaN", core.ErrNotFinite)
		}
		if class != 0 && class != previous {
			if class > len(r.labels) {
				text.WriteByte(' ')
			} else {
				text.WriteString(r.labels[class-1])
			}
			sum, count = sum+scores[class], count+1
		}
		previous = class
	}
	result.Lines = []Line{{Text: text.String(), Score: sum / max(count, 1), Box: corners(image.Rectangle{Max: f.source})}}
	return nil
}

func argmax(scores []float32) int {
	best, highest := 0, scores[0]
	for i, score := range scores {
		if score > highest {
			best, highest = i, score
		}
	}
	return best
}
