package document

import (
	"bufio"
	"fmt"
	"html"
	"image"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/pir/pir/core/vision"
)

const hocrHead = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title></title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="pir"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
`

// HOCRWriter writes pages as one hOCR 1.2 document, in XHTML.
type HOCRWriter struct {
	out             *bufio.Writer
	pages, elements int
}

// NewHOCRWriter writes nothing until a page is added.
func NewHOCRWriter(w io.Writer) *HOCRWriter { return &HOCRWriter{out: bufio.NewWriter(w)} }

// printf leaves a failure to Flush.
func (w *HOCRWriter) printf(format string, args ...any) { _, _ = fmt.Fprintf(w.out, format, args...) }

// open starts an element with its box, and any other properties.
func (w *HOCRWriter) open(tag, class string, box image.Rectangle, properties string) {
	w.elements++
	_, kind, _ := strings.Cut(class, "_")
	w.printf(`<%s class="%s" id="%s_%d" title="bbox %d %d %d %d%s">`, tag, class, kind, w.elements, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y, escapeXML(properties))
}

// Add writes a page.
func (w *HOCRWriter) Add(page *Page) error {
	if w.pages++; w.pages == 1 {
		w.printf("%s", hocrHead)
	}
	properties := fmt.Sprintf("; ppageno %d", max(page.Source.Number-1, 0))
	if dpi := page.Source.DPI; dpi[0] > 0 && dpi[1] > 0 {
		properties += fmt.Sprintf("; scan_res %.0f %.0f", dpi[0], dpi[1])
	}
	if page.Source.File != "" { // in which a quote or a semicolon would end the property
		properties += `; image "` + strings.NewReplacer(`"`, "%22", ";", "%3B").Replace(page.Source.File) + `"`
	}
	w.open("div", "ocr_page", image.Rect(0, 0, page.Width, page.Height), properties)
	for lines := page.Lines; len(lines) > 0; {
		count, box := 1, boundsOf(lines[0].Box)
		for ; count < len(lines) && adjoins(lines[count], lines[count-1]); count++ {
			box = box.Union(boundsOf(lines[count].Box))
		}
		w.printf("\n")
		w.open("div", "ocr_carea", box, "")
		w.open("p", "ocr_par", box, "")
		for _, line := range lines[:count] {
			w.addLine(line, page.Turn)
		}
		w.printf("\n</p></div>")
		lines = lines[count:]
	}
	w.printf("\n</div>\n")
	return w.out.Flush()
}

// adjoins reports whether two lines are as close as those of a paragraph.
func adjoins(line, previous vision.Line) bool {
	box := boundsOf(previous.Box)
	return box.Inset(-min(box.Dx(), box.Dy()) / 3).Overlaps(boundsOf(line.Box))
}

func (w *HOCRWriter) addLine(line vision.Line, turn int) {
	properties := ""
	if turn != 0 { // which hOCR counts the other way round
		properties = fmt.Sprintf("; textangle %d", 360-turn)
	}
	w.printf("\n")
	w.open("span", "ocr_line", boundsOf(line.Box), properties)
	rest := strings.TrimSpace(line.Text)
	for _, word := range line.Words {
		w.open("span", "ocrx_word", boundsOf(word.Box), fmt.Sprintf("; x_wconf %.0f", math.Round(100*float64(word.Score))))
		w.printf("%s</span>", escapeXML(word.Text))
		after := strings.TrimPrefix(rest, word.Text)
		if rest = strings.TrimSpace(after); rest != after {
			w.printf(" ")
		}
	}
	w.printf("</span>")
}

// Close ends the document. It does not close the writer under it.
func (w *HOCRWriter) Close() error {
	if w.pages == 0 {
		w.printf("%s", hocrHead)
	}
	w.printf("</body>\n</html>\n")
	return w.out.Flush()
}

// escapeXML also replaces the characters that XML cannot hold.
func escapeXML(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, text))
}
