package grid

import (
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// A band is the text between two edges of rows, by column.
type band struct {
	columns map[int][]int
	bounds  image.Rectangle
}

func (t *table) bands() []band {
	bands := make([]band, len(t.ys)-1)
	for i := range bands {
		bands[i].columns = map[int][]int{}
	}
	for i, text := range t.texts {
		centre := geom.Centre(text.Box)
		b, column := &bands[slot(t.ys, centre.Y)], slot(t.xs, centre.X)
		b.columns[column], b.bounds = append(b.columns[column], i), b.bounds.Union(geom.Core(text.Box))
	}
	return bands
}

// joinWrappedRows removes the edges that only part the lines of a cell. Seen, if it is given, has a model's cell for each text.
func (t *table) joinWrappedRows(seen []*Cell) {
	bands := t.bands()
	var gaps []int // those above the rows that have a first cell
	for i := 1; i < len(bands); i++ {
		if len(bands[i].columns[0]) > 0 && len(bands[i].columns) > 1 && !bands[i-1].bounds.Empty() {
			gaps = append(gaps, bands[i].bounds.Min.Y-bands[i-1].bounds.Max.Y)
		}
	}
	rowGap, ruledRows := geom.Median(gaps), countRuled(t.ys) > 1 && 2*(countRuled(t.ys)+1) > len(gaps)+1
	edges, row := []edge{t.ys[0]}, bands[0]
	for i, next := range bands[1:] {
		sparser := len(next.columns) < len(row.columns)
		gap := next.bounds.Min.Y - bands[i].bounds.Max.Y
		tight := 4*gap < 3*rowGap
		// A text that is centred beside a cell of two lines lies half a line from each.
		staggered := gap < t.unit/4 && tight && len(next.columns) != len(row.columns)
		wraps := ruledRows && (sparser || tight || mostlyRuled(t.xs)) || sparser && (tight || t.allLower(next) || shareCells(row, next, seen))
		if t.ys[i+1].ruled || !wraps && !staggered || !t.mayContinue(row, next) {
			edges, row = append(edges, t.ys[i+1]), next
			continue
		}
		for column, texts := range next.columns {
			row.columns[column] = append(row.columns[column], texts...)
		}
	}
	t.ys = append(edges, t.ys[len(t.ys)-1])
}

// mayContinue is false if a column has a number on both sides: those do not wrap.
func (t *table) mayContinue(row, next band) bool {
	isNumber := func(i int) bool { return t.texts[i].Number }
	for column, texts := range next.columns {
		if slices.ContainsFunc(texts, isNumber) && slices.ContainsFunc(row.columns[column], isNumber) {
			return false
		}
	}
	return true
}

func (t *table) allLower(b band) bool {
	for _, texts := range b.columns {
		if !t.texts[texts[0]].Lower {
			return false
		}
	}
	return true
}

// shareCells reports whether a model puts each text of next in the cell of the one above it.
func shareCells(row, next band, seen []*Cell) bool {
	for column, texts := range next.columns {
		above := row.columns[column]
		if seen == nil || len(above) == 0 || seen[texts[0]] == nil || seen[texts[0]] != seen[above[0]] {
			return false
		}
	}
	return true
}
