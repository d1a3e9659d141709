package grid

import (
	"cmp"
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// An edge parts two columns. Those of rows are found by transposing.
type edge struct {
	at int
	// ruled says that a line runs along some of it.
	ruled bool
}

// slot returns the column that holds a position.
func slot(edges []edge, at int) int {
	i, _ := slices.BinarySearchFunc(edges, at, func(e edge, at int) int { return cmp.Compare(e.at, at) })
	return min(max(i-1, 0), len(edges)-2)
}

// A gap is a stretch along x that the same boxes cross.
type gap struct{ from, to, crossings int }

// findEdges parts boxes into columns: along the rules, and along each gap that parts more tracks than it cuts boxes.
// A track is the line of text that a box lies on. With strict, a gap between rules must part half of the tracks.
func findEdges(bounds image.Rectangle, boxes []image.Rectangle, tracks []int, rules []image.Rectangle, unit int, strict bool) []edge {
	edges := []edge{{at: bounds.Min.X}, {at: bounds.Max.X}}
	for _, rule := range rules {
		at := geom.Centre(rule).X
		if i := slot(edges, at); at-edges[i].at > unit*2/3 && edges[i+1].at-at > unit*2/3 {
			edges = slices.Insert(edges, i+1, edge{at, true})
		}
	}
	least := 0
	if strict && len(edges) > 2 {
		least = slices.Max(tracks) / 2
	}
	for _, g := range gapsOf(boxes) {
		at := (g.from + g.to) / 2
		i := slot(edges, at)
		sides := map[int]int{} // for each track, 1 for a box on the left and 2 for one on the right
		for k, box := range boxes {
			if box.Min.X >= edges[i].at && box.Max.X <= g.from {
				sides[tracks[k]] |= 1
			} else if box.Min.X >= g.to && box.Max.X <= edges[i+1].at {
				sides[tracks[k]] |= 2
			}
		}
		var parted, filled int
		for _, side := range sides {
			filled |= side
			if side == 3 {
				parted++
			}
		}
		// Two rows need have no column in common, as a heading and the row below it may not.
		if parted > max(g.crossings, least) || g.crossings == 0 && filled == 3 && !strict {
			edges = slices.Insert(edges, i+1, edge{at: at})
		}
	}
	return edges
}

// fewestEdges returns other edges that part the same neighbours, if fewer will do. That is so where headings are aligned
// left and their numbers right: the widest gap then runs between a heading and its own column.
func fewestEdges(edges []edge, boxes []image.Rectangle, lines []int) []edge {
	if countRuled(edges) > 0 || len(edges) < 4 {
		return edges
	}
	order := make([]int, len(boxes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(lines[a]-lines[b], boxes[a].Min.X-boxes[b].Min.X) })
	var spaces []gap
	for k, right := range order[1:] {
		a, b := boxes[order[k]], boxes[right]
		if lines[order[k]] == lines[right] && slot(edges, a.Max.X) != slot(edges, b.Min.X) {
			spaces = append(spaces, gap{from: a.Max.X, to: b.Min.X})
		}
	}
	slices.SortFunc(spaces, func(a, b gap) int { return a.to - b.to })
	gaps := slices.DeleteFunc(gapsOf(boxes), func(g gap) bool { return 3*g.crossings > slices.Max(lines) })
	fewer := slices.Clone(edges[:2])
	for _, space := range spaces { // each that has no edge yet gets the last gap in it
		if slices.ContainsFunc(fewer, func(e edge) bool { return space.from <= e.at && e.at <= space.to }) {
			continue
		}
		at := 0
		for _, g := range gaps {
			if g.from >= space.from && g.to <= space.to {
				at = max(at, (g.from+g.to)/2)
			}
		}
		if at <= fewer[len(fewer)-1].at {
			return edges
		}
		fewer = append(fewer, edge{at: at})
	}
	if fewer = append(fewer, edges[len(edges)-1]); len(fewer) < len(edges) {
		return fewer
	}
	return edges
}

// gapsOf returns the stretches that fewer boxes cross than on either side, with the clearest and widest first.
func gapsOf(boxes []image.Rectangle) (gaps []gap) {
	type end struct{ at, change int }
	var ends []end
	for _, box := range boxes {
		ends = append(ends, end{box.Min.X, 1}, end{max(box.Max.X, box.Min.X+1), -1})
	}
	slices.SortFunc(ends, func(a, b end) int { return cmp.Or(a.at-b.at, a.change-b.change) })
	crossings := 0
	for i, e := range ends[:len(ends)-1] {
		if crossings += e.change; e.change < 0 && ends[i+1].change > 0 {
			gaps = append(gaps, gap{e.at, ends[i+1].at, crossings})
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Or(a.crossings-b.crossings, (b.to-b.from)-(a.to-a.from)) })
	return gaps
}

func countRuled(edges []edge) (count int) {
	for _, e := range edges {
		if e.ruled {
			count++
		}
	}
	return count
}

// mostlyRuled reports whether lines run along at least half of the inner edges.
func mostlyRuled(edges []edge) bool {
	return countRuled(edges) > 0 && 2*countRuled(edges) >= len(edges)-2
}
