package vision

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/pir/pir/core/vision/internal/raster"
)

// palette holds colours that are easy to tell apart. Classes take them in turn.
var palette = []color.RGBA{
	{230, 25, 75, 255}, {0, 200, 80, 255}, {0, 130, 200, 255}, {245, 130, 48, 255}, {145, 30, 180, 255},
	{70, 240, 240, 255}, {240, 50, 230, 255}, {255, 225, 25, 255}, {0, 128, 128, 255}, {170, 110, 40, 255},
}

// Draw returns a copy of the image with the result's boxes, or with its mask tinted by class.
// Class 0 of a mask is the background, and is left as it is. For Unwarp it returns a copy of the flat page.
func (r *Result) Draw(img image.Image) *image.RGBA {
	if r.Image != nil {
		img = r.Image
	}
	canvas := copyOf(img)
	if r.Mask != nil {
		tint(canvas, r.Mask)
	}
	for _, o := range r.Objects {
		stroke(canvas, cornersOf(o.Box), palette[uint(o.ID)%uint(len(palette))])
	}
	if r.Table != nil {
		for _, cell := range r.Table.Cells {
			stroke(canvas, cornersOf(cell.Box), palette[cell.Row%len(palette)])
		}
	}
	for _, line := range r.Lines {
		stroke(canvas, line.Box, palette[0])
	}
	return canvas
}

func copyOf(img image.Image) *image.RGBA {
	canvas := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	decoded, ok := img.(*raster.Image)
	if !ok {
		draw.Draw(canvas, canvas.Rect, img, img.Bounds().Min, draw.Src)
		return canvas
	}
	for from, to := decoded.Pix, canvas.Pix; len(to) >= 4; from, to = from[raster.Channels:], to[4:] { // package draw would allocate for each pixel
		to[0], to[1], to[2], to[3] = from[0], from[1], from[2], 0xff
	}
	return canvas
}

func cornersOf(box [4]float32) [4][2]int {
	return corners(image.Rect(int(box[0]), int(box[1]), int(box[2]), int(box[3])))
}

func tint(canvas *image.RGBA, mask *image.Gray) {
	mix := func(a, b uint8) uint8 { return uint8((int(a) + int(b)) / 2) }
	for y := range canvas.Rect.Dy() {
		for x := range canvas.Rect.Dx() {
			if class := int(mask.GrayAt(x, y).Y); class > 0 {
				a, b := canvas.RGBAAt(x, y), palette[class%len(palette)]
				canvas.SetRGBA(x, y, color.RGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), mix(a.A, b.A)})
			}
		}
	}
}

func stroke(canvas *image.RGBA, box [4][2]int, colour color.RGBA) {
	radius := 1 + max(canvas.Rect.Dx(), canvas.Rect.Dy())/1000
	pen, ink := image.Rect(-radius, -radius, radius, radius), image.NewUniform(colour)
	for i, from := range box {
		dx, dy := float64(box[(i+1)%4][0]-from[0]), float64(box[(i+1)%4][1]-from[1])
		steps := max(math.Abs(dx), math.Abs(dy), 1)
		for k := 0.0; k < steps; k++ {
			at := image.Pt(from[0]+int(math.Round(dx*k/steps)), from[1]+int(math.Round(dy*k/steps)))
			draw.Draw(canvas, pen.Add(at), ink, image.Point{}, draw.Src)
		}
	}
}
