package vision

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/bidi"
)

// The sizes of a line of text in PaddleOCR. A Predictor squeezes a longer line into maxLineWidth, and OCR reads it in pieces.
const (
	defaultLineHeight = 48
	defaultLineWidth  = 320
	maxLineWidth      = 3200
)

var textRecognition = task{decode: readText, mean: half, std: half, bgr: true, steps: func(_, height int) []step {
	if checkSides(height) != nil {
		height = defaultLineHeight
	}
	return []step{fitLine(defaultLineWidth, height)}
}}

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

func readText(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	read, err := decodeCTC(r.labels, outputs, 1)
	result.Lines = []Line{{Text: read.logical().text(), Score: read.score(), Box: corners(image.Rectangle{Max: f.source})}}
	return err
}

// A glyph is one entry of the dictionary, as it was read at one place.
type glyph struct {
	text  string
	score float32
	// at is where along the line the recognizer gave it, which is on the glyph or just beside it.
	at float64
	// word numbers the words from the left, once they are known.
	word int
}

func (g glyph) isSpace() bool { return strings.TrimSpace(g.text) == "" }

// glyphs is a line as the recognizer gives it, from left to right.
type glyphs []glyph

// decodeCTC takes the likeliest class at each position of a line of some width, and drops repeats and blanks.
// Class 0 is the blank, and a class after the dictionary's last is the space.
func decodeCTC(dictionary []string, outputs []*tensor.Tensor, width float64) (glyphs, error) {
	if !fits(outputs, 1, tensor.Unknown, tensor.Unknown) {
		return nil, fmt.Errorf("the model gives %v, want scores [1, positions, classes]", outputs)
	}
	positions, classes := outputs[0].Shape()[1], outputs[0].Shape()[2]
	if err := checkDictionary(dictionary, classes); err != nil {
		return nil, err
	}
	var read glyphs
	previous, all := 0, tensor.Values[float32](outputs[0])
	likeliest := argmax
	if sumToOne(all[:classes]) {
		likeliest = argmaxOfShares
	}
	for position := range positions {
		scores := all[position*classes:][:classes]
		class := likeliest(scores)
		if !finite(float64(scores[class])) { // or a NaN would pass for the blank
			return nil, fmt.Errorf("%w: a score is %v", core.ErrNotFinite, scores[class])
		}
		if class != 0 && class != previous {
			text := " "
			if class <= len(dictionary) {
				text = dictionary[class-1]
			}
			read = append(read, glyph{text: text, score: scores[class], at: (float64(position) + 0.5) / float64(positions) * width})
		}
		previous = class
	}
	return read, nil
}

// nearlySpaced reports whether a space, which is the last class, had a fair chance anywhere but beside one that was read.
func nearlySpaced(output *tensor.Tensor) bool {
	const fair, won = 0.02, 0.5
	positions, classes, all := output.Shape()[1], output.Shape()[2], tensor.Values[float32](output)
	space := func(position int) float32 { return all[(min(max(position, 0), positions-1)+1)*classes-1] }
	for position := range positions {
		if space(position) > fair && max(space(position-1), space(position), space(position+1)) < won {
			return true
		}
	}
	return false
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

func sumToOne(scores []float32) bool {
	var sum float32
	for _, score := range scores {
		if sum += score; score < 0 {
			return false
		}
	}
	return sum > 0.999 && sum < 1.001
}

// argmaxOfShares stops at a majority, which the blank mostly has. A dictionary may have 18,000 entries.
func argmaxOfShares(scores []float32) int {
	const majority = 0.501
	if space := len(scores) - 1; scores[space] > majority {
		return space
	}
	if class := slices.IndexFunc(scores, func(score float32) bool { return score > majority }); class >= 0 {
		return class
	}
	return argmax(scores)
}

func (read glyphs) text() string {
	var text strings.Builder
	for _, g := range read {
		text.WriteString(g.text)
	}
	return text.String()
}

func (read glyphs) score() (mean float32) {
	for _, g := range read {
		mean += g.score
	}
	return mean / float32(max(len(read), 1))
}

// inked returns the glyphs that are not spaces.
func (read glyphs) inked() glyphs { return slices.DeleteFunc(slices.Clone(read), glyph.isSpace) }

// logical returns the glyphs in the order in which they are typed.
func (read glyphs) logical() glyphs {
	return bidi.Logical(read, func(g *glyph) *string { return &g.text })
}
