package kernel

import "math"

// RaiseMaxima meets each of the maxima with the elements of x at start plus its taps, and notes the place of any that is larger.
// Taps holds the first tap of every maximum, then the second, and so on. It trusts that each lies inside x.
func RaiseMaxima[T Float](set Set, maxima []T, places []int32, x []T, start int32, taps []int32) {
	const worthAGather = 4
	singles, ok := any(maxima).([]float32)
	if !ok || !set.gathers() || len(maxima) < worthAGather || len(taps) == 0 {
		raiseMaxima(maxima, places, x, start, taps)
		return
	}
	args := &maximaArgs{maxima: singles, places: places[:len(maxima)], taps: taps, count: len(taps) / len(maxima), start: start}
	args.x, _ = any(x).([]float32)
	args.run(set)
}

type maximaArgs struct {
	variant, count int
	maxima, x      []float32
	places, taps   []int32
	start          int32
}

func (args *maximaArgs) portable() {
	raiseMaxima(args.maxima, args.places, args.x, args.start, args.taps)
}

// raiseMaxima keeps a maximum as an integer, which the compiler can replace without a branch.
func raiseMaxima[T Float](maxima []T, places []int32, x []T, start int32, taps []int32) {
	for i, old := range maxima {
		best, place := math.Float64bits(float64(old)), places[i]
		for t := i; t < len(taps); t += len(maxima) {
			at := start + taps[t]
			value := float64(x[at])
			if bits := math.Float64bits(value); value > math.Float64frombits(best) {
				best, place = bits, at
			}
		}
		maxima[i], places[i] = T(math.Float64frombits(best)), place
	}
}
