package vision

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/internal/script"
)

// line makes a line of a reading, on a page whose level lines run at an angle.
func (s *Scan) line(r reading, pageAngle float64) Line {
	downwards := math.Abs(math.Remainder(r.box.Angle()-pageAngle-90, 360)) < 45
	line := Line{Score: r.score(), Vertical: downwards && mostlyIdeographs(r.text())}
	corners := func(box outline.Box) [4][2]int {
		if line.Vertical {
			box = box.Turned(-1)
		}
		return box.Corners(s.pixels.Bounds().Max)
	}
	spans := r.numberWords()
	logical := r.logical()
	line.Text, line.Box = logical.text(), corners(r.box)
	words := make([]glyphs, len(spans))
	var order []int
	for _, g := range logical.inked() {
		if words[g.word] == nil {
			order = append(order, g.word)
		}
		words[g.word] = append(words[g.word], g)
	}
	width := float64(r.strip.Width)
	for _, i := range order {
		box := r.box.Slice(float64(spans[i].from)/width, float64(spans[i].to)/width)
		line.Words = append(line.Words, Word{Text: words[i].text(), Score: words[i].score(), Box: corners(box)})
	}
	return line
}

// A span is a range of a strip's columns.
type span struct{ from, to int }

// numberWords gives each glyph its word, and returns the words' columns. The recognizer's places are only good to about
// a character, so a word ends at the widest gap in the ink between its last glyph and the next word's first.
func (r reading) numberWords() (spans []span) {
	inked := r.strip.InkedColumns()
	column := func(at float64) int { return min(max(int(at), 0), len(inked)-1) }
	var previous *glyph
	spaced := false
	for i := range r.glyphs {
		g := &r.glyphs[i]
		switch {
		case g.isSpace():
			spaced = true
			continue
		case previous == nil:
			spans = append(spans, span{from: widestGap(inked, 0, column(g.at), 0).to})
		case spaced || standsAlone(previous.text) || standsAlone(g.text):
			last := &spans[len(spans)-1]
			gap := widestGap(inked, column(previous.at), column(g.at), column((previous.at+g.at)/2))
			last.to = max(gap.from, last.from)
			spans = append(spans, span{from: max(gap.to, last.to)})
		}
		g.word, previous, spaced = len(spans)-1, g, false
	}
	if previous != nil {
		last := &spans[len(spans)-1]
		last.to = max(widestGap(inked, column(previous.at), len(inked)-1, len(inked)).from, last.from)
	}
	// A dot may have no ink in the middle rows, and the widest gap may be the one between a character's own strokes.
	for _, g := range r.inked() {
		least, word := max(r.strip.Height/6, 1), &spans[g.word]
		if standsAlone(g.text) {
			least = max(r.strip.Height*3/5, 1)
		}
		if word.to-word.from < least {
			word.from = max(min(word.from, column(g.at)-least/2), 0)
			word.to = min(max(word.to, column(g.at)+least-least/2), len(inked))
		}
	}
	return spans
}

// widestGap returns the whole run of blank columns that has the most of them from first to last, or else an empty one at otherwise.
func widestGap(inked []bool, first, last, otherwise int) span {
	widest := span{otherwise, otherwise}
	for x := first; x <= last; x++ {
		gap := span{x, x}
		for gap.to <= last && !inked[gap.to] {
			gap.to++
		}
		if gap.to-gap.from > widest.to-widest.from {
			widest = gap
		}
		x = gap.to
	}
	for widest.from < widest.to && widest.from > 0 && !inked[widest.from-1] {
		widest.from--
	}
	for widest.from < widest.to && widest.to < len(inked) && !inked[widest.to] {
		widest.to++
	}
	return widest
}

// standsAlone reports whether a glyph is of a script that has no spaces, and a square for each character.
func standsAlone(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return script.IsIdeograph(r)
}

func mostlyIdeographs(text string) bool {
	balance := 0
	for _, r := range strings.TrimSpace(text) {
		if script.IsIdeograph(r) || unicode.Is(unicode.Hangul, r) {
			balance += 2
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			balance--
		}
	}
	return balance > 0
}
