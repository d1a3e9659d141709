// Package document reads the pages of documents, from their own text where they have any and by OCR elsewhere:
//
//	reader := document.Reader{OCR: ocr}
//	page, err := reader.Read(ctx, document.Source{Image: img})
//
// It opens no files. [vision.Decode] gives it images, and native/pdf the pages of a PDF.
package document

import (
	"image"
	"strings"

	"github.com/pir/pir/core/vision"
)

// Source is a page to be read.
type Source struct {
	// File names the document, and Number counts its pages from 1. Both are only passed on.
	File   string
	Number int
	// Image shows the whole page.
	Image image.Image
	// DPI is the pixels in an inch of Image, across and down, or zeros if that is unknown. A fax's two differ.
	DPI [2]float64
	// Words is the page's own text, if it has any, in the order in which its file holds it. Each is in logical order and has no spaces.
	// Its box is in pixels of Image, as high as its font, and starts at the top left of the word as it reads.
	Words []vision.Word
	// Complete says that Image shows no text but Words, so that the page needs no OCR.
	Complete bool
	// Regions, if there are any, are the only parts of Image that may show text other than Words. They do not overlap.
	Regions []image.Rectangle
	// Origin is private to whatever opened the file. With it, a searchable PDF keeps the page as it was stored.
	Origin any
	// Err, if it is set, is why the page could not be decoded or drawn. Reading it gives that error.
	Err error
}

// Page is a page that has been read.
type Page struct {
	// Source is what was read. It holds the image, so keep a Page no longer than you need it.
	Source Source `json:"-"`
	vision.Page
}

// Text returns the lines in reading order, each with a newline after it.
func (p *Page) Text() string {
	var text strings.Builder
	for _, line := range p.Lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}
