package raster

import (
	"image"
	"image/color"
)

// From converts any image. What is transparent is laid over white, so that dark text on no background stays legible.
func From(source image.Image) *Image {
	if same, ok := source.(*Image); ok {
		return same
	}
	if photo, ok := source.(*image.YCbCr); ok {
		return fromYCbCr(photo)
	}
	at := func(x, y int) color.RGBA64 { return color.RGBA64Model.Convert(source.At(x, y)).(color.RGBA64) }
	if direct, ok := source.(image.RGBA64Image); ok {
		at = direct.RGBA64At
	}
	bounds := source.Bounds()
	out := New(bounds.Dx(), bounds.Dy())
	for y := range out.Height {
		for x := range out.Width {
			c := at(bounds.Min.X+x, bounds.Min.Y+y)
			white := 0xffff - c.A
			*out.Pixel(x, y) = [Channels]uint8{uint8((c.R + white) >> 8), uint8((c.G + white) >> 8), uint8((c.B + white) >> 8)}
		}
	}
	return out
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
