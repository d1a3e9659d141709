package onnx

import (
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// withOpenImages returns a model whose batches of images may have any count, height and width that its ops can
// take, or nil if that changes nothing. ONNX holds an input to its declared sizes and Paddle does not, which
// PaddleOCR relies on.
func withOpenImages(model *core.Model) *core.Model {
	var opened *core.Model
	for _, input := range model.Inputs() {
		if !isImageBatch(input.Shape) || isFixed(model, input.Name) {
			continue
		}
		shape := slices.Clone(input.Shape)
		for _, axis := range []int{0, 2, 3} {
			if shape[axis] != tensor.Unknown && takesOtherSize(model, input, axis) {
				shape[axis] = tensor.Unknown
			}
		}
		if slices.Equal(shape, input.Shape) {
			continue
		}
		if opened == nil {
			opened = model.Clone()
		}
		if opened.FixInput(input.Name, shape...) != nil {
			return nil
		}
	}
	return opened
}

func isImageBatch(shape tensor.Shape) bool {
	return len(shape) == 4 && (shape[1] == 1 || shape[1] == 3)
}

// isFixed reports whether [core.Model.FixInput] has set an input's sizes.
func isFixed(model *core.Model, name string) bool {
	for o := range model.Body.Ops() {
		if o.Attrs["name"] == ir.String(name) && o.Attrs["fixed_shape"] == ir.Bool(true) {
			return true
		}
	}
	return false
}

// takesOtherSize tries a half more, as well as twice the size: that is what PaddleOCR's classifier is given.
func takesOtherSize(model *core.Model, input core.Port, axis int) bool {
	return slices.ContainsFunc([]int{input.Shape[axis] * 3 / 2, input.Shape[axis] * 2}, func(size int) bool {
		shape := slices.Clone(input.Shape)
		shape[axis] = size
		return size != input.Shape[axis] && model.Clone().FixInput(input.Name, shape...) == nil
	})
}
