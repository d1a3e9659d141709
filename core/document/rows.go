package document

import (
	"image"
	"slices"
	"unicode/utf8"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/document/internal/grid"
	"github.com/pir/pir/internal/script"
)

// A row is the pieces that follow each other on one baseline.
type row struct {
	pieces []piece
	text   string
	// flow is its bounds, turned and mirrored so that the text runs to the right and the next row lies below.
	flow image.Rectangle
	// baseline is in the flow too. Size is the font's, and stroke the width of its lines, both in pixels.
	baseline     int
	size, stroke float64
	// bold is true only if the page's own text says so.
	bold   bool
	region region
}

// rowsOf joins pieces that are in reading order.
func rowsOf(pieces []piece) (rows []row) {
	mirrored := readsLeftwards(pieces)
	for _, p := range pieces {
		flow := p.rect
		if p.Vertical {
			flow = image.Rect(flow.Min.Y, -flow.Max.X, flow.Max.Y, -flow.Min.X)
		} else if mirrored {
			flow = image.Rect(-flow.Max.X, flow.Min.Y, -flow.Min.X, flow.Max.Y)
		}
		if n := len(rows) - 1; n >= 0 && geom.SideBySide(rows[n].flow, flow) && geom.Centre(flow).X > rows[n].flow.Max.X {
			rows[n].pieces, rows[n].flow = append(rows[n].pieces, p), rows[n].flow.Union(flow)
		} else {
			rows = append(rows, row{pieces: []piece{p}, flow: flow})
		}
	}
	for i := range rows {
		rows[i].text = rows[i].pieces[0].Text
		for _, p := range rows[i].pieces[1:] {
			rows[i].text += " " + p.Text
		}
	}
	return rows
}

func readsLeftwards(pieces []piece) bool {
	balance := 0
	for _, p := range pieces {
		balance += script.Leftwards(p.Text)
	}
	return balance > 0
}

// byLines groups level pieces by their places alone, from the top, and each line in the direction of its script.
func byLines(pieces []piece) (lines [][]piece) {
	boxes := make([]image.Rectangle, len(pieces))
	for i, p := range pieces {
		boxes[i] = p.rect
	}
	for i, line := range grid.LinesOf(boxes) {
		lines = append(lines, make([][]piece, max(line+1-len(lines), 0))...)
		lines[line] = append(lines[line], pieces[i])
	}
	mirrored := readsLeftwards(pieces)
	for _, line := range lines {
		if slices.SortFunc(line, func(a, b piece) int { return a.rect.Min.X - b.rect.Min.X }); mirrored {
			slices.Reverse(line)
		}
	}
	return lines
}

// The share of a font's size that lies between the baseline and the top of its letters.
const (
	latinAscent     = 0.74
	ideographAscent = 0.9
)

// measure finds the type of a row from its ink, and from its font where the page has its own text.
func (s *sheet) measure(r *row) {
	r.region = s.regionAt(unionOf(r.pieces))
	r.baseline, r.size = r.flow.Max.Y-r.flow.Dy()/4, 0.8*float64(r.flow.Dy())
	longest := slices.MaxFunc(r.pieces, func(a, b piece) int { return a.rect.Dx() - b.rect.Dx() })
	if set, found := s.ink.Measure(longest.rect); found && !longest.Vertical {
		r.baseline, r.size, r.stroke = set.Baseline, float64(set.Baseline-set.Top)/latinAscent, set.Stroke
		if 4*script.Count(r.text, script.IsIdeograph) > utf8.RuneCountInString(r.text) {
			r.size *= latinAscent / ideographAscent
		}
	}
	var sizes []float32
	r.bold = true
	for _, p := range r.pieces {
		for _, word := range p.Words {
			sizes, r.bold = append(sizes, word.FontSize), r.bold && word.Bold
		}
	}
	if size := float64(geom.Median(sizes)) * s.pixelsPerPoint; size > 0 {
		r.size = size
	} else {
		r.bold = false
	}
}

// style is that of a page's body text.
type style struct {
	size, stroke float64
	// pitch is the distance between the baselines of a paragraph.
	pitch float64
	bold  bool
}

func bodyStyle(rows []row) style {
	var sizes, strokes, pitches []float64
	bold := 0
	for i, r := range rows {
		for range 1 + min(utf8.RuneCountInString(r.text)/10, 6) { // long rows are the body's
			sizes, strokes = append(sizes, r.size), append(strokes, r.stroke)
			if r.bold {
				bold++
			}
		}
		if i > 0 && r.isUnder(rows[i-1]) {
			pitches = append(pitches, float64(r.baseline-rows[i-1].baseline))
		}
	}
	body := style{size: geom.Median(sizes), stroke: geom.Median(strokes), bold: 2*bold > len(sizes)}
	body.pitch = 1.5 * body.size
	if slices.Sort(pitches); len(pitches) > 2 {
		body.pitch = min(max(pitches[len(pitches)/3], body.size), 2.5*body.size)
	}
	return body
}

func (r row) isUnder(above row) bool {
	return geom.SharedWidth(r.flow, above.flow) > 0 && geom.Centre(r.flow).Y > above.flow.Max.Y-above.flow.Dy()/4
}

// standsOut reports whether a row is larger or bolder than the body.
func (r row) standsOut(body style) bool {
	heavy := r.stroke > 1.3*body.stroke && body.stroke > 0
	return r.size > 1.2*body.size || r.size > 0.9*body.size && (heavy || r.bold && !body.bold)
}

// firstWordWidth returns the room that a row's first word would have taken at the end of the row before.
func (r row) firstWordWidth() int {
	length := 0
	for _, c := range r.text {
		if c == ' ' || length > 0 && isSpaceless(c) {
			break
		}
		length++
	}
	return r.flow.Dx()*(length+1)/max(utf8.RuneCountInString(r.text), 1) + int(r.size)
}
