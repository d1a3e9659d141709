package tiff

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/pir/pir/core/vision/internal/raster"
)

// The photometric interpretations.
const (
	whiteIsZero = 0
	blackIsZero = 1
	rgb         = 2
	palette     = 3
	cmyk        = 5
	ycbcr       = 6
	cieLab      = 8
)

// painter writes a run of pixels, given by their samples, to an image.
type painter func(x, y int, samples []byte)

func (l *layout) painter() (painter, image.Image, error) {
	const premultiplied, straight = 1, 2
	colour, inks, err := l.colours()
	if err != nil {
		return nil, nil, err
	}
	if l.samples < inks {
		return nil, nil, fmt.Errorf("its colours need %d samples, and its pixels have %d", inks, l.samples)
	}
	alpha := l.value(extraSamples, straight)
	if l.samples == inks || alpha != premultiplied && alpha != straight {
		out := raster.New(l.size.X, l.size.Y)
		return func(x, y int, samples []byte) {
			for row := out.Row(y)[x*raster.Channels:]; len(samples) > 0; row, samples = row[raster.Channels:], samples[l.samples:] {
				row[0], row[1], row[2] = colour(samples)
			}
		}, out, nil
	}
	out, levels := image.NewNRGBA(image.Rectangle{Max: l.size}), l.levels()
	paint := func(x, y int, samples []byte) {
		for row := out.Pix[out.PixOffset(x, y):]; len(samples) > 0; row, samples = row[4:], samples[l.samples:] {
			row[0], row[1], row[2] = colour(samples)
			row[3] = levels[samples[inks]]
		}
	}
	if alpha == premultiplied {
		return paint, (*image.RGBA)(out), nil
	}
	return paint, out, nil
}

// levels stretches a sample of few bits to a byte.
func (l *layout) levels() (levels [256]byte) {
	top := 1<<min(l.bits, 8) - 1
	for sample := range top + 1 {
		levels[sample] = byte(sample * 0xff / top)
	}
	return levels
}

// colours returns the colour of a pixel's first samples, and how many of them it takes.
func (l *layout) colours() (_ func([]byte) (r, g, b byte), inks int, _ error) {
	levels, kind := l.levels(), l.photometric
	if kind == ycbcr && l.scheme == jpegScheme && l.planes == 1 {
		kind = rgb
	}
	switch kind {
	case whiteIsZero:
		return func(s []byte) (r, g, b byte) { return ^levels[s[0]], ^levels[s[0]], ^levels[s[0]] }, 1, nil
	case blackIsZero:
		return func(s []byte) (r, g, b byte) { return levels[s[0]], levels[s[0]], levels[s[0]] }, 1, nil
	case rgb:
		return func(s []byte) (r, g, b byte) { return levels[s[0]], levels[s[1]], levels[s[2]] }, 3, nil
	case cmyk:
		return func(s []byte) (r, g, b byte) {
			return color.CMYKToRGB(levels[s[0]], levels[s[1]], levels[s[2]], levels[s[3]])
		}, 4, nil
	case ycbcr:
		if !slices.Equal(l.values(ycbcrSubsampling, 2), []int64{1, 1}) {
			return nil, 0, unsupported("subsampled YCbCr without JPEG compression")
		}
		return func(s []byte) (r, g, b byte) { return color.YCbCrToRGB(s[0], s[1], s[2]) }, 3, nil
	case palette:
		colour, err := l.palette()
		return colour, 1, err
	case cieLab:
		return nil, 0, unsupported("L*a*b* colours")
	}
	return nil, 0, unsupported("photometric interpretation %d", kind)
}

func (l *layout) palette() (func([]byte) (r, g, b byte), error) {
	if l.bits > 8 {
		return nil, unsupported("a palette of %d bits", l.bits)
	}
	n := 1 << l.bits
	table, shift := l.values(colorMap, 3*n), 8
	if len(table) < 3*n {
		return nil, errors.New("its palette is incomplete")
	}
	if slices.Max(table) <= 0xff { // a mistake so common that libtiff allows for it
		shift = 0
	}
	return func(s []byte) (r, g, b byte) {
		entry := table[s[0]:]
		return byte(entry[0] >> shift), byte(entry[n] >> shift), byte(entry[2*n] >> shift)
	}, nil
}
