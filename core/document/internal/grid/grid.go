// Package grid finds the rows, columns and spans of a table from its ruling lines and the alignment of its text.
// A table model is asked only what the page leaves open: whether an empty cell belongs to its neighbour.
package grid

import (
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/document/internal/ink"
)

// Text is a run of words that lies in one cell.
type Text struct {
	Box image.Rectangle
	// Number says that it is one, and Lower that it starts in lower case, as a wrapped line may.
	Number, Lower bool
}

// Cell is a cell of a grid.
type Cell struct {
	// Span holds its columns along x and its rows along y.
	Span image.Rectangle
	Box  image.Rectangle
	// Texts are indices, in the order in which the texts were given.
	Texts []int
}

// Grid is a table's cells, row by row. They cover it, empty ones included.
type Grid struct {
	Rows, Columns int
	Cells         []Cell
	// Ruled says that lines part both its rows and its columns.
	Ruled bool
	// open is the table as the page alone shows it, if that leaves a question for a model.
	open *table
}

// table is a grid in the making.
type table struct {
	texts []Text
	rules ink.Rules
	unit  int
	// xs and ys are the edges of the columns and rows, the outer ones included.
	xs, ys []edge
}

// Find returns the grid of the texts within bounds. Each is in exactly one cell.
func Find(bounds image.Rectangle, texts []Text, rules ink.Rules) Grid {
	t := &table{texts: texts, rules: rules}
	boxes, cores, heights := make([]image.Rectangle, len(texts)), make([]image.Rectangle, len(texts)), make([]int, len(texts))
	for i, text := range texts {
		boxes[i], cores[i], heights[i] = text.Box, geom.Transpose(geom.Core(text.Box)), text.Box.Dy()
	}
	t.unit = max(geom.Median(heights), 2)
	lines := LinesOf(boxes)
	t.xs = fewestEdges(findEdges(bounds, boxes, lines, rules.Down, t.unit, true), boxes, lines)
	columns := make([]int, len(texts))
	for i, box := range boxes {
		columns[i] = slot(t.xs, geom.Centre(box).X)
	}
	t.ys = findEdges(geom.Transpose(bounds), cores, columns, transposed(rules.Across), t.unit, false)
	t.joinWrappedRows(nil)
	g := t.cells()
	if g.Ruled || !slices.ContainsFunc(g.Cells, func(c Cell) bool { return len(c.Texts) == 0 }) {
		return g
	}
	g.open = t
	return g.Advised(nil)
}

// WantsAdvice reports whether the grid has an empty cell that no lines bound.
func (g Grid) WantsAdvice() bool { return g.open != nil }

// Advised returns a grid that wants advice, as it is given the cells that a table model sees there.
func (g Grid) Advised(cells []Cell) Grid {
	t := *g.open
	seen := assign(cells, t.texts)
	t.joinWrappedRows(seen)
	advised := t.cells()
	t.takeSpans(&advised, seen)
	advised.open = g.open
	return advised
}

func transposed(rectangles []image.Rectangle) []image.Rectangle {
	all := make([]image.Rectangle, len(rectangles))
	for i, r := range rectangles {
		all[i] = geom.Transpose(r)
	}
	return all
}

// LinesOf numbers the lines of text that boxes lie on, from the top.
func LinesOf(boxes []image.Rectangle) []int {
	order, lines := make([]int, len(boxes)), make([]int, len(boxes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return geom.Centre(boxes[a]).Y - geom.Centre(boxes[b]).Y })
	line, first := -1, image.Rectangle{}
	for _, i := range order {
		if line < 0 || !geom.SideBySide(first, boxes[i]) {
			line, first = line+1, boxes[i]
		}
		lines[i] = line
	}
	return lines
}

// assign returns, for each text, the model's cell that covers most of it, or nil.
func assign(cells []Cell, texts []Text) []*Cell {
	owners := make([]*Cell, len(texts))
	for i, text := range texts {
		best := 0.5
		for k := range cells {
			if share := geom.Covered(geom.Core(text.Box), cells[k].Box); share > best {
				owners[i], best = &cells[k], share
			}
		}
	}
	return owners
}
