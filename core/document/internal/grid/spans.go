package grid

import (
	"cmp"
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// lattice holds the cell at each column and row, while cells are joined.
type lattice struct {
	size  image.Point
	cells []*Cell
}

func (l lattice) at(x, y int) *Cell { return l.cells[y*l.size.X+x] }

// join makes one cell of a span, unless that would cut a cell, or join more than most cells that have text.
func (l lattice) join(span image.Rectangle, most int) {
	if !span.In(image.Rectangle{Max: l.size}) {
		return
	}
	joined := &Cell{Span: span}
	for y := span.Min.Y; y < span.Max.Y; y++ {
		for x := span.Min.X; x < span.Max.X; x++ {
			cell := l.at(x, y)
			if cell.Span.Min == image.Pt(x, y) && len(cell.Texts) > 0 {
				joined.Texts, most = append(joined.Texts, cell.Texts...), most-1
			}
			if !cell.Span.In(span) || most < 0 {
				return
			}
		}
	}
	l.put(joined)
}

func (l lattice) put(cell *Cell) {
	for y := cell.Span.Min.Y; y < cell.Span.Max.Y; y++ {
		for x := cell.Span.Min.X; x < cell.Span.Max.X; x++ {
			l.cells[y*l.size.X+x] = cell
		}
	}
}

func (t *table) newLattice() lattice {
	size := image.Pt(len(t.xs)-1, len(t.ys)-1)
	l := lattice{size, make([]*Cell, size.X*size.Y)}
	for i := range l.cells {
		l.cells[i] = &Cell{Span: image.Rect(0, 0, 1, 1).Add(image.Pt(i%size.X, i/size.X))}
	}
	return l
}

func (t *table) boxOf(span image.Rectangle) image.Rectangle {
	return image.Rect(t.xs[span.Min.X].at, t.ys[span.Min.Y].at, t.xs[span.Max.X].at, t.ys[span.Max.Y].at)
}

func (t *table) gridOf(l lattice) Grid {
	g := Grid{Rows: l.size.Y, Columns: l.size.X, Ruled: mostlyRuled(t.xs) && mostlyRuled(t.ys)}
	for i, cell := range l.cells {
		if cell.Span.Min == image.Pt(i%l.size.X, i/l.size.X) {
			slices.Sort(cell.Texts)
			g.Cells = append(g.Cells, Cell{cell.Span, t.boxOf(cell.Span), cell.Texts})
		}
	}
	return g
}

// cells puts the texts in their cells, and joins those that the page shows to be one.
func (t *table) cells() Grid {
	l := t.newLattice()
	for i, text := range t.texts {
		centre := geom.Centre(text.Box)
		cell := l.at(slot(t.xs, centre.X), slot(t.ys, centre.Y))
		cell.Texts = append(cell.Texts, i)
	}
	for _, text := range t.texts {
		core := geom.Core(text.Box)
		slack := min(t.unit/2, core.Dx()/2)
		span := image.Rect(slot(t.xs, core.Min.X+slack), slot(t.ys, core.Min.Y+1), slot(t.xs, core.Max.X-slack)+1, slot(t.ys, core.Max.Y-1)+1)
		if geom.Area(span) > 1 && !t.isParted(span) {
			l.join(span, 1)
		}
	}
	t.joinAboveShortRules(l)
	t.joinWhereRulesStop(l)
	return t.gridOf(l)
}

// joinWhereRulesStop joins the cells on either side of an edge that has a line elsewhere, but not between them.
func (t *table) joinWhereRulesStop(l lattice) {
	for _, step := range []image.Point{{1, 0}, {0, 1}} {
		most := 1
		if step.Y == 1 && mostlyRuled(t.xs) && mostlyRuled(t.ys) { // the text of a tall cell may wrap across the edge
			most = 2
		}
		for y := step.Y; y < l.size.Y; y++ {
			for x := step.X; x < l.size.X; x++ {
				before, after := l.at(x-step.X, y-step.Y), l.at(x, y)
				ruled := step.X == 1 && t.xs[x].ruled || step.Y == 1 && t.ys[y].ruled
				span := before.Span.Union(after.Span)
				if ruled && before != after && geom.Area(span) == geom.Area(before.Span)+geom.Area(after.Span) && !t.isParted(span) {
					l.join(span, most)
				}
			}
		}
	}
}

// joinAboveShortRules gives a heading the columns that the line under it spans, as in a table with no upright lines.
func (t *table) joinAboveShortRules(l lattice) {
	for _, rule := range t.rules.Across {
		row := slot(t.ys, rule.Min.Y-t.unit/2)
		span := image.Rect(slot(t.xs, rule.Min.X+t.unit), row, slot(t.xs, rule.Max.X-t.unit)+1, row+1)
		if len(t.rules.Down) == 0 && row < l.size.Y/2 && span.Dx() > 1 && span.Dx() < l.size.X {
			l.join(span, 1)
		}
	}
}

// isParted reports whether a line runs between any two cells of a span.
func (t *table) isParted(span image.Rectangle) bool {
	box := t.boxOf(span)
	runs := func(rules []image.Rectangle, edges []edge, box image.Rectangle) bool {
		return slices.ContainsFunc(edges, func(e edge) bool {
			length := 0
			for _, rule := range rules {
				if off := geom.Centre(rule).Y - e.at; max(off, -off) <= t.unit*2/3 {
					length += max(geom.SharedWidth(rule, box), 0)
				}
			}
			return e.ruled && length > min(box.Dx()/2, 2*t.unit)
		})
	}
	return runs(t.rules.Across, t.ys[span.Min.Y+1:span.Max.Y], box) ||
		runs(transposed(t.rules.Down), t.xs[span.Min.X+1:span.Max.X], geom.Transpose(box))
}

// takeSpans lets texts spread over the empty cells that a model gives them, if the model has every text where the page has it.
func (t *table) takeSpans(g *Grid, seen []*Cell) {
	l := t.newLattice()
	for i, cell := range g.Cells {
		if slices.ContainsFunc(cell.Texts, func(text int) bool { return seen[text] != nil && !seen[text].Span.Overlaps(cell.Span) }) {
			return
		}
		l.put(&g.Cells[i])
	}
	for _, cell := range g.Cells {
		// A gap in a column of numbers is an empty cell, whatever the model says.
		if len(cell.Texts) > 0 && !t.texts[cell.Texts[0]].Number {
			if span := cmp.Or(seen[cell.Texts[0]], &cell).Span; span.In(image.Rectangle{Max: l.size}) && !t.isParted(span) {
				l.join(span, 1)
			}
		}
	}
	*g = t.gridOf(l)
}
