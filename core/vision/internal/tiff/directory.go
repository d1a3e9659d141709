// Package tiff reads the pages of TIFF and BigTIFF files, and EXIF's tags, which are laid out alike.
// Go's TIFF libraries lack what fax servers and scanners write: Group 3 in two dimensions, fill bits and separate planes.
package tiff

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

type tag uint16

const (
	subfileType          tag = 254
	imageWidth           tag = 256
	imageLength          tag = 257
	bitsPerSample        tag = 258
	compression          tag = 259
	photometric          tag = 262
	fillOrder            tag = 266
	stripOffsets         tag = 273
	orientation          tag = 274
	samplesPerPixel      tag = 277
	rowsPerStrip         tag = 278
	stripByteCounts      tag = 279
	xResolution          tag = 282
	yResolution          tag = 283
	planarConfig         tag = 284
	t4Options            tag = 292
	resolutionUnit       tag = 296
	predictor            tag = 317
	colorMap             tag = 320
	tileWidth            tag = 322
	tileLength           tag = 323
	tileOffsets          tag = 324
	tileByteCounts       tag = 325
	extraSamples         tag = 338
	sampleFormat         tag = 339
	jpegTables           tag = 347
	jpegInterchange      tag = 513
	jpegInterchangeBytes tag = 514
	ycbcrSubsampling     tag = 530
)

// maxDirectories is the most pages that TIFF can number.
const maxDirectories = 1 << 16

// File is an open TIFF.
type File struct {
	r     io.ReaderAt
	size  int64
	order binary.ByteOrder
	// word is the bytes in an offset: 4, or 8 in BigTIFF.
	word  int64
	pages []int64
}

// Open finds the pages. If their chain leads out of the file, the last of them fails.
func Open(r io.ReaderAt, size int64) (*File, error) {
	const bigVersion = 43
	f := &File{r: r, size: size, order: binary.BigEndian, word: 4}
	header, err := f.read(0, 4)
	if err != nil {
		return nil, err
	}
	if header[0] == 'I' {
		f.order = binary.LittleEndian
	}
	if f.order.Uint16(header[2:]) == bigVersion {
		f.word = 8
	}
	if header, err = f.read(f.word, f.word); err != nil {
		return nil, err
	}
	first, seen := f.number(header), map[int64]bool{}
	for at := first; at != 0 && !seen[at]; {
		if seen[at] = true; len(seen) > maxDirectories {
			return nil, fmt.Errorf("%w: more than %d pages", errors.ErrUnsupported, maxDirectories)
		}
		const thumbnail, mask = 1, 4
		d, next, err := f.directory(at)
		if err != nil || d.value(subfileType, 0)&(thumbnail|mask) == 0 {
			f.pages = append(f.pages, at)
		}
		at = next
	}
	if first == 0 {
		return nil, errors.New("it has no pages")
	}
	if f.pages == nil {
		f.pages = []int64{first}
	}
	return f, nil
}

// Len returns the number of pages. Thumbnails are not among them.
func (f *File) Len() int { return len(f.pages) }

// Page returns the tags of the page with that index.
func (f *File) Page(index int) (*Directory, error) {
	d, _, err := f.directory(f.pages[index])
	return d, err
}

func (f *File) read(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > f.size-offset {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(f.r, offset, n), data)
	return data, err
}

// number reads an unsigned integer of any width. One beyond any file's size is held to a size whose sums cannot overflow.
func (f *File) number(data []byte) int64 {
	switch len(data) {
	case 1:
		return int64(data[0])
	case 2:
		return int64(f.order.Uint16(data))
	case 4:
		return int64(f.order.Uint32(data))
	}
	return int64(min(f.order.Uint64(data), 1<<48))
}

// Directory is the tags of one image.
type Directory struct {
	file    *File
	entries map[tag][]byte
	// err is the first failure to read a tag's values.
	err error
}

func (f *File) directory(at int64) (_ *Directory, next int64, err error) {
	const maxEntries = 4096 // as in libtiff
	countBytes, entryBytes := map[int64]int64{4: 2, 8: 8}[f.word], 4+2*f.word
	count, err := f.read(at, countBytes)
	if err != nil {
		return nil, 0, err
	}
	if f.number(count) > maxEntries {
		return nil, 0, errors.New("a page's offset leads to no tags")
	}
	entries, err := f.read(at+countBytes, f.number(count)*entryBytes)
	if err != nil {
		return nil, 0, err
	}
	if link, err := f.read(at+countBytes+int64(len(entries)), f.word); err == nil { // some writers end the file before it
		next = f.number(link)
	}
	d := &Directory{file: f, entries: map[tag][]byte{}}
	for ; len(entries) > 0; entries = entries[entryBytes:] {
		d.entries[tag(f.order.Uint16(entries))] = entries[2:entryBytes]
	}
	return d, next, nil
}

// typeBytes is the width of each type of integer, by its number. A fraction is two of them.
var typeBytes = map[int64]int64{1: 1, 3: 2, 4: 4, 5: 4, 6: 1, 7: 1, 8: 2, 9: 4, 16: 8}

// bytes returns at most limit of a tag's values as they are stored, and the width of each.
func (d *Directory) bytes(t tag, limit int) (data []byte, width int64) {
	const fraction = 5
	f, entry := d.file, d.entries[t]
	if entry == nil {
		return nil, 1
	}
	kind, count, field := f.number(entry[:2]), f.number(entry[2:][:f.word]), entry[2+f.word:]
	if width = typeBytes[kind]; width == 0 {
		return nil, 1
	}
	if kind == fraction {
		count *= 2
	}
	wanted := min(count, int64(limit)) * width
	if count*width <= f.word {
		return field[:wanted], width
	}
	data, err := f.read(f.number(field), wanted)
	if err != nil && d.err == nil {
		d.err = err
	}
	return data, width
}

func (d *Directory) values(t tag, limit int) (values []int64) {
	for data, width := d.bytes(t, limit); len(data) > 0; data = data[width:] {
		values = append(values, d.file.number(data[:width]))
	}
	return values
}

// value returns a tag's first value, or its default.
func (d *Directory) value(t tag, otherwise int) int {
	if values := d.values(t, 1); values != nil {
		return int(min(values[0], 1<<30))
	}
	return otherwise
}

// Size returns the pixels across and down, as they are stored.
func (d *Directory) Size() (width, height int) {
	return d.value(imageWidth, 0), d.value(imageLength, 0)
}

// Orientation returns that tag, which is 1 for an image that is stored upright.
func (d *Directory) Orientation() int { return d.value(orientation, 1) }

// DPI returns the pixels in an inch across and down, or zeros.
func (d *Directory) DPI() (dpi [2]float64) {
	const perInch, perCentimetre = 2, 3
	unit := map[int]float64{perInch: 1, perCentimetre: 2.54}[d.value(resolutionUnit, perInch)]
	for axis, t := range []tag{xResolution, yResolution} {
		if fraction := d.values(t, 2); len(fraction) == 2 && fraction[1] != 0 {
			dpi[axis] = unit * float64(fraction[0]) / float64(fraction[1])
		}
	}
	return dpi
}
