package document

import (
	"slices"
	"strings"
	"unicode"
)

// markFurniture finds running headers, footers and page numbers. Markdown leaves them out, so a layout model's word
// is not enough: a block must also be small, and stand apart from the body in the top or bottom margin.
func (s *sheet) markFurniture(drafts []draft, before *history) {
	height := s.image.Rect.Dy()
	var seen []string
	for i := range drafts {
		d := &drafts[i]
		top := d.rect.Max.Y < height/8
		if len(d.rows) == 0 || len(d.rows) > 2 || !top && d.rect.Min.Y < height-height/8 || !s.standsApart(d, drafts, top) {
			continue
		}
		role := RoleFooter
		if top {
			role = RoleHeader
		}
		said, key := d.rows[0].region.role, string(role)+withoutPageNumber(d.Text)
		switch {
		case isPageNumber(d.Text):
			d.Role, d.Level = RolePageNumber, 0
		case d.Role == RoleHeading && d.Level < 3:
		case said.IsFurniture() || before.margins[key]:
			d.Role, d.Level = role, 0
		}
		seen = append(seen, key)
	}
	if before.margins == nil {
		before.margins = map[string]bool{}
	}
	for _, key := range seen {
		before.margins[key] = true
	}
}

// standsApart reports whether a block in a margin has a clear gap between it and a body, which lies wholly on its other side.
func (s *sheet) standsApart(d *draft, drafts []draft, top bool) bool {
	height := s.image.Rect.Dy()
	inBody := func(other draft) bool {
		return top && other.rect.Max.Y >= height/8 || !top && other.rect.Min.Y < height-height/8
	}
	return slices.ContainsFunc(drafts, inBody) && !slices.ContainsFunc(drafts, func(other draft) bool {
		gap := d.rect.Min.Y - other.rect.Max.Y
		if top {
			gap = other.rect.Min.Y - d.rect.Max.Y
		}
		return inBody(other) && gap < s.unit/2
	})
}

// withoutPageNumber drops a number at either end. One within, as in "Invoice 1162 of 3 May", makes a line differ from page to page.
func withoutPageNumber(text string) string {
	words := strings.Fields(text)
	for _, end := range []int{len(words) - 1, 0} {
		if len(words) > 2 && len(words[end]) < 4 && isPageNumber(words[end]) {
			words = slices.Delete(words, end, end+1)
		}
	}
	return strings.Join(words, "")
}

// isPageNumber knows "7", "- 7 -", "vii", "Page 7 of 9", "7/9" and "第 7 页".
func isPageNumber(text string) bool {
	text = strings.ToLower(strings.Trim(text, " -–—·•|[]"))
	if text != "" && len(text) < 6 && strings.Trim(text, "ivx") == "" {
		return true
	}
	numbers := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	words := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(" ,，", r) }), "")
	forms := [][]string{1: {"", "page", "p.", "seite", "第页"}, 2: {"/", "of", "page/", "pageof", "seitevon", "第页共页", "第页/共页"}}
	return len(numbers) < len(forms) && slices.Contains(forms[len(numbers)], words) && len(numbers[0]) < 4
}
