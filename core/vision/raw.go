package vision

import (
	"image"

	"github.com/pir/pir/core/tensor"
)

var raw = task{mean: imageNetMean, std: imageNetStd, steps: toDeclaredSize, decode: func(_ *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	result.Outputs = &Outputs{Tensors: outputs, Size: f.padded, ToImage: f.toImage()}
	return nil
}}

// Outputs is what a model gave for one image, with what is needed to find a place of its answer in that image.
type Outputs struct {
	// Tensors are the model's outputs, for a batch of one.
	Tensors []*tensor.Tensor
	// Size is that of the model's input, after any resizing, cropping and padding.
	Size image.Point
	// ToImage maps a point of the model's input to the image.
	ToImage Affine
}

// Affine is a map of the plane, with a row for x and one for y: x' = a[0][0]·x + a[0][1]·y + a[0][2].
type Affine [2][3]float64

// Apply maps a point.
func (a Affine) Apply(x, y float64) (float64, float64) {
	return a[0][0]*x + a[0][1]*y + a[0][2], a[1][0]*x + a[1][1]*y + a[1][2]
}

// scaled returns the map that multiplies x and y by factors, and then applies a.
func (a Affine) scaled(x, y float64) Affine {
	return Affine{{a[0][0] * x, a[0][1] * y, a[0][2]}, {a[1][0] * x, a[1][1] * y, a[1][2]}}
}
