package raster

import "math"

// Filter is a way to sample between pixels.
type Filter int

// The first five are OpenCV's, by its numbers. Pillow's widen as the image shrinks, which OpenCV's do not.
const (
	Nearest Filter = iota
	Linear
	Cubic
	Area
	Lanczos
	PillowLinear
	PillowCubic
	// growingArea is what OpenCV does for Area unless both sides shrink.
	growingArea
)

func (f Filter) widens() bool { return f == Area || f == PillowLinear || f == PillowCubic }

// weightBits is the precision of OpenCV's weights for 8-bit images.
const weightBits = 11

// tap is the share of one source pixel in a result.
type tap struct {
	index  int32
	weight int32
}

// taps returns equally many taps for each of the results along one axis, which lie step source pixels apart.
func (f Filter) taps(results, sources int, step float64) [][]tap {
	all := make([][]tap, results)
	var pool []tap
	var weights []float64
	for i := range all {
		var first int
		first, weights = f.weigh(weights[:0], float64(i), sources, step)
		if pool == nil {
			pool = make([]tap, 0, results*len(weights))
		}
		var lost float64
		for k, weight := range weights {
			exact := weight*(1<<weightBits) + lost
			rounded := math.RoundToEven(exact)
			if f.widens() {
				lost = exact - rounded // or many small weights would not add up to 1
			}
			pool = append(pool, tap{int32(clamp(first+k, sources)), int32(rounded)})
		}
		all[i] = pool[len(pool)-len(weights):]
	}
	return all
}

// weigh appends the weights of adjacent source pixels in result i, and says which pixel is the first.
func (f Filter) weigh(weights []float64, i float64, sources int, step float64) (int, []float64) {
	centre := float64(float32((i+0.5)*step - 0.5))
	sample := func(radius float64, kernel func(distance float64) float64) (int, []float64) {
		reach := int(math.Ceil(radius))
		first, sum := int(math.Floor(centre))+1-reach, 0.0
		for at := first; at < first+2*reach; at++ {
			weight := kernel(math.Abs(float64(at) - centre))
			if f.widens() && at != clamp(at, sources) {
				weight = 0 // the others repeat the edge
			}
			weights, sum = append(weights, weight), sum+weight
		}
		for k := range weights {
			weights[k] /= sum
		}
		return first, weights
	}
	wide := max(step, 1)
	switch f {
	case Nearest:
		return int(i * step), append(weights, 1)
	case Cubic:
		return sample(2, func(d float64) float64 { return cubic(d, -0.75) })
	case Area:
		return sample((step+1)/2, func(d float64) float64 { return min(max((step+1)/2-d, 0), 1) })
	case growingArea:
		first := math.Floor(i * step)
		_, share := math.Modf(max(float64(float32(i+1-(first+1)/step)), 0))
		return int(first), append(weights, 1-share, share)
	case Lanczos:
		return sample(4, func(d float64) float64 { return sinc(d) * sinc(d/4) })
	case PillowLinear:
		return sample(wide, func(d float64) float64 { return max(1-d/wide, 0) })
	case PillowCubic:
		return sample(2*wide, func(d float64) float64 { return cubic(d/wide, -0.5) })
	}
	return sample(1, func(d float64) float64 { return 1 - d })
}

// cubic is Keys' kernel with the slope a at distance 1.
func cubic(d, a float64) float64 {
	switch {
	case d <= 1:
		return ((a+2)*d-(a+3))*d*d + 1
	case d < 2:
		return a * (((d-5)*d+8)*d - 4)
	}
	return 0
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}
