package raster

import (
	"image"
	"image/color"
)

// From converts any image. It drops alpha, as OpenCV does, unless the picture would be lost with it.
func From(source image.Image) *Image {
	if same, ok := source.(*Image); ok {
		return same
	}
	if photo, ok := source.(*image.YCbCr); ok {
		return fromYCbCr(photo)
	}
	bounds, at := source.Bounds(), storedColours(source)
	out := New(bounds.Dx(), bounds.Dy())
	var shown, hidden brightness
	for y := range out.Height {
		for x := range out.Width {
			c := at(bounds.Min.X+x, bounds.Min.Y+y)
			*out.Pixel(x, y) = [Channels]uint8{c.R, c.G, c.B}
			shown.add(c, c.A)
			hidden.add(c, 0xff-c.A)
		}
	}
	// Black text on transparent black is common. It is laid over white, and light things likewise over black.
	const leastContrast = 0x60
	if hidden.weight > 0 && max(shown.mean()-hidden.mean(), hidden.mean()-shown.mean()) < leastContrast {
		backdrop := 0xff
		if shown.mean() >= 0x80 {
			backdrop = 0
		}
		out.layOver(backdrop, func(x, y int) int { return int(at(bounds.Min.X+x, bounds.Min.Y+y).A) })
	}
	return out
}

// brightness is a weighted mean of levels.
type brightness struct{ sum, weight uint64 }

func (b *brightness) add(c color.NRGBA, weight uint8) {
	b.sum += (uint64(c.R) + uint64(c.G) + uint64(c.B)) * uint64(weight)
	b.weight += Channels * uint64(weight)
}

func (b *brightness) mean() int { return int(b.sum / max(b.weight, 1)) }

func (m *Image) layOver(backdrop int, alpha func(x, y int) int) {
	for y := range m.Height {
		for x := range m.Width {
			p, a := m.Pixel(x, y), alpha(x, y)
			for c, level := range p {
				p[c] = uint8((int(level)*a + backdrop*(0xff-a) + 0x7f) / 0xff)
			}
		}
	}
}

// storedColours reads pixels without multiplying them by their alpha.
func storedColours(source image.Image) func(x, y int) color.NRGBA {
	switch m := source.(type) {
	case *image.NRGBA:
		return m.NRGBAAt
	case *image.NRGBA64:
		return func(x, y int) color.NRGBA { return highBytes(m.NRGBA64At(x, y)) }
	case *image.NYCbCrA:
		return func(x, y int) color.NRGBA {
			c := m.NYCbCrAAt(x, y)
			r, g, b := toRGB(c.Y, c.Cb, c.Cr)
			return color.NRGBA{r, g, b, c.A}
		}
	}
	direct, _ := source.(image.RGBA64Image)
	return func(x, y int) color.NRGBA {
		if direct != nil { // which allocates nothing
			if c := direct.RGBA64At(x, y); c.A == 0xffff {
				return highBytes(color.NRGBA64(c))
			}
		}
		return color.NRGBAModel.Convert(source.At(x, y)).(color.NRGBA)
	}
}

func highBytes(c color.NRGBA64) color.NRGBA {
	return color.NRGBA{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8), uint8(c.A >> 8)}
}

// fromYCbCr interpolates halved colour planes as libjpeg does, where Go would repeat their samples.
func fromYCbCr(photo *image.YCbCr) *Image {
	bounds := photo.Rect
	out := New(bounds.Dx(), bounds.Dy())
	halfHeight := photo.SubsampleRatio == image.YCbCrSubsampleRatio420
	halfWidth := halfHeight || photo.SubsampleRatio == image.YCbCrSubsampleRatio422
	smooth := halfWidth && bounds.Min == image.Point{}
	blue, red := make([]uint8, out.Width+1), make([]uint8, out.Width+1)
	for y := range out.Height {
		if smooth {
			near, far := photo.COffset(0, y), photo.COffset(0, y)
			if halfHeight {
				far = photo.COffset(0, clamp(y-1+y%2*2, out.Height))
			}
			n := (out.Width + 1) / 2
			doubleRow(blue, photo.Cb[near:][:n], photo.Cb[far:][:n])
			doubleRow(red, photo.Cr[near:][:n], photo.Cr[far:][:n])
		} else {
			for x := range out.Width {
				at := photo.COffset(bounds.Min.X+x, bounds.Min.Y+y)
				blue[x], red[x] = photo.Cb[at], photo.Cr[at]
			}
		}
		row := out.Row(y)
		for x, luma := range photo.Y[y*photo.YStride:][:out.Width] {
			row[3*x], row[3*x+1], row[3*x+2] = toRGB(luma, blue[x], red[x])
		}
	}
	return out
}

// doubleRow weighs the nearer sample three times as much as the farther one, along both axes.
func doubleRow(out, near, far []uint8) {
	column := func(i int) int { return 3*int(near[i]) + int(far[i]) }
	left, middle := column(0), column(0)
	for i := range near {
		right := column(min(i+1, len(near)-1))
		out[2*i], out[2*i+1] = uint8((3*middle+left+8)>>4), uint8((3*middle+right+7)>>4)
		left, middle = middle, right
	}
}

// toRGB is JFIF's conversion, rounded as in libjpeg.
func toRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, blue, red := int32(y)<<16+1<<15, int32(cb)-128, int32(cr)-128
	return saturate((luma + 91881*red) >> 16), saturate((luma - 22554*blue - 46802*red) >> 16), saturate((luma + 116130*blue) >> 16)
}
