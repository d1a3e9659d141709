package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
	"iter"
	"slices"

	"golang.org/x/image/webp"

	"github.com/pir/pir/core/vision/internal/raster"
)

const riffHeaderBytes = 12

func decodeWebP(data []byte) (s stored, err error) {
	if int64(binary.LittleEndian.Uint32(data[4:])) > int64(len(data)-7) { // which allows for a last byte of padding
		return s, io.ErrUnexpectedEOF
	}
	var still []byte
	for kind, body := range chunks(data[riffHeaderBytes:]) {
		switch {
		case kind == "EXIF" && s.tags == nil:
			s.tags = exifTags(body)
		case kind == "ANMF" && still == nil:
			still = stillOf(body)
		}
	}
	if still != nil {
		data = still
	}
	if s.pixels, err = decodeWithin(data, webp.DecodeConfig, webp.Decode); err != nil {
		return s, err
	}
	// Go takes lossy WebP's samples for JPEG's, which span more levels.
	switch m := s.pixels.(type) {
	case *image.YCbCr:
		s.pixels = raster.FromVideo(m)
	case *image.NYCbCrA:
		colours, out := raster.FromVideo(&m.YCbCr), image.NewNRGBA(m.Rect)
		for i := range colours.Width * colours.Height {
			copy(out.Pix[4*i:], colours.Pix[raster.Channels*i:][:raster.Channels])
			out.Pix[4*i+3] = m.A[i/colours.Width*m.AStride+i%colours.Width]
		}
		s.pixels = out
	}
	return s, nil
}

func chunks(data []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(data) >= 8 && int64(binary.LittleEndian.Uint32(data[4:])) <= int64(len(data)-8) {
			body := data[8:][:binary.LittleEndian.Uint32(data[4:])]
			if !yield(string(data[:4]), body) {
				return
			}
			data = data[min(8+len(body)+len(body)%2, len(data)):]
		}
	}
}

// stillOf makes a file of one frame of an animation.
func stillOf(frame []byte) []byte {
	const sizeAt, dataAt, hasAlpha = 6, 16, 0x10
	if len(frame) < dataAt {
		return nil
	}
	body := frame[dataAt:]
	if bytes.HasPrefix(body, []byte("ALPH")) {
		body = slices.Concat([]byte("VP8X\x0a\x00\x00\x00"), []byte{hasAlpha, 0, 0, 0}, frame[sizeAt:sizeAt+6], body)
	}
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(4+len(body))), []byte("WEBP"), body)
}
