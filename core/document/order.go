package document

import (
	"cmp"
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// inReadingOrder follows the order of the page's lines, unless the layout model gives one of its own.
func (s *sheet) inReadingOrder(drafts []draft) []draft {
	slices.SortStableFunc(drafts, func(a, b draft) int {
		if a.rank == unranked && b.rank == unranked {
			return a.rect.Min.Y - b.rect.Min.Y
		}
		return a.rank - b.rank
	})
	count := 0
	for count < len(drafts) && drafts[count].rank == unranked {
		count++
	}
	ordered := slices.Clone(drafts[count:])
	for _, d := range drafts[:count] {
		ordered = slices.Insert(ordered, placeAmong(ordered, d.rect), d)
	}
	for i := 0; i < len(ordered); i++ {
		if ordered[i].Role == RoleTable {
			i += raiseAbove(ordered[i:])
		}
	}
	// A block outside the model's regions stays behind the one before it.
	orders, last := map[image.Rectangle]int{}, 0
	for _, d := range ordered {
		last = cmp.Or(s.regionAt(d.rect).Order, last)
		orders[d.rect] = last
	}
	slices.SortStableFunc(ordered, func(a, b draft) int { return orders[a.rect] - orders[b.rect] })
	return ordered
}

// raiseAbove puts the blocks that lie over the first, a table, before it: one that spans columns ends them all. It returns how many there are.
func raiseAbove(drafts []draft) int {
	var above, others []draft
	for _, d := range drafts {
		if d.rect.Max.Y <= drafts[0].rect.Min.Y && 2*geom.SharedWidth(d.rect, drafts[0].rect) > d.rect.Dx() {
			above = append(above, d)
		} else {
			others = append(others, d)
		}
	}
	copy(drafts, append(above, others...))
	return len(above)
}

// placeAmong returns where a block with no text belongs: before the first that lies under it, or else after the last that lies above.
func placeAmong(drafts []draft, rect image.Rectangle) int {
	above := len(drafts)
	for i, d := range drafts {
		switch {
		case geom.SharedWidth(d.rect, rect) <= 0:
		case geom.Centre(d.rect).Y < geom.Centre(rect).Y:
			above = i + 1
		case above == len(drafts) || d.rect.Min.Y-rect.Max.Y < rect.Min.Y-drafts[above-1].rect.Max.Y:
			return i
		default:
			return above
		}
	}
	return above
}

// markContinuations finds the paragraphs that go on from another column, or with open from the page before.
func markContinuations(drafts []draft, open bool, endsOpen *bool) {
	var before *draft
	for i := range drafts {
		d := &drafts[i]
		if d.Role.IsFurniture() {
			continue
		}
		elsewhere := before == nil || d.rect.Min.Y < before.rect.Max.Y && geom.SharedWidth(d.rect, before.rect) <= 0
		d.Continues = open && elsewhere && d.Role == RoleParagraph && mayContinue(d.Text) && !d.isIndented()
		before, open = d, d.Role == RoleParagraph && !endsSentence(d.Text) && d.fillsLastRow()
	}
	*endsOpen = open
}
