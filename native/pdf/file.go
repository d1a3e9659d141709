package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/native/pdf/internal/pdfium"
)

// ErrPassword is the error of an encrypted PDF whose password was not given.
var ErrPassword = pdfium.ErrPassword

var errCutOff = errors.New("the PDF is cut off: it lacks its end marker")

// headBytes is how far into a file readers look for a PDF's header, and how far from its end for the end marker.
const headBytes = 1024

// IsPDF reports whether a file that starts so is a PDF. It needs the first 1,024 bytes.
func IsPDF(head []byte) bool {
	return bytes.Contains(head[:min(len(head), headBytes)], []byte("%PDF-"))
}

// stored is all that it takes to open a PDF again.
type stored struct {
	io.ReaderAt
	size     int64
	password string
	// These are known once it has been opened. protected says that it is encrypted, and a password was given.
	pages     int
	protected bool
}

func (s *stored) open(in *pdfium.Instance) (pdfium.Document, error) {
	if s.size > math.MaxInt32 {
		return pdfium.Document{}, fmt.Errorf("the PDF has %d bytes, above the limit of 2 GiB", s.size)
	}
	opened, err := in.Open(s, s.size, s.password)
	switch {
	case errors.Is(err, ErrPassword):
		return opened, fmt.Errorf("the PDF is encrypted, and %w", err)
	case errors.Is(err, pdfium.ErrFormat) && s.cutOff():
		return opened, errCutOff
	case errors.Is(err, pdfium.ErrFormat):
		return opened, errors.New("the PDF is damaged: its trailer, catalog or list of pages is missing or unreadable")
	}
	return opened, err
}

func (s *stored) cutOff() bool {
	tail, err := io.ReadAll(io.NewSectionReader(s, max(s.size-headBytes, 0), headBytes))
	return err == nil && !bytes.Contains(tail, []byte("%%EOF"))
}

// retainedBytes is how much of a file's pages PDFium may hold before it starts afresh, which keeps memory flat.
const retainedBytes = 4 << 20

// file is an open PDF.
type file struct {
	engine  *Engine
	stored  *stored
	options Options
	// truncated says that PDFium has opened what is left of a file that was cut off.
	truncated bool

	// in is nil until a page needs it again. It is closed when it has read readLimit bytes.
	in        *pdfium.Instance
	document  pdfium.Document
	readLimit int64
}

func (f *file) open(ctx context.Context) (err error) {
	if f.in, err = f.engine.start(ctx); err != nil {
		return err
	}
	err = f.engine.run(ctx, f.in, func() (err error) {
		if f.document, err = f.stored.open(f.in); err != nil {
			return err
		}
		if f.document.Len() <= 0 {
			return errors.New("the PDF has no pages")
		}
		f.document = f.document.WithForms()
		if f.stored.pages == 0 { // a writer may be reading them by the next time
			f.stored.pages, f.stored.protected = f.document.Len(), f.document.Encrypted() && f.stored.password != ""
			f.truncated = f.document.Repaired() && f.stored.cutOff()
		}
		return nil
	})
	if err != nil {
		f.stop()
		return err
	}
	f.readLimit = 3*f.in.BytesRead() + retainedBytes // so opening never costs more than half of what the pages do
	return nil
}

func (f *file) stop() {
	if f.in != nil {
		f.in.Close()
		f.in = nil
	}
}

func (f *file) Close() error {
	f.stop()
	return nil
}

func (f *file) Len() int { return f.stored.pages }

func (f *file) Page(ctx context.Context, number int) document.Source {
	source, err := f.read(ctx, number)
	if err != nil {
		return document.Source{Number: number, Origin: source.Origin, Err: err}
	}
	source.Number = number
	return source
}

func (f *file) read(ctx context.Context, number int) (source document.Source, err error) {
	if number < 1 || number > f.stored.pages {
		return source, fmt.Errorf("there is no page %d: the last is %d", number, f.stored.pages)
	}
	if err := ctx.Err(); err != nil {
		return source, err
	}
	if f.in == nil {
		if err := f.open(ctx); err != nil {
			return source, err
		}
	}
	err = f.engine.run(ctx, f.in, func() (err error) {
		page, ok := f.document.Page(number - 1)
		if !ok {
			return f.missing()
		}
		defer page.Close()
		from := &origin{file: f.stored, index: number - 1}
		source, err = readPage(page, from, f.options)
		source.Origin, from.image = from, source.Image
		if f.truncated && (err != nil || source.Complete && len(source.Words) == 0) {
			return errCutOff
		}
		return err
	})
	if f.in.Failed() || f.in.BytesRead() > f.readLimit {
		f.stop()
	}
	return source, err
}

func (f *file) missing() error {
	if f.truncated {
		return errCutOff
	}
	return errors.New("the PDF is damaged: the page is in its list of pages, but not in the file")
}
