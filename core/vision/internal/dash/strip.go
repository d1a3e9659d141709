package dash

import (
	"image"
	"math"
	"slices"

	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// contrast is the least difference in brightness that is ink.
const contrast = 32

// A strip is the brightness of the middle rows of a gap, which the lines that rule a table's rows do not reach.
type strip struct {
	*image.Gray
	// unit is the height of the whole gap.
	unit float64
}

func sampleStrip(pixels *raster.Image, gap cell, angle float64) strip {
	unit := gap.across.Length()
	across := widened(gap.across, -unit/4)
	s := strip{image.NewGray(image.Rect(0, 0, int(gap.along.Length()), int(across.Length())+1)), unit}
	corner := outline.Spanning(angle, gap.along, across)[0]
	sin, cos := math.Sincos(angle * math.Pi / 180)
	for y := range s.Rect.Dy() {
		for x := range s.Rect.Dx() {
			u, v := float64(x)+0.5, float64(y)+0.5
			p := pixels.Pixel(min(max(int(corner.X+u*cos-v*sin), 0), pixels.Width-1), min(max(int(corner.Y+u*sin+v*cos), 0), pixels.Height-1))
			s.Pix[y*s.Stride+x] = uint8((int(p[0]) + int(p[1]) + int(p[2])) / 3)
		}
	}
	return s
}

// strongest returns the most that a column differs from all the top row's pixels near it.
// So a line that rules columns makes no difference, even if it leans a little, nor does a cell's shading.
func (s strip) strongest(x int) (most int) {
	const reach = 2
	top := s.Pix[max(x-reach, 0):min(x+reach+1, s.Rect.Dx())]
	darkest, lightest := int(slices.Min(top)), int(slices.Max(top))
	for y := range s.Rect.Dy() {
		level := int(s.Pix[y*s.Stride+x])
		most = max(most, darkest-level, level-lightest)
	}
	return most
}

// A bar lies in a range of a strip's columns.
type bar struct {
	left, right int
	fill        float64
}

// bars returns the marks that are dashes, and stand apart from any other and from the strip's ends.
func (s strip) bars() (bars []bar) {
	apart := int(s.unit/2) + 2
	left, right, strength := 0, 0, 0
	for x := range s.Rect.Dx() {
		if most := s.strongest(x); most >= contrast {
			if strength == 0 {
				left = x
			}
			right, strength = x+1, max(strength, most)
		} else if strength > 0 && x >= right+apart {
			if b, found := s.measure(left, right, strength); found && left >= apart {
				bars = append(bars, b)
			}
			strength = 0
		}
	}
	return bars
}

// measure finds the bounds of a mark, and reports whether it is a dash. The paper must show at both its ends, as it does not at an axis's tick.
func (s strip) measure(left, right, strength int) (bar, bool) {
	const margin = 3
	var bounds image.Rectangle
	paper, inked := int(s.Pix[left]), 0
	for y := range s.Rect.Dy() {
		for x := max(left-margin, 0); x < min(right+margin, s.Rect.Dx()); x++ {
			if difference := int(s.Pix[y*s.Stride+x]) - paper; 2*max(difference, -difference) > strength {
				bounds, inked = bounds.Union(image.Rect(x, y, x+1, y+1)), inked+1
			}
		}
	}
	length, thickness := float64(bounds.Dx()), float64(bounds.Dy())
	b := bar{bounds.Min.X, bounds.Max.X, float64(inked) / max(length*thickness, 1)}
	return b, bounds.Min.Y > 0 && bounds.Max.Y < s.Rect.Dy() && b.fill > 0.5 &&
		length >= max(3, 0.12*s.unit, 1.5*thickness) && length <= 1.1*s.unit && thickness <= 0.12*s.unit+1
}
