package vision

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

// feedNames is a model's inputs, sorted into the image and what detectors ask to know about it.
type feedNames struct {
	image core.Port
	facts []core.Port
}

// facts are the inputs of PaddleDetection's models. They put the height before the width.
var facts = map[string]func(f *frame, length int) []float64{
	"scale_factor": func(f *frame, _ int) []float64 { return []float64{f.scaleY, f.scaleX} },
	"im_shape": func(f *frame, length int) []float64 {
		if length == 3 { // before Paddle 2 it was the size of the source
			return []float64{float64(f.source.Y), float64(f.source.X), 1}
		}
		return []float64{float64(f.content.Y), float64(f.content.X)}
	},
	"im_size": func(f *frame, _ int) []float64 { return []float64{float64(f.source.Y), float64(f.source.X)} },
	"im_info": func(f *frame, _ int) []float64 { return []float64{float64(f.padded.Y), float64(f.padded.X), f.scaleX} },
}

func nameFeeds(inputs []core.Port) (feedNames, error) {
	var names feedNames
	var others []core.Port
	for _, input := range inputs {
		if facts[input.Name] != nil && len(input.Shape) > 0 {
			names.facts = append(names.facts, input)
		} else {
			others = append(others, input)
		}
	}
	if len(others) != 1 || len(others[0].Shape) != 4 || !slices.Contains([]int{raster.Channels, tensor.Unknown}, others[0].Shape[1]) {
		return names, fmt.Errorf("the model takes %v, want one image [N, 3, H, W] and at most im_shape, scale_factor, im_size and im_info", inputs)
	}
	names.image = others[0]
	return names, nil
}

func (n feedNames) fill(img *tensor.Tensor, f *frame) map[string]*tensor.Tensor {
	inputs := map[string]*tensor.Tensor{n.image.Name: img.As(n.image.DType)}
	for _, input := range n.facts {
		values := facts[input.Name](f, input.Shape[len(input.Shape)-1])
		inputs[input.Name] = tensor.Must(tensor.New(values, 1, len(values))).As(input.DType)
	}
	return inputs
}
