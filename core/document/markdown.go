package document

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Markdown returns the pages as a [MarkdownWriter] writes them.
func Markdown(pages ...*ParsedPage) string {
	var text strings.Builder
	w := NewMarkdownWriter(&text)
	for _, page := range pages {
		_ = w.Write(page) // a Builder does not fail
	}
	_ = w.Close()
	return text.String()
}

// MarkdownWriter writes pages as CommonMark with pipe tables. Nothing in a page's text is taken for markup.
// It leaves out running headers, footers and page numbers.
type MarkdownWriter struct {
	out *bufio.Writer
	// paragraph is held back, since the next page may go on with it.
	paragraph string
	// last is the role of the block written last, and lists has the open list at each level.
	last  Role
	lists []list
}

// A list has the number of its last item, or 0 if it has bullets, and the column at which that item's text starts.
type list struct{ number, indent int }

// NewMarkdownWriter returns a writer, which must be closed.
func NewMarkdownWriter(w io.Writer) *MarkdownWriter { return &MarkdownWriter{out: bufio.NewWriter(w)} }

// Write writes a page, but for a paragraph at its end.
func (w *MarkdownWriter) Write(page *ParsedPage) error {
	for _, block := range page.Blocks {
		switch {
		case block.Role.IsFurniture():
		case block.Continues && w.paragraph != "":
			w.paragraph = joinLines(w.paragraph, block.Text)
		case block.Role == RoleParagraph:
			w.endParagraph()
			w.paragraph = block.Text
		default:
			w.endParagraph()
			w.emit(block.Role, w.markup(block))
		}
	}
	return w.out.Flush()
}

// Close writes what was held back. It does not close the underlying writer.
func (w *MarkdownWriter) Close() error {
	w.endParagraph()
	return w.out.Flush()
}

func (w *MarkdownWriter) endParagraph() {
	w.emit(RoleParagraph, escape(w.paragraph))
	w.paragraph = ""
}

// emit leaves any error to Flush.
func (w *MarkdownWriter) emit(role Role, markup string) {
	if markup == "" {
		return
	}
	if w.last != "" && (role != RoleListItem || w.last != RoleListItem) {
		_ = w.out.WriteByte('\n')
	}
	_, _ = w.out.WriteString(markup + "\n")
	if w.last = role; role != RoleListItem {
		w.lists = nil
	}
}

func (w *MarkdownWriter) markup(block Block) string {
	switch text := escape(block.Text); {
	case block.Table != nil:
		return block.Table.markdown()
	case block.File != "":
		return fmt.Sprintf("![%s](%s)", text, linkEscaper.Replace(block.File))
	case text == "":
		return ""
	case block.Role == RoleHeading:
		return strings.Repeat("#", min(max(block.Level, 1), 6)) + " " + escapeInline(block.Text)
	case block.Role == RoleCaption:
		return "*" + text + "*"
	case block.Role == RoleListItem:
		return w.listItem(block)
	default:
		return text
	}
}

// listItem uses Markdown's own numbers only where a renderer, which counts by itself, will show the page's.
func (w *MarkdownWriter) listItem(block Block) string {
	depth := min(max(block.Level, 1)-1, len(w.lists))
	var outer, own list
	if depth > 0 {
		outer = w.lists[depth-1]
	}
	if depth < len(w.lists) {
		own = w.lists[depth]
	}
	marker, rest := listMarker(block.Text)
	number, err := strconv.Atoi(strings.TrimSuffix(marker, "."))
	counted := err == nil && number > 0 && (number == own.number+1 || len(w.lists) == 0)
	if !counted && marker != "-" {
		marker, rest, number = "-", block.Text, 0
	}
	w.lists = append(w.lists[:depth], list{number, outer.indent + len(marker) + 1})
	return strings.Repeat(" ", outer.indent) + marker + " " + escape(rest)
}

// markdown returns a pipe table, or HTML if cells span, which a pipe table cannot show.
func (t *Table) markdown() string {
	if slices.ContainsFunc(t.Cells, func(c Cell) bool { return c.RowSpan > 1 || c.ColumnSpan > 1 }) {
		return t.HTML()
	}
	var rows []string
	for cells := range slices.Chunk(t.Cells, max(t.Columns, 1)) {
		row := "|"
		for _, cell := range cells {
			row += " " + escapeInline(cell.Text) + " |"
		}
		if rows = append(rows, row); len(rows) == 1 {
			rows = append(rows, "|"+strings.Repeat("---|", len(cells)))
		}
	}
	return strings.Join(rows, "\n")
}

// HTML returns the table as an HTML element.
func (t *Table) HTML() string {
	rows := make([]string, t.Rows)
	for _, cell := range t.Cells {
		tag := "<td"
		if cell.RowSpan > 1 {
			tag += fmt.Sprintf(` rowspan="%d"`, cell.RowSpan)
		}
		if cell.ColumnSpan > 1 {
			tag += fmt.Sprintf(` colspan="%d"`, cell.ColumnSpan)
		}
		rows[cell.Row] += tag + ">" + html.EscapeString(oneLine(cell.Text)) + "</td>"
	}
	return "<table>\n<tr>" + strings.Join(rows, "</tr>\n<tr>") + "</tr>\n</table>"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// escape makes text safe at the start of a line too, where it could open a list, a quotation or a rule.
func escape(text string) string {
	text = escapeInline(text)
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	rest := text[digits:]
	numbered := digits > 0 && strings.ContainsRune(".)", firstRune(rest)) && (len(rest) == 1 || rest[1] == ' ')
	if numbered || digits == 0 && strings.ContainsRune("-+=>", firstRune(rest)) {
		return text[:digits] + `\` + rest
	}
	return text
}

func escapeInline(text string) string {
	runes := []rune(oneLine(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Letter, unicode.Digit)
	}
	var escaped strings.Builder
	for i, r := range runes {
		// These are common in plain text, and mean nothing in the places that are let through.
		harmless := r == '_' && inWord(i-1) && inWord(i+1) || r == '#' && inWord(i-1) || r == '&' && !slices.Contains(runes[i:min(i+34, len(runes))], ';')
		if strings.ContainsRune("\\`*_[]<|~$#&", r) && !harmless {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// linkEscaper makes a relative path a link's destination.
var linkEscaper = strings.NewReplacer(
	"%", "%25", " ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "#", "%23", "?", "%3F", ":", "%3A", "&", "%26", `\`, "%5C", "\n", "%0A", "\r", "%0D", "\t", "%09",
)
