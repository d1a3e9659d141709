package vision

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/outline"
)

// The defaults of the paddleocr package.
const (
	defaultMinSide      = 64
	defaultMaxSide      = 4000
	defaultBoxThreshold = 0.6
)

// textRules say how boxes are drawn from a DB model's map, which marks only the core of each line.
type textRules struct {
	// threshold is the score above which a pixel is part of a core.
	threshold float64
	// unclip times a core's area over its perimeter is the margin that it gets.
	unclip     float64
	dilate     bool
	candidates int
}

var defaultTextRules = textRules{threshold: 0.3, unclip: 1.5, candidates: 1000}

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
	const leastCore, leastBox = 3, 5
	if !fits(outputs, 1, 1, tensor.Unknown, tensor.Unknown) {
		return fmt.Errorf("the model gives %v, want a map [1, 1, H, W]", outputs)
	}
	shape := outputs[0].Shape()
	scores := outline.Scores{Width: shape[3], Height: shape[2], Values: tensor.Values[float32](outputs[0])}
	scaleX, scaleY := f.toSource(scores.Width, scores.Height)
	result.Lines = []Line{}
	candidates := 0
	for core := range scores.Boxes(float32(r.text.threshold), r.text.dilate) {
		if core.ShortSide() < leastCore {
			continue
		}
		if candidates++; candidates > r.text.candidates {
			break
		}
		score := scores.Mean(core)
		if !(score >= r.threshold) {
			continue
		}
		width, height := core.Size()
		box := core.Grow(r.text.unclip * width * height / (2 * (width + height)))
		if box.ShortSide() < leastBox {
			continue
		}
		line := Line{Score: float32(score)}
		for i, p := range box {
			line.Box[i] = [2]int{pixelWithin(p.X*scaleX, f.source.X), pixelWithin(p.Y*scaleY, f.source.Y)}
		}
		result.Lines = append(result.Lines, line)
	}
	sortForReading(result.Lines)
	return nil
}

func pixelWithin(place float64, size int) int { return min(max(int(math.RoundToEven(place)), 0), size) }

// sortForReading goes from top to bottom, and from left to right among lines that start at about one height.
func sortForReading(lines []Line) {
	const sameRow = 10
	x, y := func(l Line) int { return l.Box[0][0] }, func(l Line) int { return l.Box[0][1] }
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(y(a)-y(b), x(a)-x(b)) })
	for i := range lines {
		for j := i; j > 0 && y(lines[j])-y(lines[j-1]) < sameRow && x(lines[j]) < x(lines[j-1]); j-- {
			lines[j], lines[j-1] = lines[j-1], lines[j]
		}
	}
}
