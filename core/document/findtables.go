package document

import (
	"image"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/document/internal/grid"
	"github.com/pir/pir/internal/script"
)

// A candidate is a part of the page that may be a table, with the evidence for that.
type candidate struct {
	rect image.Rectangle
	// framed says that ruling lines bound it, and inFigure that the layout model takes it for a figure.
	framed, labelled, inFigure bool
}

// tableCandidates joins what ruling lines, the layout model and rows of short texts each suggest.
func (s *sheet) tableCandidates(pieces []piece) (candidates []candidate) {
	frames := s.frames()
	for _, frame := range frames {
		candidates = append(candidates, candidate{rect: frame, framed: true})
	}
	var unframed []image.Rectangle
	for _, r := range s.regions {
		if r.role == RoleTable {
			unframed = append(unframed, r.rect)
		}
	}
	for _, rect := range geom.Merge(append(unframed, s.alignedRuns(pieces)...), 0) {
		rect, framed := s.withinRules(rect, pieces)
		// Lines may frame only a part of a table, such as its numbers.
		if i := slices.IndexFunc(candidates, func(c candidate) bool { return c.rect.Overlaps(rect) }); i >= 0 && s.extends(rect, candidates[i].rect, pieces) {
			candidates = slices.Insert(candidates, i, candidate{rect: rect.Union(candidates[i].rect), framed: true})
		}
		candidates = append(candidates, candidate{rect: rect, framed: framed})
	}
	for i, c := range candidates {
		candidates[i].inFigure = s.regionAt(c.rect).role == RoleFigure
		candidates[i].labelled = slices.ContainsFunc(s.regions, func(r region) bool { return r.role == RoleTable && geom.Covered(c.rect, r.rect) > 0.5 })
	}
	return candidates
}

// extends reports whether a rectangle holds a frame, and text beside that on most of its rows.
func (s *sheet) extends(rect, frame image.Rectangle, pieces []piece) bool {
	inside, outside := partition(pieces, frame)
	beside, _ := partition(outside, image.Rect(rect.Min.X, frame.Min.Y, rect.Max.X, frame.Max.Y))
	return geom.Covered(frame, rect) > 0.8 && len(beside) > 1 && 2*len(rowsOf(beside)) > len(rowsOf(inside))
}

// frames returns the bounds of each set of lines that cross or meet.
func (s *sheet) frames() []image.Rectangle {
	var met []image.Rectangle
	for _, down := range s.rules.Down {
		joined := down
		for _, across := range s.rules.Across {
			if across.Overlaps(down.Inset(-s.unit / 4)) {
				joined = joined.Union(across)
			}
		}
		if joined != down {
			met = append(met, joined)
		}
	}
	return geom.Merge(met, 0)
}

// withinRules takes a caption off a table that starts or ends with a line, and reports whether it does both.
func (s *sheet) withinRules(rect image.Rectangle, pieces []piece) (image.Rectangle, bool) {
	var ruled image.Rectangle
	for _, rule := range s.rules.Across {
		if rule.Overlaps(rect.Inset(-s.unit)) && 4*geom.SharedWidth(rule, rect) > 3*rect.Dx() {
			ruled = ruled.Union(rule)
		}
	}
	if ruled.Dy() < 2*s.unit {
		return rect, false
	}
	isCells := func(top, bottom int) bool {
		inside, _ := partition(pieces, image.Rect(rect.Min.X, top, rect.Max.X, max(top, bottom)))
		return slices.ContainsFunc(rowsOf(s.cellTexts(inside)), func(r row) bool { return len(r.pieces) > 1 })
	}
	if !isCells(rect.Min.Y, ruled.Min.Y) {
		rect.Min.Y = ruled.Min.Y
	}
	if !isCells(ruled.Max.Y, rect.Max.Y) {
		rect.Max.Y = ruled.Max.Y
	}
	return rect, rect.Min.Y == ruled.Min.Y && rect.Max.Y == ruled.Max.Y
}

// alignedRuns returns the bounds of rows that each have several texts, with at least two gaps in all.
// A row with one short text may lie between them.
func (s *sheet) alignedRuns(pieces []piece) (runs []image.Rectangle) {
	var run image.Rectangle
	var length, skipped int
	end := func() {
		if length >= 2 {
			runs = append(runs, run)
		}
		run, length, skipped = image.Rectangle{}, 0, 0
	}
	for _, r := range rowsOf(s.cellTexts(pieces)) {
		rect := unionOf(r.pieces)
		if rect.Min.Y-run.Max.Y > (2+2*skipped)*s.unit || rect.Max.Y < run.Max.Y-s.unit {
			end()
		}
		if len(r.pieces) > 1 && !r.pieces[0].Vertical && !s.areProse(r.pieces) {
			run, length, skipped = run.Union(rect), length+len(r.pieces)-1, 0
		} else if skipped++; skipped > 1 || 3*rect.Dx() > 2*run.Dx() || s.regionAt(rect).role == RoleCaption || s.regionAt(rect).role == RoleHeading {
			end()
		}
	}
	end()
	return runs
}

func (s *sheet) areProse(pieces []piece) bool {
	return !slices.ContainsFunc(pieces, func(p piece) bool { return !s.regionAt(p.rect).prose })
}

// grow returns a table's bounds with the lines above and below it that keep to its columns. The layout model often
// leaves out a heading or the last rows, and a run of rows ends at a cell that wraps.
func (s *sheet) grow(t tabulation) image.Rectangle {
	columns := make([]image.Rectangle, t.Columns)
	for _, cell := range t.Cells {
		for _, text := range cell.Texts {
			if cell.Span.Dx() == 1 {
				columns[cell.Span.Min.X] = columns[cell.Span.Min.X].Union(t.parts[text].rect)
			}
		}
	}
	bounds, text := t.bounds, unionOf(t.parts)
	above, _ := partition(t.outside, image.Rect(bounds.Min.X-s.unit, 0, bounds.Max.X+s.unit, bounds.Min.Y))
	below, _ := partition(t.outside, image.Rect(bounds.Min.X-s.unit, bounds.Max.Y, bounds.Max.X+s.unit, s.image.Rect.Max.Y))
	upwards := byLines(above)
	slices.Reverse(upwards)
	for _, lines := range [][][]piece{upwards, byLines(below)} {
		for _, line := range lines {
			rect, parts := unionOf(line), s.cellTexts(line)
			gap := max(rect.Min.Y-text.Max.Y, text.Min.Y-rect.Max.Y)
			wraps := len(parts) == 1 && gap < s.unit/2 && rect.Min.Y > text.Min.Y && rect.Min.X > columns[0].Max.X
			if gap > 3*s.unit/2 || !wraps && (len(parts) == 1 || s.areProse(parts)) || !widen(columns, parts) {
				break
			}
			bounds, text = bounds.Union(rect), text.Union(rect)
		}
	}
	return bounds
}

// widen adds a line's texts to the columns that they lie in. It fails if one bridges two columns, two share one, or most have none.
func widen(columns []image.Rectangle, parts []piece) bool {
	homes := map[int]image.Rectangle{}
	for _, p := range parts {
		found := 0
		for i, column := range columns {
			if geom.SharedWidth(column, p.rect) > 0 {
				if found++; found > 1 || !homes[i].Empty() {
					return false
				}
				homes[i] = p.rect
			}
		}
	}
	for i, rect := range homes {
		columns[i] = columns[i].Union(rect)
	}
	return 2*len(homes) > len(parts)
}

// accepts reports whether a grid is a table, and not a chart, a framed page or prose in columns.
// The less else speaks for it, the more regular it must be.
func (c candidate) accepts(g grid.Grid, parts []piece) bool {
	var filled, spanning, numbers, wordy, markers, longest int
	columns := map[int]int{}
	for _, cell := range g.Cells {
		if len(cell.Texts) == 0 {
			continue
		}
		text := parts[cell.Texts[0]].Text
		filled, longest = filled+geom.Area(cell.Span), max(longest, len(cell.Texts))
		columns[cell.Span.Min.X]++
		marker, _ := listMarker(text + " x")
		switch {
		case geom.Area(cell.Span) > 1:
			spanning++
		case marker != "" && utf8.RuneCountInString(text) < 4 && cell.Span.Min.X == 0:
			markers++
		case script.IsNumber(text):
			numbers++
		case isProse(text) || unicode.IsLower(firstRune(text)):
			wordy++
		}
	}
	const mostLinesInACell = 20
	size := g.Rows * g.Columns
	switch {
	case g.Rows < 2 || len(columns) < 2 || longest > mostLinesInACell:
		return false
	case c.inFigure:
		return g.Ruled && 2*filled > size
	case g.Ruled || c.framed && c.labelled:
		return 8*filled > size
	case c.framed || c.labelled:
		return 3*filled > size && 3*wordy < 2*filled
	}
	regular := g.Rows >= 3 && 3*filled > 2*size && 5*spanning < filled && 5*wordy < 2*filled && longest <= 6
	return regular && (g.Columns > 2 || 2*markers < g.Rows && 2*numbers >= g.Rows)
}
