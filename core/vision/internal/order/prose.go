package order

import (
	"math"
	"slices"
)

// A flank is the column of text that borders a strip of white space.
type flank struct {
	Item
	// paragraphs has the runs of rows that wrap into each other, lone rows among them.
	paragraphs [][]group
	// wraps counts the rows that run on into the next, and long those that are long enough to.
	wraps, long int
}

// flanks returns the two columns beside a cut, or false if it has text on one side only. It also counts the columns further off that are not prose.
func (c cut) flanks(bands []group, unit float64) (left, right flank, others int, ok bool) {
	before, after := c.sides(bands)
	if len(before) == 0 || len(after) == 0 {
		return left, right, 0, false
	}
	lefts, rights := columnsOf(before, leastGutter*unit), columnsOf(after, leastGutter*unit)
	for _, column := range slices.Concat(lefts[:len(lefts)-1], rights[1:]) {
		if column.width() < leastColumn*unit {
			others++
		}
	}
	return flankOf(lefts[len(lefts)-1]), flankOf(rights[0]), others, true
}

// leastColumn is the narrowest column of prose, in line heights.
const leastColumn = 4.5

func flankOf(column group) flank {
	f, rows, unit := flank{Item: column.Item}, rowsOf(column.items), lineHeight(column.items)
	widths := make([]float64, len(rows))
	for i, row := range rows {
		widths[i] = row.width()
	}
	slices.Sort(widths)
	measure := max(widths[len(widths)*9/10], leastColumn*unit) // a title may be wider than the text
	start := 0
	for i, row := range rows {
		long := row.width() > measure/2 && isWordy(row.Text)
		if long && i+1 < len(rows) && runsOn(row, rows[i+1], measure, unit) {
			f.wraps, f.long = f.wraps+1, f.long+1
			continue
		}
		if long && start == i {
			f.long++
		}
		f.paragraphs, start = append(f.paragraphs, rows[start:i+1]), i+1
	}
	return f
}

// runsOn reports whether a row wraps into the next. A small letter there is such good evidence that ragged and double-spaced text passes.
func runsOn(row, next group, measure, unit float64) bool {
	pitch, fill, ink := (next.middle()-row.middle())/unit, row.width()/measure, 0.0
	for _, item := range row.items {
		ink += item.width()
	}
	if startsLower(next.Text) {
		return fill > 0.6 && pitch < 2.2
	}
	return fill > 0.85 && !isLabel(next.items[0].Text) && (pitch < 1.7 || pitch < 2.2 && startsCaseless(next.Text)) && ink > 0.7*row.width()
}

func (f flank) isProse() bool { return f.wraps > 0 && 2*f.wraps >= f.long }

func (f flank) rows() (count int) {
	for _, paragraph := range f.paragraphs {
		count += len(paragraph)
	}
	return count
}

func extent(paragraph []group) Item {
	return Item{Top: paragraph[0].Top, Bottom: paragraph[len(paragraph)-1].Bottom}
}

// pairs counts the paragraphs that stand beside one in another flank as the cells of a row do: with a common top or middle, and beside no other.
func (f flank) pairs(other flank, unit float64) (count int) {
	others := other.paragraphs
	for i, paragraph := range f.paragraphs {
		a := extent(paragraph)
		for len(others) > 0 && extent(others[0]).Bottom < a.Top+unit/2 {
			others = others[1:]
		}
		if len(others) == 0 {
			break
		}
		b := extent(others[0])
		clearOf := func(rest [][]group) bool { return len(rest) == 0 || rest[0][0].Top > max(a.Bottom, b.Bottom)-unit/2 }
		aligned := min(math.Abs(a.Top-b.Top), math.Abs(a.middle()-b.middle()), math.Abs(a.Bottom-b.Bottom)) < unit/3
		if aligned && clearOf(others[1:]) && clearOf(f.paragraphs[i+1:]) {
			count++
		}
	}
	return count
}

// isGutter reports whether a cut parts columns that are read one after another.
func isGutter(bands []group, c cut, unit float64) bool {
	left, right, narrow, ok := c.flanks(bands, unit)
	if !ok || !left.isProse() && !right.isProse() {
		return false
	}
	pairs, paragraphs := left.pairs(right, unit), len(left.paragraphs)+len(right.paragraphs)
	paired := float64(2*pairs) / float64(paragraphs)
	if left.isProse() && right.isProse() {
		if right.Left-left.Right < unit && left.wraps+right.wraps < 4 { // the spaces of two lines may well line up
			return false
		}
		cellSized := left.rows()+right.rows() <= 4*paragraphs && min(left.wraps, right.wraps) > 1
		return !(paired > 0.7 && (narrow > 0 || pairs >= 3 && cellSized && !hasHeadings(left, right)))
	}
	// The other side may be a short last column, a list, a figure or a table. If it is narrow, it holds labels or amounts.
	before, after := c.sides(bands)
	prose, other := left, bounds(after)
	if right.isProse() {
		prose, other = right, bounds(before)
	}
	sparse := min(len(left.paragraphs), len(right.paragraphs))
	independent := 2*pairs < sparse && sparse >= 3 || other.width() > 0.6*prose.width() && paired < 0.5
	return prose.wraps >= 3 && independent
}

// hasHeadings reports whether lone rows alternate with paragraphs on both sides, as in two columns whose sections happen to be level.
func hasHeadings(flanks ...flank) bool {
	for _, f := range flanks {
		headings := 0
		for i := 1; i < len(f.paragraphs); i++ {
			if len(f.paragraphs[i-1]) == 1 && len(f.paragraphs[i]) > 1 {
				headings++
			}
		}
		if 5*headings < 2*len(f.paragraphs) {
			return false
		}
	}
	return true
}
