package jpegfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"math/bits"
	"slices"
)

// In a scan of one component a restart interval counts blocks. Go's decoder counts the MCUs of the whole image, which differ
// where luma has more samples than chroma. They agree in a grey image, so the luma of such a file is decoded as one.

// luma returns the first component's identifier, sampling factors and quantization table.
func (f *File) luma() (id, sampling, table byte) {
	return f.frame.body[6], f.frame.body[7], f.frame.body[8]
}

func (f *File) isLumaScan(s segment) bool {
	id, _, _ := f.luma()
	return slices.Equal(s.scan().components, []byte{id})
}

func (f *File) restartsInLumaScans() bool {
	_, sampling, _ := f.luma()
	restarts := func(s segment) bool { return s.marker == restartInterval && string(s.body) != "\x00\x00" }
	return f.Components > 1 && sampling != 0x11 && slices.ContainsFunc(f.segments, restarts) && slices.ContainsFunc(f.segments, f.isLumaScan)
}

func (f *File) decodeLumaApart(segments []segment) (image.Image, error) {
	decoded, err := decodeSegments(slices.DeleteFunc(slices.Clone(segments), f.isLumaScan))
	if err != nil {
		return nil, err
	}
	photo, ok := decoded.(*image.YCbCr)
	if !ok {
		return nil, fmt.Errorf("%w: restart markers in a progressive, subsampled image that is not YCbCr", errors.ErrUnsupported)
	}
	id, _, table := f.luma()
	grey := []segment{{marker: f.frame.marker, body: append(slices.Clone(f.frame.body[:5]), 1, id, 0x11, table)}}
	// A scan of several components holds only their blocks' means. The luma's have been decoded, and are coded again.
	interleaved := slices.ContainsFunc(segments, func(s segment) bool { return !f.isLumaScan(s) && slices.Contains(s.scan().components, id) })
	if interleaved {
		grey = append(grey, codeMeans(photo, id, f.meanStep(table))...)
	}
	for _, s := range segments {
		if f.isLumaScan(s) && (!interleaved || s.scan().first > 0) || s.marker != startOfScan && !s.isFrame() {
			grey = append(grey, s)
		}
	}
	if decoded, err = decodeSegments(grey); err != nil {
		return nil, err
	}
	for y, luma := 0, decoded.(*image.Gray); y < f.Height; y++ {
		copy(photo.Y[y*photo.YStride:], luma.Pix[y*luma.Stride:][:f.Width])
	}
	return photo, nil
}

// meanStep returns the first entry of a quantization table.
func (f *File) meanStep(table byte) (step int) {
	for _, s := range f.segments {
		for rest := s.body; s.marker == quantizationTable && len(rest) > 64; {
			wide := min(int(rest[0]>>4), 1)
			if rest[0]&0xf == table {
				step = int(binary.BigEndian.Uint16(rest[1:]) >> (8 - 8*wide))
			}
			rest = rest[min(1+64<<wide, len(rest)):]
		}
	}
	return max(step, 1)
}

// codeMeans returns a Huffman table and a DC scan for luma whose blocks are flat. The code of a difference's size is that size, in four bits.
func codeMeans(photo *image.YCbCr, id byte, step int) []segment {
	var coded []byte
	var pending, count uint
	put := func(value, n int) {
		for pending, count = pending<<n|uint(value)&(1<<n-1), count+uint(n); count >= 8; count -= 8 {
			if coded = append(coded, byte(pending>>(count-8))); coded[len(coded)-1] == 0xff {
				coded = append(coded, 0)
			}
		}
	}
	last := 0
	for y := 0; y < photo.Rect.Dy(); y += 8 {
		for x := 0; x < photo.Rect.Dx(); x += 8 {
			mean := int(math.Round((float64(photo.Y[photo.YOffset(x, y)]) - 128) * 8 / float64(step)))
			difference := mean - last
			size := bits.Len(uint(max(difference, -difference)))
			if last = mean; difference < 0 {
				difference--
			}
			put(size, 4)
			put(difference, size)
		}
	}
	put(-1, 7)
	table := append(make([]byte, 17), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	table[4] = 12
	return []segment{{marker: huffmanTables, body: table}, {startOfScan, []byte{1, id, 0, 0, 0, 0}, coded}}
}
