package document

import (
	"context"
	"io"

	"github.com/pir/pir/core/vision"
)

// File is an open document, for one goroutine at a time.
type File interface {
	// Len returns the number of pages.
	Len() int
	// Page decodes or draws the page with that number, from 1. If it cannot, the source has an Err. Its File is left to the caller.
	Page(ctx context.Context, number int) Source
	// Close frees what the file holds. It does not close the reader, and sources stay valid.
	Close() error
}

// OpenImage opens an image of any kind that [vision.Decode] reads, or all the pages of a TIFF. It reads r as pages are asked for.
func OpenImage(r io.ReaderAt, size int64) (File, error) {
	file, err := vision.OpenImages(r, size)
	if err != nil {
		return nil, err
	}
	return imageFile{file}, nil
}

type imageFile struct{ vision.ImageFile }

func (f imageFile) Page(ctx context.Context, number int) Source {
	if err := ctx.Err(); err != nil {
		return Source{Number: number, Err: err}
	}
	page, err := f.ImageFile.Page(number)
	return Source{Number: number, Image: page.Image, DPI: page.DPI, Origin: page, Err: err}
}

func (imageFile) Close() error { return nil }
