package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"slices"

	"github.com/sergeymakinen/go-bmp"

	"github.com/pir/pir/core/vision/internal/jpegfile"
)

type format struct {
	name string
	// signatures are how its files start, with ? for any byte.
	signatures []string
	// decode is nil for TIFF, which is not read whole, and for the formats that are known only by name.
	decode func([]byte) (stored, error)
}

var formats = []format{
	{"JPEG", []string{"\xff\xd8\xff"}, decodeJPEG},
	{"PNG", []string{"\x89PNG\r\n\x1a\n"}, decodePNG},
	{"WebP", []string{"RIFF????WEBP"}, decodeWebP},
	{"GIF", []string{"GIF87a", "GIF89a"}, decodeGIF},
	{"BMP", []string{"BM?????????????\x00\x00\x00"}, decodeBMP},
	{"TIFF", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, nil},
	{"AVIF", []string{"????ftypavi"}, nil},
	{"HEIC", []string{"????ftyphei", "????ftypmif1"}, nil},
	{"JPEG 2000", []string{"\x00\x00\x00\x0cjP  ", "\xff\x4f\xff\x51"}, nil},
	{"JPEG XL", []string{"\x00\x00\x00\x0cJXL ", "\xff\x0a"}, nil},
}

func formatOf(head []byte) *format {
	matches := func(signature string) bool {
		return slices.EqualFunc([]byte(signature), head[:min(len(head), len(signature))], func(want, got byte) bool { return want == '?' || want == got })
	}
	for i := range formats {
		if slices.ContainsFunc(formats[i].signatures, matches) {
			return &formats[i]
		}
	}
	return nil
}

// Recognizes reports whether a file that starts so is an image, even one that [Open] can only name.
func Recognizes(head []byte) bool { return formatOf(head) != nil }

// decodeWithin looks at the size before it decodes.
func decodeWithin(data []byte, decodeConfig func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) (image.Image, error) {
	header, err := decodeConfig(bytes.NewReader(data))
	if err == nil {
		err = CheckSize(float64(header.Width), float64(header.Height))
	}
	if err != nil {
		return nil, err
	}
	return decode(bytes.NewReader(data))
}

func decodeJPEG(data []byte) (s stored, err error) {
	if s.jpeg, err = jpegfile.Parse(data); err != nil {
		return s, err
	}
	if err := CheckSize(float64(s.jpeg.Width), float64(s.jpeg.Height)); err != nil {
		return s, err
	}
	s.dpi, s.tags = s.jpeg.DPI(), exifTags(s.jpeg.Exif())
	s.pixels, err = s.jpeg.Decode()
	return s, err
}

const inchesPerMetre = 1 / 0.0254

func decodePNG(data []byte) (s stored, err error) {
	const signatureBytes, framingBytes, perMetre = 8, 12, 1
	ended := false
	for rest := data[signatureBytes:]; !ended && len(rest) >= framingBytes && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framingBytes); {
		kind, body := string(rest[4:8]), rest[8:][:binary.BigEndian.Uint32(rest)]
		switch rest, ended = rest[framingBytes+len(body):], kind == "IEND"; {
		case kind == "eXIf" && s.tags == nil:
			s.tags = exifTags(body)
		case kind == "pHYs" && len(body) == 9 && body[8] == perMetre:
			s.dpi = [2]float64{float64(binary.BigEndian.Uint32(body)) / inchesPerMetre, float64(binary.BigEndian.Uint32(body[4:])) / inchesPerMetre}
		}
	}
	s.pixels, err = decodeWithin(data, png.DecodeConfig, png.Decode)
	if _, malformed := errors.AsType[png.FormatError](err); malformed && !ended {
		err = io.ErrUnexpectedEOF
	}
	return s, err
}

// decodeGIF returns the first frame, which may cover only a part of the canvas.
func decodeGIF(data []byte) (s stored, err error) {
	const trailer = ';'
	if s.pixels, err = decodeWithin(data, gif.DecodeConfig, gif.Decode); err != nil {
		if _, tooLarge := errors.AsType[sizeError](err); !tooLarge && data[len(data)-1] != trailer {
			err = io.ErrUnexpectedEOF
		}
		return s, err
	}
	whole := image.Rect(0, 0, int(binary.LittleEndian.Uint16(data[6:])), int(binary.LittleEndian.Uint16(data[8:])))
	s.pixels = onCanvas(s.pixels, s.pixels.Bounds().Min, whole)
	return s, nil
}

func onCanvas(frame image.Image, at image.Point, whole image.Rectangle) image.Image {
	if frame.Bounds() == whole {
		return frame
	}
	canvas := image.NewNRGBA(whole)
	draw.Draw(canvas, image.Rectangle{at, whole.Max}, frame, frame.Bounds().Min, draw.Src)
	return canvas
}

func decodeBMP(data []byte) (s stored, err error) {
	const compressionAt, resolutionAt = 30, 38
	runLengths := []byte{1, 2}
	s.pixels, err = decodeWithin(data, bmp.DecodeConfig, bmp.Decode)
	if feature, ok := errors.AsType[bmp.UnsupportedError](err); ok {
		return s, fmt.Errorf("%w: its %s", errors.ErrUnsupported, string(feature))
	}
	if _, malformed := errors.AsType[bmp.FormatError](err); malformed && len(data) > compressionAt && slices.Contains(runLengths, data[compressionAt]) {
		return s, fmt.Errorf("%w: run-length encoding (RLE) with runs beyond their row", errors.ErrUnsupported)
	}
	for axis := 0; axis < 2 && len(data) >= resolutionAt+8; axis++ {
		s.dpi[axis] = float64(binary.LittleEndian.Uint32(data[resolutionAt+4*axis:])) / inchesPerMetre
	}
	return s, err
}
