package server

import (
	"bytes"
	"image"
	"image/jpeg"

	"golang.org/x/image/draw"

	"github.com/pir/pir/core/vision"
)

// longestPreview is the most pixels along a side of an image in an answer, as in PaddleX.
const longestPreview = 2000

// preview is an image that results are drawn on.
type preview struct{ image *image.RGBA }

func newPreview(img image.Image) preview { return preview{new(vision.Result).Draw(img)} }

// with returns a JPEG of the image with a result's boxes.
func (p preview) with(result vision.Result) []byte {
	drawn := result.Draw(p.image)
	if size := drawn.Rect.Size(); max(size.X, size.Y) > longestPreview {
		size = size.Mul(longestPreview).Div(max(size.X, size.Y))
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, drawn, drawn.Rect, draw.Src, nil)
		drawn = smaller
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, drawn, &jpeg.Options{Quality: 85}) // it fails only for a larger image, or a writer that fails
	return encoded.Bytes()
}
