package outline

import (
	"cmp"
	"math"
	"slices"
)

// leastElongation is the ratio of its sides from which a box shows which way its text runs.
const leastElongation = 1.5

// Direction returns the angle along which most of the text in some boxes runs, from -45 to 135 degrees.
// It cannot tell that from the opposite one.
func Direction(boxes []Box) float64 {
	type vote struct{ skew, length, weight float64 }
	var votes []vote
	var total, upright float64
	for _, b := range boxes {
		if width, height := b.Size(); width < height {
			b = b.Turned(1)
		}
		length, height := b.Size()
		if weight := length - leastElongation*height; weight > 0 {
			votes, total = append(votes, vote{math.Remainder(b.Angle(), 90), length, weight}), total+weight
			if math.Abs(math.Remainder(b.Angle(), 180)) <= 45 {
				upright += weight
			}
		}
	}
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Compare(a.skew, b.skew) })
	axis, below := 0.0, 0.0
	if 2*upright < total {
		axis = 90
	}
	for _, v := range votes {
		if below += v.weight; 2*below >= total {
			return align(boxes, axis+v.skew, v.length)
		}
	}
	return 0
}

// align refines the angle that boxes of a given length show. Short ones are level even on a skewed page,
// since their corners are whole pixels; but across a table the rows and columns still line up at one angle only.
func align(boxes []Box, angle, length float64) float64 {
	const cornerError, steps, leastGain = 4, 20, 1.1
	reach := math.Atan(cornerError/length) * 180 / math.Pi
	best, highest := angle, leastGain*alignment(boxes, angle)+1
	for step := -steps; step <= steps; step++ {
		tried := angle + reach*float64(step)/steps
		if score := alignment(boxes, tried); score > highest {
			best, highest = tried, score
		}
	}
	return best
}

// alignment counts the boxes that share a row, a left edge or a right edge with another, when text runs at an angle.
func alignment(boxes []Box, angle float64) (score float64) {
	along, across := axes(angle)
	var places [3][]float64
	var heights []float64
	for _, b := range boxes {
		width, height := b.Facing(angle).Size()
		middle := b.Centre().dot(along)
		for i, place := range [...]float64{b.Centre().dot(across), middle - width/2, middle + width/2} {
			places[i] = append(places[i], place)
		}
		heights = append(heights, height)
	}
	slices.Sort(heights)
	tolerance := max(heights[len(heights)/2]/4, 1)
	for _, line := range places {
		slices.Sort(line)
		for i := 1; i < len(line); i++ {
			score += max(1-(line[i]-line[i-1])/tolerance, 0)
		}
	}
	return score
}
