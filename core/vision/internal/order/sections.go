package order

import (
	"math"
	"slices"
)

// A crossing is a band as a strip passes through it.
type crossing struct {
	group
	left, right []Item
	// prose says that the band holds a line of a paragraph.
	prose bool
}

func (c crossing) twoSided() bool { return len(c.left) > 0 && len(c.right) > 0 }

// sections returns the parts of a strip that may be gutters. By chance a strip also passes through what spans the columns:
// a table, a short heading, a running header or a page number.
func sections(bands []group, strip cut, unit float64) (parts []cut) {
	crossings := cross(bands, strip, unit)
	start := 0
	emit := func(end, next int) {
		first, last := trim(crossings, start, end, unit)
		if first < last {
			parts = append(parts, cut{strip.left, strip.right, strip.first + first, strip.first + last})
		}
		start = next
	}
	for i := 0; i < len(crossings); i++ {
		if end := tableEnd(crossings, i, strip, unit); end > i {
			emit(i, end)
			i = end - 1
		} else if end := narrowTableEnd(crossings, i); end > i {
			emit(i, end)
			i = end - 1
		} else if i > start && startsSection(crossings, i, unit) {
			emit(i, i)
		}
	}
	emit(len(crossings), 0)
	return parts
}

// cross returns nothing for a strip with no paragraph beside it.
func cross(bands []group, strip cut, unit float64) (crossings []crossing) {
	left, right, _, ok := strip.flanks(bands, unit)
	if !ok || left.wraps+right.wraps == 0 {
		return nil
	}
	inParagraph := map[int]bool{}
	for _, paragraph := range slices.Concat(left.paragraphs, right.paragraphs) {
		for _, item := range itemsOf(paragraph) {
			inParagraph[item.index] = len(paragraph) > 1
		}
	}
	for i := strip.first; i < strip.end; i++ {
		c := crossing{group: bands[i], prose: slices.ContainsFunc(bands[i].items, func(item Item) bool { return inParagraph[item.index] })}
		c.left, c.right = cut{strip.left, strip.right, i, i + 1}.sides(bands)
		crossings = append(crossings, c)
	}
	return crossings
}

// tableEnd returns the end of the table whose first row is a given band, or that band if there is none.
// Two lists side by side are no table: each has one item in a row, at the edge of its column.
func tableEnd(crossings []crossing, first int, strip cut, unit float64) int {
	end, rows := first, 0
	for i := first; i < len(crossings) && !crossings[i].prose && i <= end+2; i++ {
		c := crossings[i]
		if c.twoSided() && (len(c.items) > 2 || c.right[0].Left > strip.right+2*unit) {
			if rows > 0 && len(c.items) != len(crossings[end-1].items) && i+1 < len(crossings) && crossings[i+1].prose {
				break // the headings of the columns below
			}
			end, rows = i+1, rows+1
		} else if i == first {
			break
		}
	}
	if rows < 2 {
		return first
	}
	return end
}

// narrowTableEnd is tableEnd for a table that ends before the strip. It spans the columns if the text beyond stops for it, and only for it.
func narrowTableEnd(crossings []crossing, first int) int {
	const near = 2
	end := first
	for end < len(crossings) && !crossings[end].prose && len(crossings[end].right) == 0 && len(crossings[end].left) > 1 {
		end++
	}
	hasRight := func(c crossing) bool { return len(c.right) > 0 }
	before, after := crossings[max(first-near, 0):first], crossings[end:min(end+near, len(crossings))]
	if end-first < 2 || !slices.ContainsFunc(before, hasRight) || !slices.ContainsFunc(after, hasRight) {
		return first
	}
	return end
}

// startsSection reports whether the columns start afresh at a band: after a wide gap in all of them, or under a heading that has the row to itself.
func startsSection(crossings []crossing, i int, unit float64) bool {
	levelStart := func(c crossing) bool {
		return c.twoSided() && math.Abs(bounds(c.left).Top-bounds(c.right).Top) < unit/2
	}
	c, gap := crossings[i], crossings[i].Top-crossings[i-1].Bottom
	if levelStart(c) {
		return gap > 2*unit && crossings[i-1].prose
	}
	if c.prose || len(c.items) > 1 || i+1 == len(crossings) || !levelStart(crossings[i+1]) {
		return false
	}
	return gap > unit/3 && crossings[i+1].Top-crossings[i-1].Bottom > 2*unit
}

// trim drops the few bands at either end that belong to neither column.
func trim(crossings []crossing, first, end int, unit float64) (int, int) {
	const most = 3
	gapAbove := func(i int) float64 { return crossings[i].Top - crossings[i-1].Bottom }
	for i, limit := first, first+most; i < min(limit, end-1) && !crossings[i].prose; i++ {
		isTitle := i == first && !crossings[i].twoSided() && crossings[i+1].twoSided() && gapAbove(i+1) > 0
		if isTitle || gapAbove(i+1) > 1.5*unit {
			first = i + 1
		}
	}
	for i, limit := end-1, end-most; i >= max(limit, first+1) && !crossings[i].prose; i-- {
		isHeading := i == end-1 && len(crossings[i].right) == 0 && gapAbove(i) > unit/2
		if isHeading || gapAbove(i) > 1.5*unit {
			end = i
		}
	}
	return first, end
}
