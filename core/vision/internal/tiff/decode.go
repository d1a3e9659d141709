package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"
)

// maxSamples is the most in a pixel: four inks, alpha and a few spot colours.
const maxSamples = 8

// layout says how a page's samples are stored: in blocks, which are strips or tiles, of one plane or of each.
type layout struct {
	*Directory
	size, block         image.Point
	tiled               bool
	bits, samples       int
	planes              int
	scheme, photometric int
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// Decode returns the pixels as they are stored. The caller has checked [Directory.Size] against its limits. An error
// is [io.ErrUnexpectedEOF] if the file is cut off, and [errors.ErrUnsupported] for a valid file of a rare kind.
func (d *Directory) Decode() (image.Image, error) {
	l, err := d.layout()
	if err != nil {
		return nil, cmp.Or(d.err, err)
	}
	if l.scheme == oldJPEG {
		return l.decodeOldJPEG()
	}
	paint, out, err := l.painter()
	if err != nil {
		return nil, err
	}
	across, down := (l.size.X+l.block.X-1)/l.block.X, (l.size.Y+l.block.Y-1)/l.block.Y
	offsets, counts, err := l.blocks(across * down * l.planes)
	if err != nil {
		return nil, err
	}
	planes := make([][]byte, l.planes)
	for i := range across * down {
		corner := image.Pt(i%across*l.block.X, i/across*l.block.Y)
		shown := image.Rectangle{corner, corner.Add(l.block)}.Intersect(out.Bounds())
		for plane := range planes {
			at := plane*across*down + i
			if planes[plane], err = l.readBlock(offsets[at], counts[at], shown.Dy()); err != nil {
				return nil, err
			}
		}
		l.paintBlock(planes, shown, paint)
	}
	return out, nil
}

func (d *Directory) layout() (*layout, error) {
	const separatePlanes, unsigned, signed = 2, 1, 2
	l := &layout{
		Directory: d, bits: d.value(bitsPerSample, 1), samples: d.value(samplesPerPixel, 1), planes: 1,
		scheme: d.value(compression, uncompressed), photometric: d.value(photometric, whiteIsZero), tiled: d.entries[tileWidth] != nil,
	}
	l.size.X, l.size.Y = d.Size()
	l.block = image.Pt(l.size.X, min(cmp.Or(d.value(rowsPerStrip, 0), l.size.Y), l.size.Y))
	if l.tiled {
		l.block = image.Pt(d.value(tileWidth, 0), d.value(tileLength, 0))
	}
	if d.value(planarConfig, 1) == separatePlanes {
		l.planes = l.samples
	}
	// Tiles reach beyond the image, but by no more than would double its sides or fill a few large ones.
	const mostPadding = 1 << 25
	padded := float64(l.size.X+l.block.X) * float64(l.size.Y+l.block.Y)
	switch format := d.value(sampleFormat, unsigned); {
	case l.block.X < 1 || l.block.Y < 1 || padded > 4*float64(l.size.X*l.size.Y)+mostPadding:
		return nil, fmt.Errorf("its tiles are %dx%d", l.block.X, l.block.Y)
	case format != unsigned && format != signed:
		return nil, unsupported("floating-point samples")
	case !slices.Contains([]int{1, 2, 4, 8, 16}, l.bits):
		return nil, unsupported("%d bits a sample", l.bits)
	case l.samples < 1 || l.samples > maxSamples:
		return nil, unsupported("%d samples a pixel", l.samples)
	}
	return l, nil
}

// blocks returns where each block starts, and its bytes.
func (l *layout) blocks(n int) (offsets, counts []int64, err error) {
	offsets, counts = l.values(tileOffsets, n), l.values(tileByteCounts, n)
	if offsets == nil {
		offsets, counts = l.values(stripOffsets, n), l.values(stripByteCounts, n)
	}
	if len(offsets) == 1 && (counts == nil || counts[0] == 0) { // which old writers leave for the reader to work out
		counts = []int64{l.file.size - offsets[0]}
	}
	if len(offsets) < n || len(counts) < n {
		return nil, nil, cmp.Or(l.err, fmt.Errorf("it lists %d of its %d strips or tiles", min(len(offsets), len(counts)), n))
	}
	return offsets, counts, nil
}

// stride returns the bytes in a row of a block.
func (l *layout) stride() int { return (l.block.X*l.samples/l.planes*l.bits + 7) / 8 }

// paintBlock gives paint each row, with a byte for each sample and a pixel's samples side by side.
func (l *layout) paintBlock(planes [][]byte, shown image.Rectangle, paint painter) {
	const horizontalDifferences = 2
	differenced := l.value(predictor, 1) == horizontalDifferences && (l.scheme == lzwScheme || l.scheme == deflate || l.scheme == oldDeflate)
	perPlane, stride := l.samples/l.planes, l.stride()
	stored, pixels := make([]uint16, shown.Dx()*perPlane), make([]byte, shown.Dx()*l.samples)
	shift := max(l.bits-8, 0)
	for y := range shown.Dy() {
		for plane, data := range planes {
			l.unpack(stored, data[y*stride:])
			for i := perPlane; differenced && i < len(stored); i++ {
				stored[i] = (stored[i] + stored[i-perPlane]) & (1<<l.bits - 1)
			}
			for i, sample := range stored {
				pixels[i*l.planes+plane] = byte(sample >> shift)
			}
		}
		paint(shown.Min.X, shown.Min.Y+y, pixels)
	}
}

func (l *layout) unpack(samples []uint16, row []byte) {
	if l.bits == 16 {
		for i := range samples {
			samples[i] = l.file.order.Uint16(row[2*i:])
		}
		return
	}
	for i, bits := 0, l.bits; i < len(samples); i++ {
		samples[i] = uint16(row[i*bits/8]>>(8-bits-i*bits%8)) & (1<<bits - 1)
	}
}
