package raster

import (
	"math"

	"github.com/pir/pir/core/vision/internal/outline"
)

// warpBits is the precision with which OpenCV places a sample between two pixels.
const warpBits = 5

// Straighten cuts a box out and sets it level, like cv2.warpPerspective with cubic sampling and repeated edges.
func (m *Image) Straighten(box outline.Box) *Image {
	var weights [1 << warpBits][4]float32
	for i := range weights {
		for k := range weights[i] {
			weights[i][k] = float32(cubic(math.Abs(float64(k-1)-float64(i)/(1<<warpBits)), -0.75))
		}
	}
	split := func(place float64) (whole, fraction int) {
		fixed := int(math.RoundToEven(place * (1 << warpBits)))
		return fixed >> warpBits, fixed & (1<<warpBits - 1)
	}
	width, height := box.Size()
	out := New(max(int(width), 1), max(int(height), 1))
	for y := range out.Height {
		for x := range out.Width {
			u, v := float64(x)/float64(out.Width), float64(y)/float64(out.Height)
			fromX, partX := split(box[0].X + u*(box[1].X-box[0].X) + v*(box[3].X-box[0].X))
			fromY, partY := split(box[0].Y + u*(box[1].Y-box[0].Y) + v*(box[3].Y-box[0].Y))
			if partX == 0 && partY == 0 {
				*out.Pixel(x, y) = *m.Pixel(clamp(fromX, m.Width), clamp(fromY, m.Height))
			} else {
				*out.Pixel(x, y) = m.sample(fromX-1, fromY-1, &weights[partX], &weights[partY])
			}
		}
	}
	return out
}

// sample weighs the square of pixels whose top left corner is given.
func (m *Image) sample(left, top int, across, down *[4]float32) [Channels]uint8 {
	var r, g, b float32
	for j, wy := range down {
		y := clamp(top+j, m.Height)
		for i, wx := range across {
			p, w := m.Pixel(clamp(left+i, m.Width), y), wx*wy
			r, g, b = r+w*float32(p[0]), g+w*float32(p[1]), b+w*float32(p[2])
		}
	}
	return [Channels]uint8{saturate(int32(r + 0.5)), saturate(int32(g + 0.5)), saturate(int32(b + 0.5))}
}
