package vision

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// orient sets a page's turn and skew, and starts each box at the corner that is at its top left once the page is upright.
func (s *Scan) orient(ctx context.Context, page *Page) (err error) {
	boxes := make([]outline.Box, len(page.Lines))
	for i, line := range page.Lines {
		boxes[i] = outline.FromCorners(line.Box)
	}
	direction := outline.Direction(boxes)
	skew := math.Remainder(direction, 90)
	var turn int
	var samples []sample
	if s.ocr.pageClassifier != nil {
		turn, err = s.classifyTurn(ctx)
	} else {
		turn, samples, err = s.findTurn(ctx, boxes, direction)
	}
	page.setAngle(turn, skew)
	angle := float64(turn) + skew
	for i, box := range boxes {
		page.Lines[i].Box = box.Facing(angle).Corners(s.pixels.Bounds().Max)
	}
	for _, sampled := range samples {
		if sampled.score() >= sureScore && s.ocr.lineClassifier == nil {
			page.Lines[sampled.index] = s.line(sampled.reading, angle)
		}
	}
	return err
}

// undo returns what sets an image upright that is turned clockwise by a multiple of 90 degrees.
func undo(turn int) raster.Orientation {
	return [...]raster.Orientation{raster.Upright, raster.TurnLeft, raster.HalfTurn, raster.TurnRight}[turn/90&3]
}

func (s *Scan) classifyTurn(ctx context.Context) (int, error) {
	result, err := s.ocr.pageClassifier.predict(ctx, s.pixels, &s.ocr.pageClassifier.recipe)
	if err != nil {
		return 0, err
	}
	return result.Classes[0].ID % 4 * 90, nil
}

// A sample is a line that is read to learn which way up its page is.
type sample struct {
	index int
	reading
}

// findTurn reads a few lines in the direction of the boxes and, unless that leaves no doubt, in the opposite one.
// It returns the samples as they read in the direction that won.
func (s *Scan) findTurn(ctx context.Context, boxes []outline.Box, direction float64) (turn int, samples []sample, err error) {
	const sureGlyphs, sureMean = 24, 0.97
	var forwards []sample
	for _, i := range chooseSamples(boxes, direction) {
		r, err := s.read(ctx, boxes[i].Facing(direction))
		if err != nil {
			return 0, nil, err
		}
		forwards = append(forwards, sample{i, r})
		if read := joined(forwards).inked(); len(forwards) > 1 && len(read) >= sureGlyphs && read.score() >= sureMean {
			return s.turnOf(ctx, direction, forwards)
		}
	}
	backwards := slices.Clone(forwards)
	for i := range backwards {
		if backwards[i].reading, err = s.read(ctx, forwards[i].box.Turned(2)); err != nil {
			return 0, nil, err
		}
	}
	if better(joined(backwards).evidence(), joined(forwards).evidence()) {
		return s.turnOf(ctx, direction+180, backwards)
	}
	return s.turnOf(ctx, direction, forwards)
}

// chooseSamples returns the longest few of the boxes that lie in a direction. A very long one would only cost more.
func chooseSamples(boxes []outline.Box, direction float64) (chosen []int) {
	const most, leastElongation, bestElongation = 6, 1.5, 20
	misfits := make([]float64, len(boxes))
	for i, box := range boxes {
		if width, height := box.Facing(direction).Size(); width >= leastElongation*height {
			chosen, misfits[i] = append(chosen, i), math.Abs(math.Log(width/height/bestElongation))
		}
	}
	slices.SortStableFunc(chosen, func(i, k int) int { return cmp.Compare(misfits[i], misfits[k]) })
	return chosen[:min(len(chosen), most)]
}

func joined(samples []sample) (all reading) {
	for _, sampled := range samples {
		all.glyphs = append(all.glyphs, sampled.glyphs...)
	}
	return all
}

// turnOf returns the turn of a page whose text runs in a direction. That is the direction itself, unless
// the samples are lone narrow characters, or columns of upright ones.
func (s *Scan) turnOf(ctx context.Context, direction float64, samples []sample) (int, []sample, error) {
	turn, read := int(math.Round(direction/90))*90, joined(samples).inked()
	if len(read) <= len(samples) {
		return 0, nil, nil
	}
	if turn == 0 || !mostlyIdeographs(read.text()) {
		return turn, samples, nil
	}
	longest := slices.MaxFunc(samples, func(a, b sample) int { return len(a.inked()) - len(b.inked()) })
	vertical, err := s.isVertical(ctx, longest.reading)
	if vertical {
		turn -= 90
	}
	return turn, samples, err
}

// isVertical reports whether the characters of a line lie on their sides in its strip, as those of a vertical line do.
// The recognizer reads those as well as upright ones, but not ones that lie on the other side.
// So each character is turned to the right by itself, and only a vertical line still reads the same.
func (s *Scan) isVertical(ctx context.Context, r reading) (bool, error) {
	const most = 12
	spans, height := r.numberWords(), r.strip.Height
	spans = spans[:min(len(spans), most)]
	turned := raster.New(len(spans)*height, height)
	for i, word := range spans {
		margin := max(height-(word.to-word.from), 0) / 2
		cell := r.strip.Crop(image.Rect(word.from, 0, word.to, height))
		cell = cell.Window(image.Rect(-margin, 0, height-margin, height), *r.strip.Pixel(0, 0)).Orient(raster.TurnRight)
		for y := range height {
			copy(turned.Row(y)[i*height*raster.Channels:], cell.Row(y))
		}
	}
	again, err := s.readStrip(ctx, turned)
	same := 0
	for _, g := range again {
		if slices.ContainsFunc(r.glyphs, func(first glyph) bool { return first.text == g.text && !g.isSpace() }) {
			same++
		}
	}
	return 3*same >= 2*len(spans), err
}
