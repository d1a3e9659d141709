package vision

import (
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

// unwarping feeds the image at its own size: UVDoc shrinks it to find the page's shape, and then samples the full one.
var unwarping = task{decode: unwarp, mean: []float64{0}, std: []float64{1}, bgr: true, steps: toDeclaredSize}

func unwarp(r *recipe, _ *frame, outputs []*tensor.Tensor, result *Result) error {
	if !fits(outputs, 1, raster.Channels, tensor.Unknown, tensor.Unknown) {
		return fmt.Errorf("the model gives %v, want an image [1, 3, H, W]", outputs)
	}
	flat := raster.New(outputs[0].Shape()[3], outputs[0].Shape()[2])
	values, area := tensor.Values[float32](outputs[0]), flat.Width*flat.Height
	for c := range raster.Channels {
		std, mean, to := float32(r.std[c]), float32(r.mean[c]), r.imageChannel(c)
		for i, value := range values[c*area:][:area] {
			if !finite(float64(value)) {
				return fmt.Errorf("%w: the model gives %v for a pixel", core.ErrNotFinite, value)
			}
			flat.Pix[i*raster.Channels+to] = uint8(min(max(value*std+mean, 0), unit)) // PaddleX truncates too
		}
	}
	result.Image = flat
	return nil
}
