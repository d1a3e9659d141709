package document

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pir/pir/core/document/internal/geom"
)

// markFurniture finds running headers, footers and page numbers. Markdown leaves them out, so it takes more than looks
// or a layout model's word, and what is in doubt stays in the text. A block must be small, stand apart from the body in the
// top or bottom margin, and then say what it is, keep step with the pages, or repeat from an earlier one.
func (s *sheet) markFurniture(drafts []draft, page int, before *History) {
	var marginals []marginal
	for i := range drafts {
		if m, ok := s.marginal(&drafts[i], drafts); ok {
			marginals = append(marginals, m)
		}
	}
	var seen []string
	paged := page > 1
	for _, m := range marginals {
		if number, ok := parsePageNumber(m.Text); ok {
			step := fmt.Sprint(m.role, number.value-page)
			if number.explicit || m.isPageNumber(number.value == page, before.Margins[step]) {
				m.Role, m.Level, paged = RolePageNumber, 0, paged || number.total != 1
			}
			seen = append(seen, step)
		}
	}
	for _, m := range marginals {
		if _, isNumber := parsePageNumber(m.Text); isNumber || m.isContent() {
			continue
		}
		keys := m.keys(page)
		if slices.ContainsFunc(keys, func(key string) bool { return before.Margins[key] }) || paged && m.labelled() && m.isRunningTitle(page) {
			m.Role, m.Level = m.role, 0
		}
		seen = append(seen, keys...)
	}
	if before.Margins == nil {
		before.Margins = map[string]bool{}
	}
	for _, key := range seen {
		before.Margins[key] = true
	}
}

// A marginal is a small block in the top or bottom eighth of a page, with a gap between it and a body.
type marginal struct {
	*draft
	// role is RoleHeader or RoleFooter, by its place.
	role Role
	// nearest is the block that comes next towards the body, and gap the distance to it in heights of a line.
	nearest *draft
	gap     float64
}

func (s *sheet) marginal(d *draft, drafts []draft) (m marginal, ok bool) {
	height := s.image.Rect.Dy()
	inTop, inBottom := func(d *draft) bool { return d.rect.Max.Y < height/8 }, func(d *draft) bool { return d.rect.Min.Y >= height-height/8 }
	m, inMargin := marginal{draft: d, role: RoleHeader}, inTop
	if !inTop(d) {
		m.role, inMargin = RoleFooter, inBottom
	}
	if len(d.rows) == 0 || len(d.rows) > 2 || strings.TrimSpace(d.Text) == "" || !inMargin(d) {
		return m, false
	}
	for i := range drafts {
		other := &drafts[i]
		gap := float64(d.rect.Min.Y-other.rect.Max.Y) / float64(s.unit)
		if m.role == RoleHeader {
			gap = float64(other.rect.Min.Y-d.rect.Max.Y) / float64(s.unit)
		}
		if !inMargin(other) {
			if ok = true; gap < 0.5 {
				return m, false
			}
		}
		if other != d && (gap >= 0 || geom.SideBySide(d.rect, other.rect) && endsInColon(other.Text)) && (m.nearest == nil || gap < m.gap) {
			m.nearest, m.gap = other, gap
		}
	}
	return m, ok
}

func endsInColon(text string) bool { return strings.ContainsRune(":：=", lastRune(text)) }

func (m marginal) labelled() bool { return m.rows[0].region.role.IsFurniture() }

// isPageNumber judges a bare number. It may be the page's place in its file, or keep step with a number on an earlier page.
// One that follows a label, or lies close to a table, is as likely a value.
func (m marginal) isPageNumber(isPlace, inStep bool) bool {
	const tableReach = 5
	nearTable := m.nearest.Role == RoleTable && m.gap < tableReach
	switch {
	case m.role == RoleFooter && endsInColon(m.nearest.Text):
		return false
	case inStep:
		return isPlace || !nearTable
	}
	return !nearTable && m.gap >= 1 && (isPlace || m.rows[0].region.role == RolePageNumber)
}

// isContent reports whether a block belongs to the document even if the next page has the same: a heading, an amount or a footnote.
func (m marginal) isContent() bool {
	marked := strings.ContainsRune("*†‡§[", firstRune(m.Text)) || unicode.IsNumber(firstRune(m.Text)) && endsSentence(m.Text)
	return m.Role == RoleHeading && m.Level < 3 || hasAmount(m.Text) ||
		m.role == RoleFooter && (marked || m.Role == RoleListItem || m.rows[0].region.Label == "footnote")
}

// hasAmount finds a currency's sign, or a last word such as 12.50.
func hasAmount(text string) bool {
	last := text[strings.LastIndexByte(text, ' ')+1:]
	cents := len(last) - 3
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) ||
		cents > 0 && strings.Trim(last, "0123456789.,'-") == "" && strings.IndexAny(last[cents:], ".,") == 0 && strings.Count(last, last[cents:cents+1]) == 1
}

// keys returns what a running header or footer has in common with those of later pages: its text, in which a number
// at either end may keep step with the pages. A footer that ends in the same small number each time is taken for a total.
func (m marginal) keys(page int) (keys []string) {
	words := strings.Fields(m.Text)
	key := func(words []string) string { return string(m.role) + ":" + strings.Join(words, "") }
	for _, end := range []int{0, len(words) - 1} {
		if number, ok := parsePageNumber(words[end]); ok && (end == 0 || !endsInColon(words[end-1])) {
			keys = append(keys, fmt.Sprint(key(slices.Delete(slices.Clone(words), end, end+1)), " ", number.value-page))
		}
	}
	if _, endsInNumber := parsePageNumber(words[len(words)-1]); m.role == RoleHeader || !endsInNumber {
		keys = append(keys, key(words))
	}
	return keys
}

// isRunningTitle reports whether a block that has not been seen before is a plain name, with no figure but the page's number.
func (m marginal) isRunningTitle(page int) bool {
	figures := strings.FieldsFunc(m.Text, func(r rune) bool { return !unicode.IsNumber(r) })
	return m.Role != RoleHeading && !endsSentence(m.Text) && !unicode.IsLower(firstRune(m.Text)) && !strings.ContainsAny(m.Text, ":：") &&
		(len(figures) == 0 || m.role == RoleHeader && slices.Equal(figures, []string{fmt.Sprint(page)}))
}
