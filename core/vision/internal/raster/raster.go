// Package raster holds 8-bit RGB images, and samples them as OpenCV does, since that is what Paddle's models
// were trained and tuned on.
package raster

import (
	"image"
	"image/color"
)

// Channels is the number of bytes in a pixel.
const Channels = 3

// Image is rows of red, green and blue bytes. Functions here return new images, or their argument if nothing changes.
type Image struct {
	Width, Height int
	Pix           []uint8
}

// New returns a black image.
func New(width, height int) *Image {
	return &Image{width, height, make([]uint8, width*height*Channels)}
}

// ColorModel implements image.Image.
func (m *Image) ColorModel() color.Model { return color.RGBAModel }

// Bounds implements image.Image.
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// At implements image.Image.
func (m *Image) At(x, y int) color.Color {
	if !image.Pt(x, y).In(m.Bounds()) {
		return color.RGBA{}
	}
	p := m.Pixel(x, y)
	return color.RGBA{p[0], p[1], p[2], 0xff}
}

// Row returns the bytes of a row.
func (m *Image) Row(y int) []uint8 { return m.Pix[y*m.Width*Channels:][:m.Width*Channels] }

// Pixel returns the bytes of a pixel.
func (m *Image) Pixel(x, y int) *[Channels]uint8 {
	return (*[Channels]uint8)(m.Pix[(y*m.Width+x)*Channels:])
}

// Window returns the part of the image within bounds, filled with a colour where they reach outside.
func (m *Image) Window(bounds image.Rectangle, fill [Channels]uint8) *Image {
	out := New(bounds.Dx(), bounds.Dy())
	for i := range out.Pix {
		out.Pix[i] = fill[i%Channels]
	}
	shared := bounds.Intersect(m.Bounds())
	for y := shared.Min.Y; y < shared.Max.Y; y++ {
		copy(out.Row(y - bounds.Min.Y)[(shared.Min.X-bounds.Min.X)*Channels:], m.Row(y)[shared.Min.X*Channels:shared.Max.X*Channels])
	}
	return out
}

// Orientation says how an image is stored, by the numbers of EXIF and TIFF.
type Orientation int

// The orientations, named after what sets the image upright.
const (
	Upright Orientation = iota + 1
	Mirror
	HalfTurn
	Flip
	Transpose
	TurnRight
	Transverse
	TurnLeft
)

// Orient sets the image upright. It ignores an orientation that EXIF does not define.
func (m *Image) Orient(o Orientation) *Image {
	if o <= Upright || o > TurnLeft {
		return m
	}
	swapped := o >= Transpose
	backwards := o == Mirror || o == HalfTurn || o == Transverse || o == TurnLeft
	upwards := o == HalfTurn || o == Flip || o == TurnRight || o == Transverse
	out := New(m.Width, m.Height)
	if swapped {
		out.Width, out.Height = m.Height, m.Width
	}
	for y := range out.Height {
		for x := range out.Width {
			fromX, fromY := x, y
			if swapped {
				fromX, fromY = y, x
			}
			if backwards {
				fromX = m.Width - 1 - fromX
			}
			if upwards {
				fromY = m.Height - 1 - fromY
			}
			*out.Pixel(x, y) = *m.Pixel(fromX, fromY)
		}
	}
	return out
}

func saturate(v int32) uint8 { return uint8(min(max(v, 0), 0xff)) }

func clamp(i, size int) int { return min(max(i, 0), size-1) }
