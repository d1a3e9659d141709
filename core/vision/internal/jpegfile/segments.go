// Package jpegfile takes a JPEG file apart into its segments, and mends what libjpeg reads but Go's decoder does not.
package jpegfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The markers.
const (
	baselineFrame     = 0xc0
	progressiveFrame  = 0xc2
	huffmanTables     = 0xc4
	arithmeticFrame   = 0xc9
	arithmeticTables  = 0xcc
	lastFrame         = 0xcf
	firstRestart      = 0xd0
	startOfImage      = 0xd8
	endOfImage        = 0xd9
	startOfScan       = 0xda
	quantizationTable = 0xdb
	restartInterval   = 0xdd
	jfif              = 0xe0
	exif              = 0xe1
	adobe             = 0xee
)

// Encoders write about ten scans. Each costs a pass over the image, however few bytes it has.
const maxScans, maxSegments = 100, 1 << 16

type segment struct {
	marker byte
	body   []byte
	// coded is the entropy-coded data that follows a scan's header.
	coded []byte
}

func (s segment) isFrame() bool {
	return s.marker >= baselineFrame && s.marker <= lastFrame && s.marker != huffmanTables && s.marker != arithmeticTables
}

// File is a JPEG's segments, which share its memory.
type File struct {
	Width, Height, Components int

	segments []segment
	frame    segment
	// ended says that the file has its end marker.
	ended bool
}

// Parse reads streams that make one image together. A TIFF keeps its tables in a stream of their own.
func Parse(streams ...[]byte) (*File, error) {
	f := &File{}
	for _, stream := range streams {
		f.split(stream)
	}
	at, scans := slices.IndexFunc(f.segments, segment.isFrame), 0
	for _, s := range f.segments {
		if s.marker == startOfScan {
			scans++
		}
	}
	switch {
	case len(f.segments) > maxSegments || scans > maxScans:
		return nil, fmt.Errorf("%w: more than %d scans or %d segments", errors.ErrUnsupported, maxScans, maxSegments)
	case at < 0 && !f.ended:
		return nil, io.ErrUnexpectedEOF
	case at < 0:
		return nil, errors.New("it has no frame header")
	}
	f.frame = f.segments[at]
	header := f.frame.body
	if len(header) < 9 || len(header) != 6+3*int(header[5]) {
		return nil, errors.New("its frame header is malformed")
	}
	f.Height, f.Width, f.Components = int(binary.BigEndian.Uint16(header[1:])), int(binary.BigEndian.Uint16(header[3:])), int(header[5])
	return f, nil
}

func (f *File) split(rest []byte) {
	for f.ended = false; len(f.segments) <= maxSegments; {
		if rest = rest[nextMarker(rest):]; len(rest) < 2 {
			return
		}
		s := segment{marker: rest[1]}
		if rest = rest[2:]; s.marker == startOfImage {
			continue
		}
		if f.ended = s.marker == endOfImage; f.ended || len(rest) < 2 {
			return
		}
		size := max(int(binary.BigEndian.Uint16(rest)), 2)
		if size > len(rest) {
			return
		}
		if s.body, rest = rest[2:size], rest[size:]; s.marker == startOfScan {
			end := nextMarker(rest)
			s.coded, rest = rest[:end], rest[end:]
		}
		f.segments = append(f.segments, s)
	}
}

// nextMarker returns where the next marker starts, even half of one, or else the length of data.
func nextMarker(data []byte) int {
	for at := 0; ; at++ {
		found := bytes.IndexByte(data[at:], 0xff)
		if found < 0 {
			return len(data)
		}
		if at += found; at+1 == len(data) {
			return at
		}
		if marker := data[at+1]; marker >= baselineFrame && marker != 0xff && marker&^7 != firstRestart {
			return at
		}
	}
}

func join(segments []segment) []byte {
	size := 4
	for _, s := range segments {
		size += 4 + len(s.body) + len(s.coded)
	}
	file := append(make([]byte, 0, size), 0xff, startOfImage)
	for _, s := range segments {
		file = binary.BigEndian.AppendUint16(append(file, 0xff, s.marker), uint16(len(s.body)+2))
		file = append(append(file, s.body...), s.coded...)
	}
	return append(file, 0xff, endOfImage)
}

// find returns what follows the prefix in the first such segment, or nil.
func (f *File) find(marker byte, prefix string) []byte {
	for _, s := range f.segments {
		if rest, ok := bytes.CutPrefix(s.body, []byte(prefix)); ok && s.marker == marker {
			return rest
		}
	}
	return nil
}

// Exif returns the tags, which are laid out as a TIFF file is, or nil.
func (f *File) Exif() []byte { return f.find(exif, "Exif\x00\x00") }

// DPI returns the resolution that the JFIF segment states, or zeros.
func (f *File) DPI() [2]float64 {
	const perInch, perCentimetre = 1, 2
	header := f.find(jfif, "JFIF\x00")
	if len(header) < 7 {
		return [2]float64{}
	}
	unit := map[byte]float64{perInch: 1, perCentimetre: 2.54}[header[2]]
	return [2]float64{unit * float64(binary.BigEndian.Uint16(header[3:])), unit * float64(binary.BigEndian.Uint16(header[5:]))}
}
