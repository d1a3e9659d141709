package vision

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // registers the format, as the others do
	_ "image/png"
	"io"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/pir/pir/core/vision/internal/raster"
)

// Limits on a picture. maxPixels also holds for every size that it takes on its way to a model.
const (
	maxPixels    = 1 << 26
	maxFileBytes = 8 * maxPixels
)

// Decode reads a JPEG, PNG, WebP, BMP or TIFF picture, and turns it as its EXIF orientation says.
// A picture of more than 67,108,864 pixels is refused before it is decoded.
func Decode(r io.Reader) (image.Image, error) {
	var file bytes.Buffer
	r = io.LimitReader(r, maxFileBytes)
	header, format, err := image.DecodeConfig(io.TeeReader(r, &file))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("this is not a JPEG, PNG, WebP, BMP or TIFF picture")
	case err != nil:
		return nil, unreadable(err)
	}
	if err := checkSize(float64(header.Width), float64(header.Height)); err != nil {
		return nil, err
	}
	if _, err := file.ReadFrom(r); err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, unreadable(err)
	}
	return raster.From(decoded).Orient(orientation(exif(format, file.Bytes()))), nil
}

func unreadable(err error) error {
	return fmt.Errorf("the picture cannot be read, and may be cut off: %w", err)
}

// checkSize takes floats, in which a product cannot overflow.
func checkSize(width, height float64) error {
	if width >= 1 && height >= 1 && width*height <= maxPixels {
		return nil
	}
	return fmt.Errorf("a picture of %.0fx%.0f is outside the limits of 1 to %d pixels", width, height, maxPixels)
}

// exif returns the part of a file that is laid out as TIFF is, or nil.
func exif(format string, file []byte) []byte {
	const startOfScan, application1 = 0xda, 0xe1
	switch format {
	case "tiff":
		return file
	case "jpeg":
		for rest := file[2:]; len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan; {
			end := min(2+max(int(binary.BigEndian.Uint16(rest[2:])), 2), len(rest))
			if tags, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == application1 {
				return tags
			}
			rest = rest[end:]
		}
	}
	return nil
}

// orientation reads that tag from the first directory. Damaged tags leave the picture as it is stored.
func orientation(tiff []byte) raster.Orientation {
	const headerBytes, entryBytes, orientationTag = 8, 12, 0x0112
	if len(tiff) < headerBytes {
		return raster.Upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := uint64(order.Uint32(tiff[4:]))
	if start+2 > uint64(len(tiff)) {
		return raster.Upright
	}
	entries := tiff[start+2:]
	for i := range min(int(order.Uint16(tiff[start:])), len(entries)/entryBytes) {
		if entry := entries[i*entryBytes:]; order.Uint16(entry) == orientationTag {
			return raster.Orientation(order.Uint16(entry[8:]))
		}
	}
	return raster.Upright
}
