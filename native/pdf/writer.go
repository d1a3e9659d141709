package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf/internal/compose"
	"github.com/pir/pir/native/pdf/internal/pdfium"
)

// Writer makes a searchable PDF: each page as it was, under its words as invisible text. It is for one goroutine at a time.
//
// A JPEG is stored as it is and any other image losslessly. A PDF's page keeps its content, and gains only the words that it lacked.
// If the pages are all those of one PDF, it keeps its bookmarks, forms and metadata too. An encrypted PDF stays encrypted.
type Writer struct {
	engine *Engine
	// spool is a temporary PDF of the images' pages, and of the text alone for the others.
	spool    *temporary
	composer *compose.File
	entries  []entry
	// assembledBytes is the size of the PDFs that pages have come from.
	assembledBytes int64
	last           *stored
}

// entry is a page of the output.
type entry struct {
	// file is nil for an image.
	file  *stored
	index int
	// spooled is the index of its page in the spool, or -1 if it gains no text.
	spooled   int
	dropLayer bool
}

// NewWriter returns a writer, which must be closed.
func (e *Engine) NewWriter() *Writer { return &Writer{engine: e} }

// Add appends a page, and holds on to none of its pixels. A page that could not be read is kept without text, if there
// is anything to keep. The reader of the PDF that a page came from must stay open until [Writer.Save].
func (w *Writer) Add(page *document.Page) error {
	source := page.Source
	from, _ := source.Origin.(*origin)
	if from != nil && source.Image != nil && source.Image != from.image {
		from = nil
	}
	if from == nil && source.Image == nil {
		return nil
	}
	if err := w.startSpool(); err != nil {
		return err
	}
	if from == nil {
		w.entries = append(w.entries, entry{spooled: w.composer.Len()})
		return w.composer.AddPage(imagePage(page))
	}
	added := entry{file: from.file, index: from.index, spooled: -1, dropLayer: from.dropLayer && len(page.Lines) > 0}
	if lines := from.lacks(page.Lines); lines != nil {
		added.spooled = w.composer.Len()
		if err := w.addLayer(source, from, lines); err != nil {
			return err
		}
	}
	w.entries = append(w.entries, added)
	return w.checkRoom(from.file)
}

func (w *Writer) addLayer(source document.Source, from *origin, lines []vision.Line) error {
	layer := compose.Page{Size: source.Image.Bounds().Size(), DPI: source.DPI, Lines: lines}
	m := pdfium.Matrix{A: 1, D: -1, F: float64(layer.Size.Y) / layer.DPI[1] * pointsPerInch}.Then(from.toView.Inverse())
	fontName := fmt.Sprint("/Pir", from.file.size) // a file that has been here before has grown since
	return w.composer.AddLayer(layer, [6]float64{m.A, m.B, m.C, m.D, m.E, m.F}, fontName)
}

func imagePage(page *document.Page) compose.Page {
	const a4Inches, screenDPI, longestInches = 8.27, 96, 200
	source := page.Source
	out := compose.Page{Size: source.Image.Bounds().Size(), DPI: source.DPI, Image: source.Image, Lines: page.Lines}
	if stored, ok := source.Origin.(vision.ImagePage); ok && stored.Image == source.Image {
		out.JPEG, _ = stored.JPEG()
	}
	width, height := float64(out.Size.X), float64(out.Size.Y)
	if out.DPI[0] <= 0 || out.DPI[1] <= 0 {
		dpi := max(min(width, height)/a4Inches, screenDPI)
		out.DPI = [2]float64{dpi, dpi}
	}
	excess := max(width/out.DPI[0]/longestInches, height/out.DPI[1]/longestInches, 1) // viewers refuse a larger page
	out.DPI = [2]float64{out.DPI[0] * excess, out.DPI[1] * excess}
	return out
}

// lacks returns the lines without the words that the page holds already.
func (o *origin) lacks(lines []vision.Line) (lacking []vision.Line) {
	held := newWordIndex(o.kept)
	for _, line := range lines {
		words := compose.WordsOf(line)
		line.Words = nil
		for _, word := range words {
			// Whoever forces OCR distrusts the page's text, so only the same word counts then.
			if !held.covers(word, o.forced) {
				line.Words = append(line.Words, word)
			}
		}
		if line.Words != nil {
			lacking = append(lacking, line)
		}
	}
	return lacking
}

// checkRoom fails as soon as it is clear that Save would, and not after every page has been read.
func (w *Writer) checkRoom(file *stored) error {
	if file != w.last {
		w.last, w.assembledBytes = file, w.assembledBytes+file.size
	}
	if limit := w.engine.config.MemoryLimit / 2; w.assembledBytes+w.composer.Size() > limit {
		return fmt.Errorf("a searchable PDF can be made from at most %d MiB of PDFs: split the job", limit>>20)
	}
	return nil
}

func (w *Writer) startSpool() (err error) {
	if w.spool != nil {
		return nil
	}
	if w.spool, err = newTemporary(); err != nil {
		return err
	}
	w.composer = compose.NewFile(w.spool)
	return nil
}

// Save writes the PDF. Call it once, after the last page.
func (w *Writer) Save(ctx context.Context, out io.Writer) error {
	if len(w.entries) == 0 {
		return errors.New("there are no pages to write")
	}
	if err := w.composer.Finish(); err != nil {
		return err
	}
	spool := &stored{ReaderAt: w.spool, size: w.composer.Size()}
	if w.last != nil {
		return w.engine.assemble(ctx, out, w.entries, spool)
	}
	_, err := io.Copy(out, io.NewSectionReader(spool, 0, spool.size))
	return err
}

// Close removes the writer's temporary file.
func (w *Writer) Close() error {
	if w.spool == nil {
		return nil
	}
	return w.spool.Close()
}

// temporary is a file that has no name, so that no crash leaves it behind. On Windows it has one until it is closed.
type temporary struct{ *os.File }

func newTemporary() (*temporary, error) {
	file, err := os.CreateTemp("", "pir-*.pdf")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &temporary{file}, nil
}

func (t *temporary) Close() error {
	defer os.Remove(t.Name()) //nolint:errcheck // it is gone already, except on Windows
	return t.File.Close()
}
