// Package order finds the reading order of lines of text from their boxes, and from how their text runs on.
//
// A region is cut at each gutter that has prose beside it, and the parts are ordered likewise. What cannot be cut
// is read row by row. White space alone cannot tell a gutter from the gap between two columns of a table, so the
// lines on either side decide: those of prose fill their column and run on into the next, and a table's cells pair up in rows.
package order

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"
)

// Item is a line, or a part of one, on a page whose lines run to the right and follow each other downwards.
type Item struct {
	Left, Top, Right, Bottom float64
	Text                     string
	// Continues says that the item was found in one line with the item before it. Only a gutter parts them.
	Continues bool
	// index is its place among the items, and joined the number of those after it that have become part of it.
	index, joined int
}

func (i Item) width() float64  { return i.Right - i.Left }
func (i Item) height() float64 { return i.Bottom - i.Top }
func (i Item) middle() float64 { return (i.Top + i.Bottom) / 2 }

// Sort returns the indices of the items in reading order. Text that stands across the lines in a margin comes last;
// but with titled, what does so before their starts is the title of a vertical page, and comes first.
func Sort(items []Item, titled bool) []int {
	var level, across, before, after []Item
	for i, item := range items {
		if item.index = i; item.height() > 2*item.width() && utf8.RuneCountInString(item.Text) > 2 {
			across = append(across, item)
		} else {
			level = append(level, item)
		}
	}
	body, unit := bounds(level), lineHeight(level)
	for _, item := range across {
		switch {
		case item.Right < body.Left && titled:
			before = append(before, item)
		case item.Right < body.Left || item.Left > body.Right:
			after = append(after, item)
		default: // such as a table's turned heading, which stands on its row
			item.Top = max(item.Top, item.Bottom-unit)
			level = append(level, item)
		}
	}
	slices.SortStableFunc(before, byLeft)
	slices.SortStableFunc(after, byLeft)
	indices := make([]int, 0, len(items))
	for _, item := range slices.Concat(before, region(level, maxDepth), after) {
		for i := range 1 + item.joined {
			indices = append(indices, item.index+i)
		}
	}
	return indices
}

// maxDepth bounds the work on a page that can be cut again and again. Each column of a newspaper takes at most one level.
const maxDepth = 24

func region(items []Item, depth int) (sorted []Item) {
	bands := bandsOf(items)
	var cuts []cut
	if depth > 0 {
		cuts = findCuts(bands, lineHeight(items))
	}
	if len(cuts) == 0 {
		return byRows(rejoin(items))
	}
	done := 0
	for _, c := range cuts {
		left, right := c.sides(bands)
		sorted = append(sorted, slices.Concat(region(itemsOf(bands[done:c.first]), depth-1), region(left, depth-1), region(right, depth-1))...)
		done = c.end
	}
	return append(sorted, region(itemsOf(bands[done:]), depth-1)...)
}

// rejoin puts the parts of each line together again.
func rejoin(items []Item) (lines []Item) {
	for _, item := range slices.SortedFunc(slices.Values(items), func(a, b Item) int { return a.index - b.index }) {
		last := len(lines) - 1
		if !item.Continues || last < 0 || lines[last].index+lines[last].joined+1 != item.index {
			lines = append(lines, item)
			continue
		}
		line := &lines[last]
		line.Right, line.Text, line.joined = item.Right, line.Text+" "+item.Text, line.joined+1
	}
	return lines
}

// A group is some items, from left to right. Its Item has their bounds.
type group struct {
	Item
	items []Item
}

func groupOf(items []Item) group {
	slices.SortStableFunc(items, byLeft)
	return group{bounds(items), items}
}

func itemsOf(groups []group) (items []Item) {
	for _, g := range groups {
		items = append(items, g.items...)
	}
	return items
}

// bandsOf parts the items wherever a level line passes between them. The boxes of neighbouring lines often overlap, so only their cores count.
func bandsOf(items []Item) []group {
	return clusters(items, 0, func(i Item) (float64, float64) { return i.Top + i.height()/4, i.Bottom - i.height()/4 })
}

// columnsOf parts the items wherever an upright gap of some width passes between them.
func columnsOf(items []Item, gap float64) []group {
	return clusters(items, gap, func(i Item) (float64, float64) { return i.Left, i.Right })
}

func clusters(items []Item, gap float64, extent func(Item) (from, to float64)) (groups []group) {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int {
		first, _ := extent(a)
		second, _ := extent(b)
		return cmp.Compare(first, second)
	})
	for len(items) > 0 {
		_, reach := extent(items[0])
		count := 1
		for ; count < len(items); count++ {
			from, to := extent(items[count])
			if from > reach+gap {
				break
			}
			reach = max(reach, to)
		}
		groups, items = append(groups, groupOf(items[:count:count])), items[count:]
	}
	return groups
}

func byLeft(a, b Item) int { return cmp.Compare(a.Left, b.Left) }

func bounds(items []Item) Item {
	all := Item{Left: math.Inf(1), Top: math.Inf(1), Right: math.Inf(-1), Bottom: math.Inf(-1)}
	for _, i := range items {
		all.Left, all.Top, all.Right, all.Bottom = min(all.Left, i.Left), min(all.Top, i.Top), max(all.Right, i.Right), max(all.Bottom, i.Bottom)
	}
	return all
}

// lineHeight is the median height, the unit of every distance here.
func lineHeight(items []Item) float64 {
	heights := []float64{1}
	for _, item := range items {
		heights = append(heights, item.height())
	}
	slices.Sort(heights)
	return max(heights[len(heights)/2], 1)
}
