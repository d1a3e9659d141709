// Package compose writes a PDF of images and invisible text, a page at a time.
package compose

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/vision"
)

const pointsPerInch = 72

// The objects that pages refer to, and that are written after them.
const (
	pagesObject = iota + 1
	fontObject
)

// File is a PDF that is being written. A failure to write shows at the end of the page.
type File struct {
	w    *bufio.Writer
	size int64
	// offsets has an entry for each object's number, from 0.
	offsets []int64
	pages   []int
	font    font
}

// NewFile starts a PDF.
func NewFile(w io.Writer) *File {
	f := &File{w: bufio.NewWriter(w), offsets: make([]int64, fontObject+1)}
	f.printf("%%PDF-1.5\n%%\xf0\xe9\xf2\xa0\n") // high bytes mark the file as binary
	return f
}

// Len returns the number of pages so far.
func (f *File) Len() int { return len(f.pages) }

// Size returns the number of bytes so far.
func (f *File) Size() int64 { return f.size }

// Page is what a page shows.
type Page struct {
	// Size is in pixels, as the lines' boxes are, and DPI gives their size across and down.
	Size image.Point
	DPI  [2]float64
	// Image may be nil. JPEG, if it has data, is stored in its place.
	Image image.Image
	JPEG  vision.JPEG
	Lines []vision.Line
}

// AddPage writes a page.
func (f *File) AddPage(page Page) error {
	scale := vector{pointsPerInch / page.DPI[0], pointsPerInch / page.DPI[1]}
	width, height := float64(page.Size.X)*scale.x, float64(page.Size.Y)*scale.y
	var content bytes.Buffer
	resources := fmt.Sprintf("/Font<</F %d 0 R>>", fontObject)
	if page.Image != nil {
		object, m := f.addImage(page)
		resources += fmt.Sprintf("/XObject<</I %d 0 R>>", object)
		fmt.Fprintf(&content, "q %s cm %s cm /I Do Q\n", numbers(width, 0, 0, height, 0, 0), numbers(m[:]...))
	}
	layer := textLayer{content: &content, font: &f.font, scale: scale, height: height}
	layer.write(page.Lines)
	f.pages = append(f.pages, f.add("<</Type/Page/Parent %d 0 R/MediaBox[%s]/Resources<<%s>>/Contents %d 0 R>>",
		pagesObject, numbers(0, 0, width, height), resources, f.addDeflated("", content.Bytes())))
	return f.w.Flush()
}

// Finish writes what follows the last page.
func (f *File) Finish() error {
	f.writeFont()
	var kids strings.Builder
	for _, page := range f.pages {
		fmt.Fprintf(&kids, "%d 0 R\n", page)
	}
	f.put(pagesObject, "<</Type/Pages/Count %d/Kids[%s]>>", len(f.pages), &kids)
	catalog, info := f.add("<</Type/Catalog/Pages %d 0 R>>", pagesObject), f.add("<</Producer(pir)>>")
	table := f.size
	f.printf("xref\n0 %d\n0000000000 65535 f \n", len(f.offsets))
	for _, offset := range f.offsets[1:] {
		f.printf("%010d 00000 n \n", offset)
	}
	f.printf("trailer\n<</Size %d/Root %d 0 R/Info %d 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(f.offsets), catalog, info, table)
	return f.w.Flush()
}

func (f *File) printf(format string, args ...any) {
	n, _ := fmt.Fprintf(f.w, format, args...) // which Flush reports
	f.size += int64(n)
}

func (f *File) put(object int, format string, args ...any) {
	f.offsets[object] = f.size
	f.printf("%d 0 obj\n", object)
	f.printf(format, args...)
	f.printf("\nendobj\n")
}

// add writes a new object, and returns its number.
func (f *File) add(format string, args ...any) int {
	f.offsets = append(f.offsets, 0)
	f.put(len(f.offsets)-1, format, args...)
	return len(f.offsets) - 1
}

func (f *File) addStream(entries string, data []byte) int {
	return f.add("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
}

func (f *File) addDeflated(entries string, data []byte) int {
	return f.addStream(entries+"/Filter/FlateDecode", deflate(slices.Values([][]byte{data})))
}

func deflate(pieces iter.Seq[[]byte]) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	for piece := range pieces {
		_, _ = w.Write(piece) // a buffer takes everything
	}
	_ = w.Close()
	return packed.Bytes()
}

// numbers writes operands, in which PDF allows no exponent.
func numbers(values ...float64) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 4, 64), "0"), ".")
	}
	return strings.Join(words, " ")
}
