package document

import (
	"context"
	"iter"

	"github.com/pir/pir/core/vision"
)

// Reader reads pages. It is safe for concurrent use if its OCR is.
type Reader struct {
	OCR     *vision.OCR
	Options vision.OCROptions
}

// Read reads one page. With an error it returns a page that has its Source and no lines.
func (r Reader) Read(ctx context.Context, source Source) (*Page, error) {
	page := &Page{Source: source}
	if source.Err != nil {
		return page, source.Err
	}
	text, err := r.OCR.ReadPage(ctx, source.Image, r.Options)
	if err == nil {
		page.Page = *text
	}
	return page, err
}

// ReadAll yields what [Reader.Read] gives for each source, in order, and goes on after a page that fails.
// It holds a few pages at a time, so a source's image must stay valid after the next has been asked for.
func (r Reader) ReadAll(ctx context.Context, sources iter.Seq[Source]) iter.Seq2[*Page, error] {
	return func(yield func(*Page, error) bool) {
		for source := range sources {
			if !yield(r.Read(ctx, source)) || ctx.Err() != nil {
				return
			}
		}
	}
}
