package order

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/internal/script"
)

// rowsOf gathers the items that stand side by side, and joins their text. An item is compared with its nearest neighbour
// in the row, so that a row may bend, as in a photograph.
func rowsOf(items []Item) (rows []group) {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.middle(), b.middle()) })
	for len(items) > 0 {
		count := 1
		for count < len(items) && continuesRow(items[:count], items[count]) {
			count++
		}
		row := groupOf(items[:count:count])
		texts := make([]string, count)
		for i, item := range row.items {
			texts[i] = item.Text
		}
		row.Text = strings.Join(texts, " ")
		rows, items = append(rows, row), items[count:]
	}
	return rows
}

func continuesRow(row []Item, item Item) bool {
	const compared = 64 // bounds the work on an endless row
	apart := func(other Item) float64 { return max(other.Left-item.Right, item.Left-other.Right) }
	nearest := slices.MinFunc(row[max(len(row)-compared, 0):], func(a, b Item) int { return cmp.Compare(apart(a), apart(b)) })
	offset, lower, higher := item.middle()-nearest.middle(), min(item.height(), nearest.height()), max(item.height(), nearest.height())
	if -apart(nearest) > min(item.width(), nearest.width())/2 && offset > lower/4 { // it is under that one
		return false
	}
	return offset < max(0.4*higher, (higher-lower)/2)
}

// byRows orders a region that has no columns of prose. The lines of a table's cell stay together.
func byRows(items []Item) (sorted []Item) {
	unit := lineHeight(items)
	blocks := blocksOf(rowsOf(items), unit)
	columns := make([][]group, len(blocks))
	for i, block := range blocks {
		columns[i] = columnsOf(itemsOf(block), unit/2)
	}
	for i, block := range blocks {
		inTable := i > 0 && sameColumns(columns[i], columns[i-1]) || i+1 < len(blocks) && sameColumns(columns[i], columns[i+1])
		switch {
		case len(block) == 1 || len(columns[i]) == 1:
			sorted = append(sorted, itemsOf(raiseSpanning(block))...)
		case areCells(block, columns[i], inTable):
			sorted = appendCells(sorted, columns[i])
		default:
			for _, row := range joinWrapped(raiseSpanning(block)) {
				sorted = appendCells(sorted, row)
			}
		}
	}
	return sorted
}

func appendCells(sorted []Item, cells []group) []Item {
	for _, cell := range cells {
		sorted = append(sorted, itemsOf(rowsOf(cell.items))...)
	}
	return sorted
}

// blocksOf gathers the rows that are as close as the lines of a paragraph, or nearly so and clearly closer than the rows around them.
func blocksOf(rows []group, unit float64) (blocks [][]group) {
	pitch := func(i int) float64 { return rows[i+1].middle() - rows[i].middle() }
	isClose := func(i int) bool {
		widest := 0.0
		for near := max(i-2, 0); near <= min(i+2, len(rows)-2); near++ {
			widest = max(widest, pitch(near))
		}
		return pitch(i) <= 1.35*unit || pitch(i) <= 1.6*unit && widest > 1.3*pitch(i) && widest < 2*pitch(i)
	}
	start := 0
	for i := range rows {
		if i+1 == len(rows) || !isClose(i) {
			blocks, start = append(blocks, rows[start:i+1]), i+1
		}
	}
	return blocks
}

// sameColumns reports whether two blocks look like rows of one table.
func sameColumns(a, b []group) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	shared := 0
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Right < b[0].Left:
			a = a[1:]
		case b[0].Right < a[0].Left:
			b = b[1:]
		default:
			shared, a, b = shared+1, a[1:], b[1:]
		}
	}
	return shared >= 2 && len(a) == 0
}

// areCells reports whether each column of a block is one piece of text, such as a wrapped cell or an address, and not a value for each row.
func areCells(block, columns []group, inTable bool) bool {
	const mostLines = 8
	var tall, wrapped, longestWrapped, most int
	fewest, headed, listed, nested := math.MaxInt, true, false, false
	for _, column := range columns {
		lines := rowsOf(column.items)
		fewest, most, headed = min(fewest, len(lines)), max(most, len(lines)), headed && isLabel(lines[0].Text)
		if len(lines) == 1 {
			continue
		}
		tall++
		if isWrapped(column, lines) {
			wrapped, longestWrapped = wrapped+1, max(longestWrapped, len(lines))
		} else {
			listed = listed || listsValues(lines)
			nested = nested || slices.ContainsFunc(lines, func(line group) bool { return len(line.items) > 1 && !isWordy(line.Text) })
		}
	}
	centred := tall == 1 && len(block) > most
	switch {
	case nested: // several columns under one heading
		return false
	case inTable && (centred || fewest == 1 && longestWrapped == most):
		return true
	case listed:
		return false
	case inTable && wrapped > 0 && most <= mostLines || wrapped == tall && (inTable || wrapped > 1 && fewest < most):
		return true
	}
	return most <= mostLines && (headed || fewest < most && (inTable && fewest == 1 || len(columns) == 2))
}

// isWrapped reports whether a column is one piece of prose. Lines that all start with a capital are a list, however even they are.
func isWrapped(column group, lines []group) bool {
	f := flankOf(column)
	midSentence := slices.ContainsFunc(lines[1:], func(line group) bool { return startsLower(line.Text) || startsCaseless(line.Text) })
	return f.isProse() && midSentence && len(f.paragraphs) <= 2+len(lines)/3
}

// listsValues reports whether the lines of a column are numbers or labels.
func listsValues(lines []group) bool {
	values := 0
	for i, line := range lines {
		if script.IsNumber(line.Text) || i > 0 && isLabel(line.Text) {
			values++
		}
	}
	return 2*values >= len(lines)
}

// raiseSpanning moves the cells that are centred between two rows, and so span them, into the upper one.
func raiseSpanning(rows []group) (raised []group) {
	for i := 0; i < len(rows); i++ {
		row := rows[i]
		if i+2 < len(rows) && isBetween(rows[i+1], row, rows[i+2]) {
			row, i = groupOf(itemsOf(rows[i:i+2])), i+1
		}
		raised = append(raised, row)
	}
	return raised
}

func isBetween(row, above, below group) bool {
	up, down, unit := row.middle()-above.middle(), below.middle()-row.middle(), lineHeight(row.items)
	return up < 1.1*unit && math.Abs(up-down) < unit/3 && under(row, above) == 0 && under(row, below) == 0 && under(below, above) > 0
}

// under counts the items of a row that share some of their width with an item of another.
func under(row, other group) (count int) {
	others := other.items
	for _, item := range row.items {
		for len(others) > 0 && others[0].Right < item.Left {
			others = others[1:]
		}
		if len(others) > 0 && others[0].Left < item.Right {
			count++
		}
	}
	return count
}

// joinWrapped returns the cells of each row of a table without padding, where only the text shows that a cell has wrapped.
func joinWrapped(rows []group) (table [][]group) {
	for len(rows) > 0 {
		count := 1
		for count < len(rows) && wrapsFrom(rows[count], rows[0]) {
			count++
		}
		table, rows = append(table, columnsOf(itemsOf(rows[:count]), 0)), rows[count:]
	}
	return table
}

// wrapsFrom reports whether a row holds only the ends of cells that start in an earlier one.
func wrapsFrom(row, first group) bool {
	if len(row.items) >= len(first.items) || under(row, first) < len(row.items) {
		return false
	}
	lower, prose := 0, false
	for _, item := range row.items {
		above := first.items[slices.IndexFunc(first.items, func(cell Item) bool { return cell.Right >= item.Left })]
		if startsLower(item.Text) {
			lower++
		}
		inside := len(row.items) == 1 && above.index != first.items[0].index && !script.IsNumber(item.Text) && !isLabel(item.Text)
		prose = prose || isWordy(above.Text) && (startsLower(item.Text) || inside)
	}
	return prose || lower == len(row.items)
}
