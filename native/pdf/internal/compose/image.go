package compose

import (
	"fmt"
	"image"
	"image/draw"
	"iter"
)

// placements map the unit square of an image to that of its page, by EXIF's orientation.
var placements = [...][6]float64{
	1: {1, 0, 0, 1, 0, 0}, 2: {-1, 0, 0, 1, 1, 0}, 3: {-1, 0, 0, -1, 1, 1}, 4: {1, 0, 0, -1, 0, 1},
	5: {0, -1, -1, 0, 1, 1}, 6: {0, -1, 1, 0, 0, 1}, 7: {0, 1, 1, 0, 0, 0}, 8: {0, 1, -1, 0, 1, 0},
}

const upright, firstTransposed = 1, 5

var colourSpaces = map[int]string{1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]"}

func imageEntries(size image.Point, components, bits int) string {
	return fmt.Sprintf("/Subtype/Image/Width %d/Height %d/BitsPerComponent %d/ColorSpace%s", size.X, size.Y, bits, colourSpaces[components])
}

func (f *File) addImage(page Page) (object int, placement [6]float64) {
	size := page.Size
	if jpeg := page.JPEG; jpeg.Data != nil {
		if jpeg.Orientation >= firstTransposed {
			size.X, size.Y = size.Y, size.X
		}
		return f.addStream(imageEntries(size, jpeg.Components, 8)+"/Filter/DCTDecode", jpeg.Data), placements[jpeg.Orientation]
	}
	rows := rgbRows(page.Image)
	components, bits := leastDepth(rows)
	entries := imageEntries(size, components, bits) + "/Filter/FlateDecode" +
		fmt.Sprintf("/DecodeParms<</Predictor 12/Colors %d/BitsPerComponent %d/Columns %d>>", components, bits, size.X)
	return f.addStream(entries, deflate(predicted(rows, size.X, components, bits))), placements[upright]
}

// rgbRows yields three bytes for each pixel, which are valid until the next row.
func rgbRows(img image.Image) iter.Seq[[]byte] {
	bounds := img.Bounds()
	decoded, isDecoded := img.(interface{ Row(y int) []uint8 }) // as vision's images are
	return func(yield func([]byte) bool) {
		strip, row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1)), make([]byte, 3*bounds.Dx())
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			if isDecoded {
				row = decoded.Row(y)
			} else {
				draw.Draw(strip, strip.Rect, image.White, image.Point{}, draw.Src)
				draw.Draw(strip, strip.Rect, img, image.Pt(bounds.Min.X, y), draw.Over)
				for x := range bounds.Dx() {
					copy(row[3*x:], strip.Pix[4*x:][:3])
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// leastDepth returns the smallest pixel that loses nothing: bilevel, grey or colour.
func leastDepth(rows iter.Seq[[]byte]) (components, bits int) {
	bits = 1
	for row := range rows {
		for ; len(row) >= 3; row = row[3:] {
			if row[0] != row[1] || row[0] != row[2] {
				return 3, 8
			}
			if row[0] != 0 && row[0] != 0xff {
				bits = 8
			}
		}
	}
	return 1, bits
}

// predicted yields rows at that depth as PNG's filter Up writes them: as differences from the row above.
func predicted(rows iter.Seq[[]byte], width, components, bits int) iter.Seq[[]byte] {
	const filterUp = 2
	return func(yield func([]byte) bool) {
		n := (width*components*bits + 7) / 8
		above, packed, out := make([]byte, n), make([]byte, n), append([]byte{filterUp}, make([]byte, n)...)
		for row := range rows {
			pack(packed, row, components, bits)
			for i, b := range packed {
				out[1+i] = b - above[i]
			}
			if above, packed = packed, above; !yield(out) {
				return
			}
		}
	}
}

func pack(packed, rgb []byte, components, bits int) {
	switch {
	case components == 3:
		copy(packed, rgb)
	case bits == 8:
		for x := range packed {
			packed[x] = rgb[3*x]
		}
	default:
		clear(packed)
		for x := range len(rgb) / 3 {
			packed[x/8] |= rgb[3*x] & (0x80 >> (x % 8))
		}
	}
}
