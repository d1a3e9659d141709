package document

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/internal/script"
)

// textBlocks joins the pieces that no table or figure has taken into paragraphs, headings, list items and captions.
func (s *sheet) textBlocks(pieces []piece, floats []draft) (drafts []draft) {
	rows := rowsOf(pieces)
	for i := range rows {
		s.measure(&rows[i])
	}
	body := bodyStyle(rows)
	for len(rows) > 0 {
		stack := 1
		for stack < len(rows) && areStacked(rows[stack-1], rows[stack], body) && !slices.ContainsFunc(floats, isBetween(rows[stack-1], rows[stack])) {
			stack++
		}
		for _, paragraph := range paragraphsOf(rows[:stack], body) {
			drafts = append(drafts, textBlock(paragraph, body, floats))
		}
		rows = rows[stack:]
	}
	nestLists(drafts, body)
	return drafts
}

func isBetween(a, b row) func(draft) bool {
	return func(d draft) bool {
		middle := geom.Centre(d.rect).Y
		return a.pieces[0].rect.Max.Y <= middle && middle <= b.pieces[0].rect.Min.Y && geom.SharedWidth(d.rect, b.pieces[0].rect) > 0
	}
}

// areStacked reports whether b lies under a with no more space than the lines of a paragraph have.
func areStacked(a, b row, body style) bool {
	scale := 1.0
	if a.standsOut(body) && b.standsOut(body) {
		scale = max(b.size/body.size, 1)
	}
	return b.isUnder(a) && float64(b.baseline-a.baseline) < 1.22*body.pitch*scale
}

// paragraphsOf parts evenly spaced rows wherever their type, their ends or their starts show a new paragraph.
func paragraphsOf(rows []row, body style) (paragraphs [][]row) {
	right := math.MinInt
	for _, r := range rows {
		right = max(right, r.flow.Max.X)
	}
	first := 0
	for i := 1; i <= len(rows); i++ {
		if i == len(rows) || startsParagraph(rows[first:i], rows[i], right, body) {
			paragraphs, first = append(paragraphs, rows[first:i]), i
		}
	}
	return paragraphs
}

func startsParagraph(before []row, next row, right int, body style) bool {
	last := before[len(before)-1]
	short := right-last.flow.Max.X > next.firstWordWidth()
	ended := short || endsSentence(last.text)
	lower := unicode.IsLower(firstRune(next.text))
	marker, _ := listMarker(next.text)
	inItem, _ := listMarker(before[0].text)
	switch indent := float64(next.flow.Min.X - last.flow.Min.X); {
	case last.region.role != next.region.role && (last.region.role == RoleCaption || next.region.role == RoleCaption):
		return true
	case marker != "" && (ended || inItem != "" || marker == "-"):
		return true
	case before[0].standsOut(body) && next.standsOut(body): // a heading of several lines need not fill them
		return max(last.size, next.size) > 1.2*min(last.size, next.size) && !lower
	case before[0].standsOut(body) && last.standsOut(body) && !lower, next.standsOut(body) && ended:
		return true
	case short && !lower:
		return true
	case inItem != "": // its later lines hang
		return len(before) > 1 && indent < -0.8*body.size && ended
	default:
		return ended && !lower && (indent > 0.8*body.size || len(before) > 1 && indent < -0.8*body.size)
	}
}

func textBlock(rows []row, body style, floats []draft) draft {
	var pieces []piece
	texts := make([]string, len(rows))
	for i, r := range rows {
		pieces, texts[i] = append(pieces, r.pieces...), r.text
	}
	d := draft{Block: Block{Role: RoleParagraph, Text: joinLines(texts...), Lines: linesOf(pieces)}, rect: unionOf(pieces), rank: pieces[0].rank, rows: rows}
	marker, _ := listMarker(d.Text)
	switch {
	case d.isCaption(floats, body):
		d.Role = RoleCaption
	case marker != "-" && d.isHeading(body):
		d.Role, d.Level = RoleHeading, headingLevel(rows[0], body)
	case marker != "":
		d.Role = RoleListItem
	}
	return d
}

// longestHeading counts characters.
const longestHeading = 160

func (d *draft) isHeading(body style) bool {
	length, first := utf8.RuneCountInString(d.Text), d.rows[0]
	if len(d.rows) > 3 || length > longestHeading || script.Count(d.Text, unicode.IsLetter) < 2 || strings.ContainsRune(",;，；。", lastRune(d.Text)) {
		return false
	}
	if first.size > 1.4*body.size {
		return true
	}
	if lastRune(d.Text) == '.' || unicode.IsLower(firstRune(d.Text)) {
		return false
	}
	return first.region.role == RoleHeading || !slices.ContainsFunc(d.rows, func(r row) bool { return !r.standsOut(body) })
}

// headingLevel goes by a heading's number, as in 2.1, or else by its size. A document's title has level 1.
func headingLevel(first row, body style) int {
	number := first.text[:len(first.text)-len(strings.TrimLeft(first.text, "0123456789."))]
	switch parts := strings.Count(strings.Trim(number, "."), ".") + 1; {
	case first.region.Label == "doc_title":
		return 1
	case parts > 1:
		return min(parts+1, 6)
	case first.size > 1.55*body.size:
		return 1
	case first.size > 1.08*body.size || number != "":
		return 2
	}
	return 3
}

var captionWords = []string{"figure", "fig.", "fig", "table", "tab.", "chart", "图", "表", "図"}

func (d *draft) isCaption(floats []draft, body style) bool {
	beside := slices.ContainsFunc(floats, func(f draft) bool { return f.Role != RoleFormula && f.rect.Inset(-int(3*body.pitch)).Overlaps(d.rect) })
	numbered := slices.ContainsFunc(captionWords, func(word string) bool {
		rest, found := strings.CutPrefix(strings.ToLower(d.Text), word)
		return found && unicode.IsDigit(firstRune(strings.TrimSpace(rest)))
	})
	if d.rows[0].region.role == RoleCaption {
		return numbered || beside && d.rows[0].size < 1.15*body.size
	}
	return beside && numbered && len(d.rows) <= 2
}

// nestLists sets the level of each list item from how far it is indented.
func nestLists(drafts []draft, body style) {
	var indents []int
	for i := range drafts {
		d, slack := &drafts[i], int(0.8*body.size)
		if d.Role != RoleListItem {
			indents = nil
			continue
		}
		if i > 0 && !d.rows[0].isUnder(drafts[i-1].rows[0]) { // a new column
			indents = nil
		}
		left := d.rows[0].flow.Min.X
		indents = append(slices.DeleteFunc(indents, func(outer int) bool { return outer > left-slack }), left)
		d.Level = len(indents)
	}
}

func (d *draft) isIndented() bool {
	return len(d.rows) > 1 && float64(d.rows[0].flow.Min.X-d.rows[1].flow.Min.X) > 0.8*d.rows[0].size
}

// fillsLastRow reports whether a paragraph runs to the end of its last line, as one does that is cut off there.
func (d *draft) fillsLastRow() bool {
	last := d.rows[len(d.rows)-1]
	if len(d.rows) == 1 {
		return isProse(last.text)
	}
	return d.rows[len(d.rows)-2].flow.Max.X-last.flow.Max.X < last.flow.Dx()/4
}
