package document

import (
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// takeFigures returns the layout model's figures and formulas that the page bears out, and the pieces outside them.
func (s *sheet) takeFigures(pieces []piece, tables []draft) (figures []draft, rest []piece) {
	for _, r := range s.regions {
		taken := slices.ContainsFunc(slices.Concat(tables, figures), func(d draft) bool {
			return geom.Covered(r.rect, d.rect) > 0.5 || geom.Covered(d.rect, r.rect) > 0.5
		})
		if r.role != RoleFigure && r.role != RoleFormula || r.Score < sureScore || taken || r.rect.Empty() {
			continue
		}
		// A sentence or a caption stays in the text, wherever it lies.
		var inside, outside []piece
		for _, p := range pieces {
			if role := s.regionAt(p.rect).role; geom.Covered(p.rect, r.rect) > 0.7 && !isProse(p.Text) && role != RoleCaption && role != RoleHeading {
				inside = append(inside, p)
			} else {
				outside = append(outside, p)
			}
		}
		if !s.bearsOut(r, inside, pieces) {
			continue
		}
		d := draft{Block: Block{Role: r.role, Label: r.Label, Text: textOf(inside), Lines: linesOf(inside)}, rect: r.rect.Union(unionOf(inside)), rank: unranked}
		d.Image = s.image.SubImage(d.rect.Inset(-s.unit / 8))
		figures, pieces = append(figures, d), outside
	}
	return figures, pieces
}

// bearsOut reports whether a figure has marks that are not text, or a formula has no sentence.
func (s *sheet) bearsOut(r region, inside, all []piece) bool {
	within, _ := partition(all, r.rect)
	if r.role == RoleFormula {
		return len(within) == len(inside) && s.regionAt(r.rect).role == RoleFormula && (len(inside) == 0 || hasMathematics(textOf(inside)))
	}
	var boxes []image.Rectangle
	covered := 0
	for _, p := range all {
		boxes, covered = append(boxes, s.toSheet(p.Box)), covered+geom.Area(p.rect.Intersect(r.rect))
	}
	const leastMarked = 0.005
	return 2*covered < geom.Area(r.rect) && s.ink.Marked(r.rect, boxes) > leastMarked
}
