// Package dash finds the cells of a table that hold only a dash. A text detector passes over so little ink.
package dash

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// Dash is a short level bar that stands alone in a row of text, above or below a cell of another row.
type Dash struct {
	// Box is as high as the text of its row.
	Box outline.Box
	// Fill is the share of the bar's bounds that is ink.
	Fill float64
}

// longestCell, in heights of its line, tells a table's columns from those of prose, where a speck must not become a dash.
const longestCell = 15

// A cell is a line of text, on a page that is set level.
type cell struct{ along, across outline.Range }

func middle(r outline.Range) float64 { return (r.From + r.To) / 2 }

func widened(r outline.Range, by float64) outline.Range {
	return outline.Range{From: r.From - by, To: r.To + by}
}

// Find searches the gaps between the lines that have been read, which run at an angle.
func Find(pixels *raster.Image, lines []outline.Box, angle float64) (dashes []Dash) {
	rows := rowsOf(lines, angle)
	// Columns lie where a row has several cells. A cell's dash may be aligned otherwise than its heading.
	var columns []outline.Range
	for _, row := range rows {
		for _, c := range row {
			if len(row) > 1 && c.along.Length() < longestCell*c.across.Length() {
				columns = append(columns, widened(c.along, 2*c.across.Length()))
			}
		}
	}
	if columns = merged(columns); len(columns) == 0 {
		return nil
	}
	for _, row := range rows {
		for _, gap := range gapsOf(row, outline.Range{From: columns[0].From, To: columns[len(columns)-1].To}) {
			for _, bar := range sampleStrip(pixels, gap, angle).bars() {
				along := outline.Range{From: gap.along.From + float64(bar.left), To: gap.along.From + float64(bar.right)}
				if slices.ContainsFunc(columns, func(column outline.Range) bool { return column.Gap(along) < 0 }) {
					dashes = append(dashes, Dash{outline.Spanning(angle, widened(along, 1), gap.across), bar.fill})
				}
			}
		}
	}
	return dashes
}

// rowsOf groups the lines that lie side by side, each row from the left.
func rowsOf(lines []outline.Box, angle float64) (rows [][]cell) {
	cells := make([]cell, len(lines))
	for i, line := range lines {
		cells[i].along, cells[i].across = line.Extent(angle)
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(middle(a.across), middle(b.across)) })
	for _, c := range cells {
		if last := len(rows) - 1; last >= 0 && middle(c.across) < rows[last][0].across.To {
			rows[last] = append(rows[last], c)
		} else {
			rows = append(rows, []cell{c})
		}
	}
	for _, row := range rows {
		slices.SortFunc(row, func(a, b cell) int { return cmp.Compare(a.along.From, b.along.From) })
	}
	return rows
}

func merged(ranges []outline.Range) (apart []outline.Range) {
	slices.SortFunc(ranges, func(a, b outline.Range) int { return cmp.Compare(a.From, b.From) })
	for _, r := range ranges {
		if last := len(apart) - 1; last >= 0 && apart[last].Gap(r) <= 0 {
			apart[last] = apart[last].Union(r)
		} else {
			apart = append(apart, r)
		}
	}
	return apart
}

// gapsOf returns the parts of a range that a row leaves empty, each level with the cell beside it and of the row's usual height.
func gapsOf(row []cell, within outline.Range) (gaps []cell) {
	heights := make([]float64, len(row))
	for i, c := range row {
		heights[i] = c.across.Length()
	}
	slices.Sort(heights)
	height, from, beside := heights[len(heights)/2], within.From, row[0]
	for _, c := range append(slices.Clone(row), cell{along: outline.Range{From: within.To}}) {
		if to := min(c.along.From, within.To); to-from > height {
			level := middle(beside.across)
			gaps = append(gaps, cell{outline.Range{From: from, To: to}, outline.Range{From: level - height/2, To: level + height/2}})
		}
		from, beside = max(from, c.along.To), c
	}
	return gaps
}
