package train

import "math"

// A Schedule gives the learning rate of a step. Steps are counted from 0.
type Schedule func(step int) float64

// Constant keeps one rate.
func Constant(rate float64) Schedule { return func(int) float64 { return rate } }

// Cosine falls from a rate to 0 over a number of steps, along half a period of a cosine.
func Cosine(rate float64, steps int) Schedule {
	return func(step int) float64 {
		return rate * (1 + math.Cos(math.Pi*min(float64(step)/float64(max(steps, 1)), 1))) / 2
	}
}

// Warmup rises in a line to a schedule's first rate over a number of steps, and then starts that schedule.
func Warmup(steps int, then Schedule) Schedule {
	return func(step int) float64 {
		if step < steps {
			return then(0) * float64(step+1) / float64(steps+1)
		}
		return then(step - steps)
	}
}
