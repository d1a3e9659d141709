package raster

import (
	"bytes"
	"image"
	"image/color"
)

// From converts any image. It drops alpha, as OpenCV does, unless some of what is shown would be lost with it.
func From(source image.Image) *Image {
	switch m := source.(type) {
	case *Image:
		return m
	case *image.YCbCr:
		return fromYCbCr(m, false)
	}
	bounds := source.Bounds()
	out, row, read := New(bounds.Dx(), bounds.Dy()), make([]uint8, 4*bounds.Dx()), rowReader(source)
	var alpha []uint8 // which an opaque image does without
	for y := range out.Height {
		read(row, bounds.Min.Y+y)
		opacity := uint8(0xff)
		for from, to := row, out.Row(y); len(from) >= 4; from, to = from[4:], to[Channels:] {
			to[0], to[1], to[2], opacity = from[0], from[1], from[2], opacity&from[3]
		}
		if opacity != 0xff && alpha == nil {
			alpha = bytes.Repeat([]byte{0xff}, out.Width*out.Height)
		}
		for x := 0; opacity != 0xff && x < out.Width; x++ {
			alpha[y*out.Width+x] = row[4*x+3]
		}
	}
	if alpha != nil {
		out.flatten(alpha)
	}
	return out
}

// rowReader returns a function that fills a row with red, green, blue and alpha, not multiplied together.
func rowReader(source image.Image) func(row []uint8, y int) {
	left, at := source.Bounds().Min.X, storedColours(source)
	switch m := source.(type) {
	case *image.NRGBA:
		return func(row []uint8, y int) { copy(row, m.Pix[m.PixOffset(left, y):]) }
	case *image.RGBA:
		if m.Opaque() {
			return rowReader((*image.NRGBA)(m))
		}
	case *image.Gray:
		return func(row []uint8, y int) {
			for x, level := range m.Pix[m.PixOffset(left, y):][:len(row)/4] {
				*(*[4]uint8)(row[4*x:]) = [4]uint8{level, level, level, 0xff}
			}
		}
	case *image.Paletted:
		var colours [256]color.NRGBA
		for i, c := range m.Palette[:min(len(m.Palette), len(colours))] {
			colours[i] = color.NRGBAModel.Convert(c).(color.NRGBA)
		}
		return func(row []uint8, y int) {
			for x, index := range m.Pix[m.PixOffset(left, y):][:len(row)/4] {
				c := colours[index]
				*(*[4]uint8)(row[4*x:]) = [4]uint8{c.R, c.G, c.B, c.A}
			}
		}
	}
	return func(row []uint8, y int) {
		for x := range len(row) / 4 {
			c := at(left+x, y)
			*(*[4]uint8)(row[4*x:]) = [4]uint8{c.R, c.G, c.B, c.A}
		}
	}
}

// storedColours reads pixels without multiplying them by their alpha.
func storedColours(source image.Image) func(x, y int) color.NRGBA {
	switch m := source.(type) {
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

// FromVideo converts an image whose luma runs from 16 to 235, as lossy WebP's does.
func FromVideo(photo *image.YCbCr) *Image { return fromYCbCr(photo, true) }

// fromYCbCr interpolates halved colour planes as libjpeg does, where Go would repeat their samples.
func fromYCbCr(photo *image.YCbCr, video bool) *Image {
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
		} else if photo.SubsampleRatio == image.YCbCrSubsampleRatio440 && bounds.Min == (image.Point{}) {
			near, far := photo.COffset(0, y), photo.COffset(0, clamp(y-1+y%2*2, out.Height))
			blendRows(blue[:out.Width], photo.Cb[near:], photo.Cb[far:], 1+y%2)
			blendRows(red[:out.Width], photo.Cr[near:], photo.Cr[far:], 1+y%2)
		} else {
			for x := range out.Width {
				at := photo.COffset(bounds.Min.X+x, bounds.Min.Y+y)
				blue[x], red[x] = photo.Cb[at], photo.Cr[at]
			}
		}
		row := out.Row(y)
		for x, luma := range photo.Y[y*photo.YStride:][:out.Width] {
			if video {
				row[3*x], row[3*x+1], row[3*x+2] = videoToRGB(luma, blue[x], red[x])
			} else {
				row[3*x], row[3*x+1], row[3*x+2] = toRGB(luma, blue[x], red[x])
			}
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

// blendRows is doubleRow for planes that are halved only in height, as a JPEG's are after it has been turned losslessly.
func blendRows(out, near, far []uint8, bias int) {
	for i := range out {
		out[i] = uint8((3*int(near[i]) + int(far[i]) + bias) >> 2)
	}
}

// videoToRGB is the conversion of ITU-R BT.601.
func videoToRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, blue, red := (int32(y)-16)*76309+1<<15, int32(cb)-128, int32(cr)-128
	return saturate((luma + 104597*red) >> 16), saturate((luma - 25675*blue - 53279*red) >> 16), saturate((luma + 132201*blue) >> 16)
}

// toRGB is JFIF's conversion, rounded as in libjpeg.
func toRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, blue, red := int32(y)<<16+1<<15, int32(cb)-128, int32(cr)-128
	return saturate((luma + 91881*red) >> 16), saturate((luma - 22554*blue - 46802*red) >> 16), saturate((luma + 116130*blue) >> 16)
}
