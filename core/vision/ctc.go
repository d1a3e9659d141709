package vision

import (
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

// maxLineWidth is the width into which PaddleOCR squeezes a longer line.
const maxLineWidth = 3200

// fitLine gives a line the model's height in its own proportions, and pads it to the model's width if it is shorter.
func fitLine(width, height int) step {
	return func(f *frame) error {
		w, h := f.size()
		natural := float64(height) * (w / h)
		padded := min(max(math.Floor(natural), float64(width)), float64(max(maxLineWidth, width)))
		if err := f.resize(min(math.Ceil(natural), padded), float64(height), raster.Linear); err != nil {
			return err
		}
		return f.pad(int(padded), height)
	}
}

// readText takes the likeliest class at each position, and drops repeats and blanks. Class 0 is the blank,
// and a class after the dictionary's last is the space.
func readText(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	if len(outputs) == 0 || len(outputs[0].Shape()) != 3 || outputs[0].Shape()[0] != 1 {
		return fmt.Errorf("the model gives %v, want scores [1, positions, classes]", outputs)
	}
	classes := outputs[0].Shape()[2]
	if extra := classes - len(r.labels); extra != 1 && extra != 2 {
		return fmt.Errorf("the dictionary has %d entries, but the model's %d classes need %d, or %d with the space", len(r.labels), classes, classes-2, classes-1)
	}
	var text strings.Builder
	var sum, count float32
	previous := 0
	for scores := tensor.Values[float32](outputs[0]); len(scores) > 0; scores = scores[classes:] {
		class := argmax(scores[:classes])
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
	result.Lines = []Line{{text.String(), sum / max(count, 1), corners(image.Rectangle{Max: f.source})}}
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
