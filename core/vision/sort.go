package vision

import (
	"math"
	"unicode/utf8"

	"github.com/pir/pir/core/vision/internal/bidi"
	"github.com/pir/pir/core/vision/internal/order"
	"github.com/pir/pir/core/vision/internal/outline"
)

// Sort puts the lines in reading order, by the page's turn and skew: columns of prose one after another, and a table's cells row by row.
// Where most of the text is vertical or runs from right to left, the page is read from the right.
func (p *Page) Sort() {
	var vertical, rightToLeft int
	for _, line := range p.Lines {
		length := utf8.RuneCountInString(line.Text)
		if !line.Vertical {
			length = -length
		}
		vertical, rightToLeft = vertical+length, rightToLeft+bidi.Balance(line.Text)
	}
	// The package order knows only lines that run to the right and follow each other downwards.
	toFlow := func(box [4][2]int) (flowing outline.Box) {
		for i, corner := range box {
			x, y := p.ToUpright(float64(corner[0]), float64(corner[1]))
			if vertical > 0 {
				x, y = y, -x
			} else if rightToLeft > 0 {
				x = -x
			}
			flowing[i] = outline.Point{X: x, Y: y}
		}
		return flowing
	}
	items := make([]order.Item, len(p.Lines))
	for i, line := range p.Lines {
		item := itemOf(toFlow(line.Box))
		if len(line.Words) > 0 { // which have no margin that could hide a narrow gutter
			item.Left, item.Right = math.Inf(1), math.Inf(-1)
			for _, word := range line.Words {
				ink := itemOf(toFlow(word.Box))
				item.Left, item.Right = min(item.Left, ink.Left), max(item.Right, ink.Right)
			}
		}
		items[i] = item
		items[i].Text = line.Text
	}
	sorted := make([]Line, len(p.Lines))
	for place, i := range order.Sort(items, vertical > 0) {
		sorted[place] = p.Lines[i]
	}
	copy(p.Lines, sorted)
}

// itemOf sets a box level about its centre, so that a line that leans is no higher than its text.
func itemOf(box outline.Box) order.Item {
	width, height := box.Size()
	if math.Abs(math.Remainder(box.Angle(), 180)) > 45 {
		width, height = height, width
	}
	centre := box.Centre()
	return order.Item{Left: centre.X - width/2, Top: centre.Y - height/2, Right: centre.X + width/2, Bottom: centre.Y + height/2}
}
