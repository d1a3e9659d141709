package vision

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// maxBatch bounds the memory of one run.
const maxBatch = 8

// PredictBatch returns what [Predictor.Predict] gives for each image. Neighbours that reach the model at one size share
// a run, up to eight at a time, if the model takes batches. None is padded to fit another, which would change its answer.
func (p *Predictor) PredictBatch(ctx context.Context, images []image.Image) ([]*Result, error) {
	results := make([]*Result, 0, len(images))
	for chunk := range slices.Chunk(images, p.batchSize()) {
		frames := make([]*frame, len(chunk))
		for i, img := range chunk {
			pixels, err := toRaster(img)
			if err == nil {
				frames[i], err = p.recipe.prepare(pixels)
			}
			if err != nil {
				return nil, fmt.Errorf("image %d: %w", len(results)+i, err)
			}
		}
		for len(frames) > 0 {
			alike := 1
			for alike < len(frames) && frames[alike].padded == frames[0].padded {
				alike++
			}
			batch, err := p.predictFrames(ctx, frames[:alike])
			if err != nil {
				return nil, err
			}
			results, frames = append(results, batch...), frames[alike:]
		}
	}
	return results, nil
}

// batchSize is 1 unless the outputs of a batch can be told apart. Nothing is known of those of Raw.
func (p *Predictor) batchSize() int {
	outputs := p.runner.Outputs()
	uncounted := p.recipe.task == Detect && len(outputs) == 1
	if p.feeds.image.Shape[0] != tensor.Unknown || p.recipe.task == Raw || uncounted {
		return 1
	}
	return maxBatch
}

func (p *Predictor) predictFrames(ctx context.Context, frames []*frame) ([]*Result, error) {
	parts := map[string][]*tensor.Tensor{}
	for _, f := range frames {
		for name, feed := range p.feeds.fill(p.recipe.normalize(f), f) {
			parts[name] = append(parts[name], feed)
		}
	}
	feeds := map[string]*tensor.Tensor{}
	for name, each := range parts {
		feeds[name] = concatenate(each)
	}
	outputs, err := p.runner.Run(ctx, feeds)
	if err != nil {
		return nil, err
	}
	own, err := p.splitOutputs(outputs, len(frames))
	results := make([]*Result, len(frames))
	for i := 0; i < len(frames) && err == nil; i++ {
		results[i], err = p.recipe.decode(frames[i], own[i])
	}
	return results, err
}

// concatenate joins batches of one.
func concatenate(parts []*tensor.Tensor) *tensor.Tensor {
	whole := tensor.Must(tensor.Zeros(parts[0].DType(), slices.Concat([]int{len(parts)}, parts[0].Shape()[1:])...))
	for i, part := range parts {
		copy(whole.Bytes()[i*len(part.Bytes()):], part.Bytes())
	}
	return whole
}

// splitOutputs returns the outputs for each of a batch's images.
func (p *Predictor) splitOutputs(outputs []*tensor.Tensor, images int) ([][]*tensor.Tensor, error) {
	if images == 1 {
		return [][]*tensor.Tensor{outputs}, nil
	}
	counts := slices.Repeat([]int{1}, images)
	// A detector lists the rows of all images together, and then says how many each has.
	if p.recipe.task == Detect && len(outputs) > 1 && len(outputs[0].Shape()) == 2 && outputs[1].Len() == images {
		counts, outputs = outputs[1].Ints(), outputs[:1]
	}
	own := make([][]*tensor.Tensor, images)
	for _, output := range outputs {
		first := 0
		for i, count := range counts {
			if len(output.Shape()) == 0 || count < 0 || first+count > output.Shape()[0] {
				return nil, fmt.Errorf("the model gives %v, which cannot be divided among %d images", output, images)
			}
			own[i], first = append(own[i], rowsFrom(output, first, count)), first+count
		}
	}
	return own, nil
}

func rowsFrom(t *tensor.Tensor, first, count int) *tensor.Tensor {
	rows := tensor.Must(tensor.Zeros(t.DType(), slices.Concat([]int{count}, t.Shape()[1:])...))
	if count > 0 {
		copy(rows.Bytes(), t.Bytes()[first*len(rows.Bytes())/count:])
	}
	return rows
}
