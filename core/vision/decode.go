package vision

import (
	"bytes"
	"fmt"
	"image"
	"io"

	"github.com/pir/pir/core/vision/internal/imagefile"
)

// MaxPixels is the most that an image may have, as it is decoded and at every size that it takes on its way to a model.
const MaxPixels = imagefile.MaxPixels

func checkSize(width, height float64) error { return imagefile.CheckSize(width, height) }

// Decode reads a JPEG, PNG, WebP, GIF, BMP or TIFF image, and turns it as its EXIF orientation says.
// It gives the first frame of an animation and the first page of a TIFF: [OpenImages] gives every page.
// An image of more than [MaxPixels] is refused before it is decoded.
func Decode(r io.Reader) (image.Image, error) {
	data, err := io.ReadAll(io.LimitReader(r, imagefile.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	file, err := OpenImages(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	page, err := file.Page(1)
	return page.Image, err
}

// IsImage reports whether a file that starts so is an image. It needs the first 32 bytes.
// It is true of HEIC, AVIF, JPEG 2000 and JPEG XL too, which are refused by name.
func IsImage(head []byte) bool { return imagefile.Recognizes(head) }

// ImageFile is an open file of images.
type ImageFile struct{ file *imagefile.File }

// OpenImages opens any file that [Decode] reads. It reads r as pages are asked for.
func OpenImages(r io.ReaderAt, size int64) (ImageFile, error) {
	file, err := imagefile.Open(r, size)
	return ImageFile{file}, err
}

// Len returns the number of pages, which is 1 except in a TIFF.
func (f ImageFile) Len() int { return f.file.Len() }

// Page decodes the page with that number, from 1.
func (f ImageFile) Page(number int) (ImagePage, error) {
	if number < 1 || number > f.Len() {
		return ImagePage{}, fmt.Errorf("there is no page %d: the last is %d", number, f.Len())
	}
	page, err := f.file.Page(number - 1)
	if err != nil {
		return ImagePage{}, err
	}
	return ImagePage{page.Image, page.DPI, page}, nil
}

// ImagePage is a decoded image.
type ImagePage struct {
	Image image.Image
	// DPI is the pixels in an inch, across and down, or zeros if the file does not say.
	DPI [2]float64

	page *imagefile.Page
}

// JPEG is an image that has not been decoded.
type JPEG struct {
	// Data is a whole file, without metadata.
	Data []byte
	// Components is 1 for grey, 3 for colour, and 4 for CMYK, which is stored inverted.
	Components int
	// Orientation is EXIF's number, from 1 to 8, for how the image is stored.
	Orientation int
}

// JPEG returns the page as it was stored, if it was a JPEG, so that it can be kept with no further loss.
func (p ImagePage) JPEG() (_ JPEG, ok bool) {
	if p.page == nil || p.page.JPEG == nil {
		return JPEG{}, false
	}
	return JPEG{p.page.JPEG.Bytes(), p.page.JPEG.Components, int(p.page.Orientation)}, true
}
