package cpu

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A sample is an input position along one axis, with its weight.
type sample struct {
	index  int
	weight float64
}

// naiveSample folds, for each element of a channel-last output, the samples that each axis has for its position.
func naiveSample(x []float64, batch, channels int, input driver.Extent, axes [3][][]sample,
	start float64, fold func(result, value, weight float64) float64,
) []float64 {
	output := tensor.Shape{batch, len(axes[0]), len(axes[1]), len(axes[2]), channels}
	want, strides := make([]float64, output.Len()), output.Strides()
	for o := range want {
		at := func(d int) int { return o / strides[d] % output[d] }
		want[o] = start
		for _, z := range axes[0][at(1)] {
			for _, y := range axes[1][at(2)] {
				for _, w := range axes[2][at(3)] {
					pixel := ((at(0)*input[0]+z.index)*input[1]+y.index)*input[2] + w.index
					want[o] = fold(want[o], x[pixel*channels+at(4)], z.weight*y.weight*w.weight)
				}
			}
		}
	}
	return want
}

func weightedSum(result, value, weight float64) float64 { return result + value*weight }

func drawPixels(t *rapid.T) (batch, channels int, input, output driver.Extent) {
	for axis, most := range []int{3, 9, 20} {
		input[axis], output[axis] = rapid.IntRange(1, most).Draw(t, "input"), rapid.IntRange(1, most).Draw(t, "output")
	}
	return rapid.IntRange(0, 2).Draw(t, "batch"), rapid.SampledFrom([]int{1, 3, 8, 24, 75, 0}).Draw(t, "channels"), input, output
}

func TestPoolFoldsBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Float64)
		batch, channels, input, output := drawPixels(t)
		step := &driver.Pool{
			DType: r.dtype, Average: rapid.Bool().Draw(t, "average"), Batch: batch, Channels: channels, Input: input,
			X: r.noise(batch * input.Len() * channels), Out: r.noise(batch * output.Len() * channels),
		}
		var axes [3][][]sample
		for axis := range axes {
			for range output[axis] {
				start := r.random.IntN(input[axis] + 1)
				span := driver.Span{Start: start, End: min(input[axis], start+r.random.IntN(5)), Count: 3 + r.random.IntN(2)}
				var samples []sample
				for i := span.Start; i < span.End; i++ {
					samples = append(samples, sample{i, 1 / float64(span.Count)})
				}
				step.Spans[axis], axes[axis] = append(step.Spans[axis], span), append(axes[axis], samples)
			}
		}
		start, fold := 0.0, weightedSum
		if !step.Average {
			start = either(r.dtype == tensor.Float32, -math.MaxFloat32, -math.MaxFloat64)
			fold = func(result, value, _ float64) float64 { return max(result, value) }
		}
		r.run(t, step)
		r.expect(t, step.Out, naiveSample(r.values(step.X), batch, channels, input, axes, start, fold), 1)
	})
}

func TestResizeBlendsTaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Float64)
		batch, channels, input, output := drawPixels(t)
		step := &driver.Resize{
			DType: r.dtype, Batch: batch, Channels: channels, Input: input,
			X: r.noise(batch * input.Len() * channels), Out: r.noise(batch * output.Len() * channels),
		}
		var axes [3][][]sample
		for axis := range axes {
			taps := &step.Taps[axis]
			taps.Width = rapid.SampledFrom([]int{1, 2, 4}).Draw(t, "width")
			for range output[axis] {
				var samples []sample
				for range taps.Width {
					s := sample{r.random.IntN(input[axis]), 1}
					if taps.Width > 1 {
						s.weight = r.random.Float64() / 2
						taps.Weight = append(taps.Weight, s.weight)
					}
					taps.Index, samples = append(taps.Index, s.index), append(samples, s)
				}
				axes[axis] = append(axes[axis], samples)
			}
		}
		r.run(t, step)
		r.expect(t, step.Out, naiveSample(r.values(step.X), batch, channels, input, axes, 0, weightedSum), 3)
	})
}
