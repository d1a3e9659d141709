package vision

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pir/pir/core/vision/internal/dash"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/internal/script"
)

// withDashes returns a page's lines with a hyphen for each cell that holds only a dash. The detector misses most of
// those, and the recognizer takes some of the rest for another character, such as the Chinese numeral one.
func (s *Scan) withDashes(page *Page) []Line {
	if page.flow().vertical {
		return page.Lines
	}
	hasIdeographs := slices.ContainsFunc(page.Lines, func(l Line) bool { return l.Text != "一" && strings.ContainsFunc(l.Text, script.IsIdeograph) })
	isDoubtful := func(l Line) bool {
		text := strings.TrimSpace(l.Text)
		return utf8.RuneCountInString(text) == 1 && !script.IsDash(text) && (text != "一" || !hasIdeographs)
	}
	var sure []outline.Box
	for _, line := range page.Lines {
		if !isDoubtful(line) {
			sure = append(sure, outline.FromCorners(line.Box))
		}
	}
	lines, angle := page.Lines, float64(page.Turn)+page.Skew
	for _, d := range dash.Find(s.pixels, sure, angle) {
		along, across := d.Box.Extent(angle)
		lines = slices.DeleteFunc(lines, func(l Line) bool {
			if !isDoubtful(l) {
				return false
			}
			ownAlong, ownAcross := outline.FromCorners(l.Box).Extent(angle)
			return along.Gap(ownAlong) < 0 && across.Gap(ownAcross) < -min(across.Length(), ownAcross.Length())/2
		})
		word := Word{Text: "-", Score: float32(d.Fill), Box: d.Box.Corners(s.pixels.Bounds().Max)}
		lines = append(lines, Line{Text: word.Text, Score: word.Score, Box: word.Box, Words: []Word{word}})
	}
	return lines
}
