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
	// JPEG, if it has data, is stored in the place of Image.
	Image image.Image
	JPEG  vision.JPEG
	Lines []vision.Line
}

// AddPage writes a page.
func (f *File) AddPage(page Page) error {
	size := page.points()
	object, placement := f.addImage(page)
	content := fmt.Appendf(nil, "q %s cm %s cm /I Do Q\n", numbers(size.x, 0, 0, size.y, 0, 0), numbers(placement[:]...))
	contents := f.addDeflated("", append(content, f.text(page, "/F")...))
	return f.addPage(size, fmt.Sprintf("/Font<</F %d 0 R>>/XObject<</I %d 0 R>>", fontObject, object), fmt.Sprintf("%d 0 R", contents))
}

// AddLayer writes the text of a page that has no image, as package overlay takes it. toTarget maps it to the page that
// it will lie over, which must have no font of that name.
func (f *File) AddLayer(page Page, toTarget [6]float64, fontName string) error {
	const saves = 4 // so the state comes back even if the target's content leaves a few of its own saves open
	before := f.addStream("", bytes.Repeat([]byte("q\n"), saves))
	content := fmt.Appendf(nil, "\n%sq %s cm\n%sQ\n", strings.Repeat("Q\n", saves), numbers(toTarget[:]...), f.text(page, fontName))
	return f.addPage(page.points(), fmt.Sprintf("/Font<<%s %d 0 R>>", fontName, fontObject), fmt.Sprintf("[%d 0 R %d 0 R]", before, f.addDeflated("", content)))
}

func (f *File) addPage(size vector, resources, contents string) error {
	f.pages = append(f.pages, f.add("<</Type/Page/Parent %d 0 R/MediaBox[%s]/Resources<<%s>>/Contents %s>>", pagesObject, numbers(0, 0, size.x, size.y), resources, contents))
	return f.w.Flush()
}

// scale returns the points in a pixel.
func (p Page) scale() vector { return vector{pointsPerInch / p.DPI[0], pointsPerInch / p.DPI[1]} }

func (p Page) points() vector {
	return vector{float64(p.Size.X) * p.scale().x, float64(p.Size.Y) * p.scale().y}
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
