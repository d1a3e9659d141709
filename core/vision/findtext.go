package vision

import (
	"cmp"
	"fmt"
	"image"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/outline"
)

// The defaults of the paddleocr package.
const (
	defaultMinSide      = 64
	defaultMaxSide      = 4000
	defaultBoxThreshold = 0.6
)

var textDetection = task{
	decode: findText, mean: imageNetMean, std: imageNetStd, bgr: true, threshold: defaultBoxThreshold,
	steps: func(int, int) []step { return []step{limitSides(defaultMinSide, defaultMaxSide)} },
}

// textRules say how boxes are drawn from a DB model's map, which marks only the core of each line.
type textRules struct {
	// threshold is the score above which a pixel is part of a core.
	threshold float64
	// unclip times a core's area over its perimeter is the margin that it gets.
	unclip float64
	dilate bool
	// shrinks says that a DetResizeForTest without settings holds the long side to 960, and does not raise the short one to 736.
	shrinks bool
}

var defaultTextRules = textRules{threshold: 0.3, unclip: 1.5}

// shrinksByDefault is PaddleX's rule, which goes by the model's name: it holds for PP-OCR's detectors, but for those of seals.
func shrinksByDefault(model string) bool {
	return strings.HasPrefix(model, "PP-OCRv") && strings.HasSuffix(model, "_det") && !strings.Contains(model, "seal")
}

// setTextRules takes whichever values are not 0.
func (r *recipe) setTextRules(threshold, boxThreshold, unclip float64) error {
	const maxUnclip = 100
	if !(unclip >= 0 && unclip <= maxUnclip) {
		return fmt.Errorf("the unclip ratio is %v, want a number from 0 to %d", unclip, maxUnclip)
	}
	r.text.threshold, r.text.unclip = cmp.Or(threshold, r.text.threshold), cmp.Or(unclip, r.text.unclip)
	r.threshold = cmp.Or(boxThreshold, r.threshold)
	return cmp.Or(checkShare("the threshold", threshold), checkShare("the box threshold", boxThreshold))
}

func findText(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	scores, err := textScores(outputs)
	if err != nil {
		return err
	}
	scaleX, scaleY := f.toSource(scores.Width, scores.Height)
	page := Page{Width: f.source.X, Height: f.source.Y, Lines: r.textBoxes(scores, scaleX, scaleY, f.source)}
	page.Sort()
	result.Lines = page.Lines
	return nil
}

func textScores(outputs []*tensor.Tensor) (outline.Scores, error) {
	if !fits(outputs, 1, 1, tensor.Unknown, tensor.Unknown) {
		return outline.Scores{}, fmt.Errorf("the model gives %v, want a map [1, 1, H, W]", outputs)
	}
	shape := outputs[0].Shape()
	scores := outline.Scores{Width: shape[3], Height: shape[2], Values: make([]uint8, outputs[0].Len())}
	for i, v := range tensor.Values[float32](outputs[0]) {
		switch {
		case v > 0 && v <= 1:
			scores.Values[i] = uint8(v*outline.Certain + 0.5)
		case !finite(float64(v)):
			return scores, fmt.Errorf("%w: a score is %v", core.ErrNotFinite, v)
		case v > 1:
			scores.Values[i] = outline.Certain
		}
	}
	return scores, nil
}

// textBoxes returns a line without text for each core in a map, scaled to an image of the given size.
func (r *recipe) textBoxes(scores outline.Scores, scaleX, scaleY float64, size image.Point) []Line {
	const leastCore, leastBox = 3, 5
	lines := []Line{}
	for kernel := range scores.Boxes(r.text.threshold, r.text.dilate) {
		if kernel.ShortSide() < leastCore {
			continue
		}
		score := scores.Mean(kernel)
		if score < r.threshold {
			continue
		}
		width, height := kernel.Size()
		if box := kernel.Grow(r.text.unclip * width * height / (2 * (width + height))); box.ShortSide() >= leastBox {
			lines = append(lines, Line{Score: float32(score), Box: box.Scale(scaleX, scaleY).Facing(0).Corners(size)})
		}
	}
	return lines
}
