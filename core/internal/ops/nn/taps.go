package nn

import (
	"cmp"
	"math"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/driver"
)

// resampling is one axis of an interpolation. Positions are float32, as in Paddle, since their rounding chooses
// pixels; the conversions around products keep Go from fusing them into the sums.
type resampling struct {
	input, output int
	scale         float32 // or 0
	alignCorners  bool
	halfPixel     bool
}

// step is the distance between samples. Paddle takes a lone sample at the edge, not in the middle.
func (a resampling) step() float32 {
	switch {
	case a.output == 1:
		return 0
	case a.alignCorners:
		return float32(a.input-1) / float32(a.output-1)
	}
	return a.shrinkage()
}

// shrinkage is the width of an output pixel, in input pixels.
func (a resampling) shrinkage() float32 {
	if a.scale > 0 {
		return float32(1 / float64(a.scale))
	}
	return float32(a.input) / float32(a.output)
}

// position returns where output pixel o lies in the input, measured between the pixels' centres or their edges.
func (a resampling) position(o int, centres bool) float64 {
	if centres && !a.alignCorners {
		return float64(float32(a.step()*(float32(o)+0.5)) - 0.5)
	}
	return float64(a.step() * float32(o))
}

// taps weighs, for each output pixel, width neighbours from first onward. Those outside repeat the edge.
func (a resampling) taps(width int, weigh func(o int, weights []float64) (first int)) driver.Taps {
	taps := driver.Taps{Width: width, Index: memory.Make[int](a.output * width), Weight: memory.Make[float64](a.output * width)}
	for o := range a.output {
		first := weigh(o, taps.Weight[o*width:][:width])
		for k := range width {
			taps.Index[o*width+k] = min(max(first+k, 0), a.input-1)
		}
	}
	return taps
}

func (a resampling) nearest() driver.Taps {
	return a.taps(1, func(o int, weights []float64) int {
		weights[0] = 1
		if a.alignCorners {
			return int(math.Round(a.position(o, false)))
		}
		return int(a.position(o, false))
	})
}

func (a resampling) linear() driver.Taps {
	return a.taps(2, func(o int, weights []float64) int {
		first, fraction := math.Modf(max(a.position(o, a.halfPixel), 0))
		weights[0], weights[1] = 1-fraction, fraction
		return int(first)
	})
}

func (a resampling) cubic() driver.Taps {
	weight := keys(-0.75)
	return a.taps(4, func(o int, weights []float64) int {
		position := a.position(o, true)
		first := math.Floor(position) - 1
		for k := range weights {
			weights[k] = weight(math.Abs(first + float64(k) - position))
		}
		return int(first)
	})
}

// keys returns Keys' cubic convolution kernel, for a distance of at most 2, that has the slope a at 1.
func keys(a float64) func(d float64) float64 {
	return func(d float64) float64 {
		if d <= 1 {
			return ((a+2)*d-(a+3))*d*d + 1
		}
		return a * (((d-5)*d+8)*d - 4)
	}
}

// antialiased stretches a kernel of that radius as much as the image shrinks. Only the pixels inside the image count.
func (a resampling) antialiased(radius float64, weight func(distance float64) float64) driver.Taps {
	step := float64(a.step())
	if !a.alignCorners { // this op takes even a lone sample in the middle
		step = float64(a.shrinkage())
	}
	stretch := max(step, 1)
	reach := radius * stretch
	return a.taps(int(min(math.Ceil(2*reach), float64(a.input))), func(o int, weights []float64) int {
		centre, total := step*(float64(o)+0.5), 0.0
		first := max(int(centre-reach+0.5), 0)
		for k := range weights {
			if distance := math.Abs(float64(first+k) + 0.5 - centre); distance < reach && first+k < a.input {
				weights[k] = weight(distance / stretch)
				total += weights[k]
			}
		}
		for k := range weights {
			weights[k] /= cmp.Or(total, 1)
		}
		return first
	})
}
