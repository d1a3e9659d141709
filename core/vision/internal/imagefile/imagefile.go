// Package imagefile decodes image files to the pixels that OpenCV gives, upright and with their resolution.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"strings"

	"github.com/pir/pir/core/vision/internal/jpegfile"
	"github.com/pir/pir/core/vision/internal/raster"
	"github.com/pir/pir/core/vision/internal/tiff"
)

// Limits on an image, and on a file that is read whole, as any but a TIFF is.
const (
	MaxPixels    = 1 << 26
	MaxFileBytes = 8 * MaxPixels
)

// CheckSize takes floats, in which a product cannot overflow.
func CheckSize(width, height float64) error {
	if width >= 1 && height >= 1 && width*height <= MaxPixels {
		return nil
	}
	return sizeError{width, height}
}

type sizeError struct{ width, height float64 }

func (e sizeError) Error() string {
	return fmt.Sprintf("an image of %.0fx%.0f is outside the limits of 1 to %d pixels", e.width, e.height, MaxPixels)
}

// Page is a decoded image.
type Page struct {
	Image *raster.Image
	// DPI is across and down Image, or zeros.
	DPI [2]float64
	// Orientation has set Image upright.
	Orientation raster.Orientation
	// JPEG is set if the file is one.
	JPEG *jpegfile.File
}

// stored is an image as its file holds it.
type stored struct {
	pixels image.Image
	dpi    [2]float64
	tags   *tiff.Directory
	jpeg   *jpegfile.File
}

// File is an open image file.
type File struct {
	format *format
	r      *io.SectionReader
	tiff   *tiff.File
}

// Open recognizes a file by its content.
func Open(r io.ReaderAt, size int64) (*File, error) {
	const headBytes = 32
	head, err := io.ReadAll(io.NewSectionReader(r, 0, min(size, headBytes)))
	if err != nil {
		return nil, err
	}
	f := &File{format: formatOf(head), r: io.NewSectionReader(r, 0, size)}
	switch {
	case f.format == nil:
		return nil, errors.New("this is not a JPEG, PNG, WebP, GIF, BMP or TIFF image")
	case f.format.name == "TIFF":
		if f.tiff, err = tiff.Open(r, size); err != nil {
			return nil, f.explain(err)
		}
	case f.format.decode == nil:
		return nil, fmt.Errorf("%s images are not supported: convert this one to JPEG or PNG", f.format.name)
	case size > MaxFileBytes:
		return nil, fmt.Errorf("the %s has more than the limit of %d bytes", f.format.name, MaxFileBytes)
	}
	return f, nil
}

// Len returns the number of pages, which is 1 except in a TIFF.
func (f *File) Len() int {
	if f.tiff != nil {
		return f.tiff.Len()
	}
	return 1
}

// Page decodes the page with that index.
func (f *File) Page(index int) (*Page, error) {
	s, err := f.decode(index)
	if err != nil {
		return nil, f.explain(err)
	}
	page := &Page{DPI: s.dpi, Orientation: raster.Upright, JPEG: s.jpeg}
	if s.tags != nil { // a damaged tag leaves the image as it is stored
		if o := raster.Orientation(s.tags.Orientation()); o > raster.Upright && o <= raster.TurnLeft {
			page.Orientation = o
		}
		if page.DPI[0] == 0 {
			page.DPI = s.tags.DPI()
		}
	}
	const leastDPI, mostDPI = 10, 10000 // many writers state 1 for an unknown resolution
	if min(page.DPI[0], page.DPI[1]) < leastDPI || max(page.DPI[0], page.DPI[1]) > mostDPI {
		page.DPI = [2]float64{}
	}
	if page.Orientation >= raster.Transpose {
		page.DPI[0], page.DPI[1] = page.DPI[1], page.DPI[0]
	}
	page.Image = raster.From(s.pixels).Orient(page.Orientation)
	return page, nil
}

func (f *File) decode(index int) (s stored, err error) {
	if f.tiff == nil {
		data := make([]byte, f.r.Size())
		if n, err := f.r.ReadAt(data, 0); n < len(data) {
			return s, err
		}
		return f.format.decode(data)
	}
	if s.tags, err = f.tiff.Page(index); err != nil {
		return s, err
	}
	width, height := s.tags.Size()
	if err = CheckSize(float64(width), float64(height)); err == nil {
		s.pixels, err = s.tags.Decode()
	}
	return s, err
}

// explain says whether the fault is the file's or ours.
func (f *File) explain(err error) error {
	switch _, tooLarge := errors.AsType[sizeError](err); {
	case tooLarge:
		return err
	case errors.Is(err, errors.ErrUnsupported):
		return unsupportedError{f.format.name, err}
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s is cut off", f.format.name)
	}
	return fmt.Errorf("the %s is damaged: %w", f.format.name, err)
}

type unsupportedError struct {
	format string
	error
}

func (e unsupportedError) Error() string {
	return fmt.Sprintf("this kind of %s is not supported%s", e.format, strings.TrimPrefix(e.error.Error(), errors.ErrUnsupported.Error()))
}

func (e unsupportedError) Unwrap() error { return e.error }

// exifTags returns nil for tags that are missing or damaged.
func exifTags(exif []byte) *tiff.Directory {
	exif = bytes.TrimPrefix(exif, []byte("Exif\x00\x00"))
	file, err := tiff.Open(bytes.NewReader(exif), int64(len(exif)))
	if err != nil {
		return nil
	}
	tags, _ := file.Page(0)
	return tags
}
