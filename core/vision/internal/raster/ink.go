package raster

import (
	"image"
	"slices"
)

// Crop returns a part of the image, which must lie within it.
func (m *Image) Crop(part image.Rectangle) *Image {
	if part == m.Bounds() {
		return m
	}
	out := New(part.Dx(), part.Dy())
	for y := range out.Height {
		copy(out.Row(y), m.Row(part.Min.Y + y)[part.Min.X*Channels:])
	}
	return out
}

// Content returns the bounds of the pixels in a region that differ from its first by more than a number of levels.
func (m *Image) Content(region image.Rectangle, contrast int) (content image.Rectangle) {
	ground := *m.Pixel(region.Min.X, region.Min.Y)
	for y := region.Min.Y; y < region.Max.Y; y++ {
		left, right := region.Min.X, region.Max.X
		for left < right && distance(*m.Pixel(left, y), ground) <= contrast {
			left++
		}
		for right > left && distance(*m.Pixel(right-1, y), ground) <= contrast {
			right--
		}
		if left < right {
			content = content.Union(image.Rect(left, y, right, y+1))
		}
	}
	return content
}

// InkedColumns says which columns of a level line of text hold any of it. It looks at the middle rows only,
// since an underline or the neighbouring lines may reach into the others.
func (m *Image) InkedColumns() []bool {
	ground, top, bottom := m.median(), m.Height/6, m.Height-m.Height/4
	contrasts := make([]int, m.Width)
	for y := top; y < bottom; y++ {
		for x := range contrasts {
			contrasts[x] = max(contrasts[x], distance(*m.Pixel(x, y), ground))
		}
	}
	inked, strongest := make([]bool, m.Width), slices.Max(contrasts)
	for x, contrast := range contrasts {
		inked[x] = 3*contrast > strongest
	}
	return inked
}

// median returns the middle level of each channel, which in a line of text is the ground's.
func (m *Image) median() (colour [Channels]uint8) {
	for c := range colour {
		var counts [256]int
		for i := c; i < len(m.Pix); i += Channels {
			counts[m.Pix[i]]++
		}
		for below := counts[0]; 2*below < m.Width*m.Height; below += counts[colour[c]] {
			colour[c]++
		}
	}
	return colour
}

func distance(a, b [Channels]uint8) int {
	r, g, blue := int(a[0])-int(b[0]), int(a[1])-int(b[1]), int(a[2])-int(b[2])
	return max(r, -r, g, -g, blue, -blue)
}
