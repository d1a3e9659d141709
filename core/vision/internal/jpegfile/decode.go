package jpegfile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"slices"
	"sync"
)

// Bytes returns the file with its end marker and its Huffman tables, and without metadata such as where it was taken.
// Its coded pixels are untouched.
func (f *File) Bytes() []byte { return join(f.essentials()) }

func (f *File) essentials() []segment {
	kept := slices.DeleteFunc(slices.Clone(f.segments), func(s segment) bool { return s.marker > jfif && s.marker != adobe })
	if f.find(huffmanTables, "") == nil { // as in a frame of Motion JPEG
		kept = slices.Insert(kept, slices.IndexFunc(kept, segment.isFrame), standardTables())
	}
	if f.Components == 4 && f.find(adobe, "Adobe") == nil {
		kept = slices.Insert(kept, 0, untransformed)
	}
	return kept
}

// standardTables returns those of the standard's annex K, which Go's encoder writes.
var standardTables = sync.OnceValue(func() segment {
	var sample bytes.Buffer
	_ = jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // which cannot fail
	var f File
	f.split(sample.Bytes())
	return segment{marker: huffmanTables, body: f.find(huffmanTables, "")}
})

// untransformed says that the components are RGB or CMYK, and not YCbCr.
var untransformed = segment{marker: adobe, body: []byte("Adobe\x00\x64\x00\x00\x00\x00\x00")}

// SetUntransformed overrides what the file says of its colours: its components are RGB or CMYK as they stand.
func (f *File) SetUntransformed() {
	f.segments = slices.Insert(slices.DeleteFunc(f.segments, func(s segment) bool { return s.marker >= jfif }), 0, untransformed)
}

// Decode returns the pixels. An error is [io.ErrUnexpectedEOF] if the data is cut off, and [errors.ErrUnsupported] for a valid file of a rare kind.
func (f *File) Decode() (image.Image, error) {
	switch {
	case f.frame.marker >= arithmeticFrame:
		return nil, fmt.Errorf("%w: arithmetic coding", errors.ErrUnsupported)
	case f.frame.marker > progressiveFrame:
		return nil, fmt.Errorf("%w: lossless or hierarchical coding", errors.ErrUnsupported)
	case f.frame.body[0] != 8:
		return nil, fmt.Errorf("%w: %d bits a sample", errors.ErrUnsupported, f.frame.body[0])
	case !f.ended && !f.hasEveryScan():
		return nil, io.ErrUnexpectedEOF
	}
	decode := decodeSegments
	if f.restartsInLumaScans() {
		decode = f.decodeLumaApart
	}
	decoded, err := decode(f.essentials())
	if feature, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return nil, fmt.Errorf("%w: its %s", errors.ErrUnsupported, string(feature))
	}
	if err != nil && !f.ended {
		return nil, io.ErrUnexpectedEOF
	}
	return decoded, err
}

func decodeSegments(segments []segment) (image.Image, error) {
	return jpeg.Decode(bytes.NewReader(join(segments)))
}

// scan is a scan's header.
type scan struct {
	components []byte
	// first and last are the coefficients that it holds, and lowBit the lowest of their bits.
	first, last, lowBit int
}

// scan returns the zero scan for any other segment.
func (s segment) scan() (header scan) {
	if s.marker != startOfScan || len(s.body) < 6 || len(s.body) != 4+2*int(s.body[0]) {
		return header
	}
	for i := range int(s.body[0]) {
		header.components = append(header.components, s.body[1+2*i])
	}
	tail := s.body[len(s.body)-3:]
	header.first, header.last, header.lowBit = int(tail[0]), int(tail[1]), int(tail[2]&0xf)
	return header
}

// hasEveryScan tells a file that lacks only its end marker from one that was cut between two scans, which would decode to a blur.
func (f *File) hasEveryScan() bool {
	const coefficients = 64
	finished := 0
	for _, s := range f.segments {
		if header := s.scan(); f.frame.marker != progressiveFrame {
			finished += len(header.components) * coefficients
		} else if header.lowBit == 0 {
			finished += len(header.components) * (header.last - header.first + 1)
		}
	}
	return finished >= f.Components*coefficients
}
