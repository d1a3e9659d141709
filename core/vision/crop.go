package vision

import (
	"cmp"
	"image"

	"github.com/pir/pir/core/vision/internal/outline"
)

// Crop cuts a box out of an image and sets it level. The corners are as in [Line.Box], so the box may be turned by any angle.
// Where it reaches outside the image, the pixels at the edge are repeated.
func Crop(img image.Image, box [4][2]int) (image.Image, error) {
	var quad outline.Box
	for i, corner := range box {
		quad[i] = outline.Point{X: float64(corner[0]), Y: float64(corner[1])}
	}
	pixels, err := toRaster(img)
	if err := cmp.Or(err, checkSize(quad.Size())); err != nil {
		return nil, err
	}
	return pixels.Straighten(quad), nil
}
