package vision

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// sureScore is the score from which a reading needs no second opinion.
const sureScore = 0.95

// faintBoxThreshold is the least score of a box that is given to the recognizer, by default.
const faintBoxThreshold = 0.4

// A reading is what the recognizer makes of a box when the text is taken to run along its top side.
type reading struct {
	box outline.Box
	// strip is the box cut out and set level. The places of the glyphs are in its pixels.
	strip *raster.Image
	glyphs
}

// evidence grows with each glyph that is likelier right than wrong. Text that is turned gives fewer glyphs, and less likely ones.
func (r reading) evidence() (sum float64) {
	for _, g := range r.inked() {
		sum += math.Pow(float64(g.score), 4)
	}
	return sum
}

// better reports whether some evidence clearly outweighs another. Digits such as 8.00 read as well either way up, and must stay.
func better(evidence, than float64) bool { return evidence > 1.1*than+0.5 }

// Recognize reads a line of [Scan.Find], and returns it with its text and words. One that has text is returned as it is.
func (s *Scan) Recognize(ctx context.Context, line Line) (Line, error) {
	if line.Text != "" {
		return line, nil
	}
	box := outline.FromCorners(line.Box)
	if box.Corners(s.pixels.Bounds().Max) != line.Box {
		return line, fmt.Errorf("the box %v is not on the image", line.Box)
	}
	read := s.readLevel
	if width, height := box.Squared().Size(); 2*int(height) >= 3*int(width) {
		read = s.readTall
	}
	r, err := read(ctx, box)
	if err != nil {
		return line, err
	}
	isFaint := s.options.BoxThreshold == 0 && line.Score > 0 && line.Score < defaultBoxThreshold
	if isFaint && (r.score() < sureScore || !strings.ContainsFunc(r.text(), func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) })) {
		return line, nil
	}
	return s.line(r, box.Angle()), nil
}

// readLevel turns a line over if the orientation classifier says so, and it then reads better.
func (s *Scan) readLevel(ctx context.Context, box outline.Box) (reading, error) {
	r, err := s.read(ctx, box)
	if err != nil || s.ocr.lineClassifier == nil {
		return r, err
	}
	way, err := s.ocr.lineClassifier.predict(ctx, r.strip, &s.ocr.lineClassifier.recipe)
	if err != nil || way.Classes[0].ID == 0 {
		return r, err
	}
	return s.readOver(ctx, r)
}

// readOver returns the reading of a box from its other end if that is better, and else the given one.
func (s *Scan) readOver(ctx context.Context, r reading) (reading, error) {
	over, err := s.read(ctx, r.box.Turned(2))
	if better(over.evidence(), r.evidence()) {
		return over, err
	}
	return r, err
}

// readTall reads a box that stands across the page's lines: text that runs down or up the page, or one narrow character.
func (s *Scan) readTall(ctx context.Context, box outline.Box) (reading, error) {
	const narrowestGlyph = 4
	r, err := s.read(ctx, box.Turned(1))
	if err == nil && r.score() < sureScore {
		r, err = s.readOver(ctx, r)
	}
	if width, height := box.Size(); err != nil || height > narrowestGlyph*width || len(r.inked()) > 1 && r.score() >= sureScore {
		return r, err
	}
	level, err := s.read(ctx, box)
	if len(level.inked()) == 0 || len(r.inked()) > 1 && better(r.evidence(), level.evidence()) {
		return r, err
	}
	return level, err
}

func (s *Scan) read(ctx context.Context, box outline.Box) (r reading, err error) {
	// The box is cut out as it lies and then turned, which gives PaddleOCR's pixels.
	squared := box.Squared()
	lying := squared.Facing(0)
	r = reading{box: box, strip: s.pixels.Straighten(lying).Orient(undo(90 * slices.Index(lying[:], squared[0])))}
	r.glyphs, err = s.readStrip(ctx, r.strip)
	return r, err
}

// readStrip reads a line that is too long for the recognizer in pieces that overlap.
func (s *Scan) readStrip(ctx context.Context, strip *raster.Image) (glyphs, error) {
	const longest, piece, overlap = 50, 30, 4 // in heights of the line
	height := strip.Height
	if strip.Width <= longest*height {
		return s.readPiece(ctx, strip)
	}
	var read glyphs
	pieces := (strip.Width + piece*height - 1) / (piece * height)
	for i := range pieces {
		seam := i * (strip.Width / pieces)
		bounds := image.Rect(seam-overlap*height/2, 0, seam+strip.Width/pieces+pieces+overlap*height/2, height).Intersect(strip.Bounds())
		next, err := s.readPiece(ctx, strip.Crop(bounds))
		if err != nil {
			return nil, err
		}
		for k := range next {
			next[k].at += float64(bounds.Min.X)
		}
		read = splice(read, next, float64(seam), float64(height))
	}
	return read, nil
}

// splice joins two readings that overlap around a seam, at the nearest glyph on which they agree.
// Cutting at the seam itself could lose or double a glyph that they place on either side of it.
func splice(left, right glyphs, seam, height float64) glyphs {
	before := func(read glyphs, at float64) int {
		i, _ := slices.BinarySearchFunc(read, at, func(g glyph, at float64) int { return int(math.Copysign(1, g.at-at)) })
		return i
	}
	end, start, least := before(left, seam), before(right, seam), math.Inf(1)
	for i := before(left, seam-height); i < before(left, seam+height); i++ {
		for k, g := range right[:before(right, seam+height)] {
			apart := math.Abs(g.at - left[i].at)
			if cost := 8*apart + math.Abs(g.at-seam); g.text == left[i].text && apart < height/4 && cost < least {
				end, start, least = i, k, cost
			}
		}
	}
	return append(left[:end], right[start:]...)
}

// readPiece first runs a short line at little more than its own width, since padding costs as much as text.
// The recognizer was trained with the padding, so a line that leaves any doubt is read again with it.
func (s *Scan) readPiece(ctx context.Context, strip *raster.Image) (glyphs, error) {
	const widthStep, leastPadding = 32, 16
	f, err := s.recognition.prepare(strip)
	if err != nil {
		return nil, err
	}
	padded, narrow := f.padded.X, roundUp(f.content.X+leastPadding, widthStep)
	if narrow < padded && s.ocr.recognizer.feeds.image.Shape[3] == tensor.Unknown {
		f.padded.X = narrow
		if read, sure, err := s.decode(ctx, f); sure || err != nil {
			return read, err
		}
		f.padded.X = padded
	}
	read, _, err := s.decode(ctx, f)
	return read, err
}

func (s *Scan) decode(ctx context.Context, f *frame) (read glyphs, sure bool, err error) {
	const sureGlyph = 0.9
	outputs, err := s.ocr.recognizer.run(ctx, s.recognition, f)
	if err != nil {
		return nil, false, err
	}
	width, _ := f.toSource(1, 1)
	if read, err = decodeCTC(s.recognition.labels, outputs, width); err != nil {
		return nil, false, fmt.Errorf("%s: %w", ReadText, err)
	}
	doubtful := slices.ContainsFunc(read, func(g glyph) bool { return g.score < sureGlyph })
	return read, len(read) > 0 && !doubtful && !nearlySpaced(outputs[0]), nil
}
