package document

import (
	"image"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/vision"
)

// ownText is the text that a page came with. OCR sees that text too, or the scan that lies under it, and must not give it again.
type ownText struct {
	*vision.Page
	// covered marks the pixels of its lines.
	covered *image.Alpha
}

// dropCovered spares the recognizer the boxes that hold nothing else.
func (t *ownText) dropCovered(found *vision.Page) {
	if len(t.Lines) == 0 {
		return
	}
	t.covered = image.NewAlpha(image.Rect(0, 0, t.Width, t.Height))
	for _, line := range t.Lines {
		cover(t.covered, line.Box)
	}
	found.Lines = slices.DeleteFunc(found.Lines, func(line vision.Line) bool {
		bare, length, height := t.bare(line.Box)
		return bare < min(length/2, height) // which its margins may be
	})
}

// cover marks the pixels within a box, one row at a time.
func cover(mask *image.Alpha, box [4][2]int) {
	bounds := boundsOf(box).Intersect(mask.Rect)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		left, right := bounds.Max.X, bounds.Min.X
		for i, from := range box {
			if to := box[(i+1)%4]; (from[1] <= y) != (to[1] <= y) {
				x := from[0] + (y-from[1])*(to[0]-from[0])/(to[1]-from[1])
				left, right = min(left, x), max(right, x)
			}
		}
		for x := max(left, bounds.Min.X); x < min(right, bounds.Max.X); x++ {
			mask.Pix[mask.PixOffset(x, y)] = 1
		}
	}
}

// bare returns how much of the long axis of a box is not covered, and the box's long and short side.
func (t *ownText) bare(box [4][2]int) (bare, length, height float64) {
	side := func(i int) float64 {
		return math.Hypot(float64(box[i+1][0]-box[i][0]), float64(box[i+1][1]-box[i][1]))
	}
	if side(0) < side(1) {
		box = [4][2]int{box[1], box[2], box[3], box[0]}
	}
	from, to := image.Pt(box[0][0]+box[3][0], box[0][1]+box[3][1]).Div(2), image.Pt(box[1][0]+box[2][0], box[1][1]+box[2][1]).Div(2)
	steps := max(int(side(0)), 1)
	for step := range steps {
		if p := from.Add(to.Sub(from).Mul(step).Div(steps)); t.covered.AlphaAt(p.X, p.Y).A == 0 {
			bare++
		}
	}
	return bare, float64(steps), side(1)
}

// merge adds what OCR has read elsewhere on the page. Whichever has more text says how the page is turned.
func (t *ownText) merge(read *vision.Page) vision.Page {
	if len(t.Lines) == 0 {
		return *read
	}
	var others []vision.Line
	for _, line := range read.Lines {
		others = append(others, t.uncovered(line)...)
	}
	page := *t.Page
	if textLength(others) > textLength(t.Lines) {
		page = *read
	}
	page.Lines = slices.Concat(t.Lines, others)
	page.Sort()
	return page
}

// uncovered returns a line that OCR has read, or the parts of it that the page's own text lacks.
func (t *ownText) uncovered(line vision.Line) []vision.Line {
	words := slices.DeleteFunc(slices.Clone(line.Words), func(word vision.Word) bool {
		bare, length, _ := t.bare(word.Box)
		return bare < length/2
	})
	if len(words) == len(line.Words) {
		return []vision.Line{line}
	}
	return vision.PageOfWords(t.covered.Rect.Max, words).Lines
}

func textLength(lines []vision.Line) (length int) {
	for _, line := range lines {
		length += len(strings.TrimSpace(line.Text))
	}
	return length
}
