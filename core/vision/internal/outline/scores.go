package outline

import (
	"image"
	"iter"
	"math"
	"slices"
)

// Certain is the level of a score of 1.
const Certain = 0xff

// Scores holds a score for each pixel, row after row. A byte is enough, and a quarter of the memory on a huge image.
type Scores struct {
	Width, Height int
	Values        []uint8
}

// Turned returns the map after a number of quarter turns clockwise.
func (s Scores) Turned(quarters int) Scores {
	for range quarters & 3 {
		turned := Scores{s.Height, s.Width, make([]uint8, len(s.Values))}
		for y := range s.Height {
			for x, v := range s.Values[y*s.Width:][:s.Width] {
				turned.Values[x*s.Height+s.Height-1-y] = v
			}
		}
		s = turned
	}
	return s
}

// Boxes yields a box around each group of touching pixels whose scores are above a threshold, from the top down.
// With dilate, such a pixel also marks those to its right and below.
func (s Scores) Boxes(threshold float64, dilate bool) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		marked := make([]bool, len(s.Values))
		level := uint8(threshold * Certain)
		for i, v := range s.Values {
			marked[i] = v > level
		}
		for i := len(marked) - 1; dilate && i >= 0; i-- {
			left, up := min(i%s.Width, 1), min(i/s.Width, 1)*s.Width
			marked[i] = marked[i] || marked[i-left] || marked[i-up] || marked[i-left-up]
		}
		for i := range marked {
			if marked[i] && !yield(Fit(s.erase(marked, image.Pt(i%s.Width, i/s.Width)))) {
				return
			}
		}
	}
}

// erase unmarks the group that holds a pixel, run by run, and returns the ends of its runs.
func (s Scores) erase(marked []bool, seed image.Point) (ends []image.Point) {
	takeRun := func(x, y int) {
		row := marked[y*s.Width:][:s.Width]
		left, right := x, x
		for left > 0 && row[left-1] {
			left--
		}
		for right+1 < s.Width && row[right+1] {
			right++
		}
		clear(row[left : right+1])
		ends = append(ends, image.Pt(left, y), image.Pt(right, y))
	}
	takeRun(seed.X, seed.Y)
	for i := 0; i < len(ends); i += 2 {
		left, right := ends[i], ends[i+1]
		for y := max(left.Y-1, 0); y <= min(left.Y+1, s.Height-1); y++ {
			for x := max(left.X-1, 0); x <= min(right.X+1, s.Width-1); x++ {
				if marked[y*s.Width+x] {
					takeRun(x, y)
				}
			}
		}
	}
	return ends
}

// Mean returns the mean score of the pixels in a box and on its sides.
func (s Scores) Mean(b Box) float64 {
	corners := b.truncated()
	top := min(corners[0].Y, corners[1].Y, corners[2].Y, corners[3].Y)
	bottom := max(corners[0].Y, corners[1].Y, corners[2].Y, corners[3].Y)
	lefts, rights := slices.Repeat([]int{math.MaxInt}, bottom-top+1), slices.Repeat([]int{math.MinInt}, bottom-top+1)
	for i, from := range corners {
		side := pointAt(corners[(i+1)%4].Sub(from))
		steps := max(math.Abs(side.X), math.Abs(side.Y), 1)
		for k := 0.0; k <= steps; k++ {
			x, row := from.X+int(math.Round(side.X*k/steps)), from.Y+int(math.Round(side.Y*k/steps))-top
			lefts[row], rights[row] = min(lefts[row], x), max(rights[row], x)
		}
	}
	var sum, count float64
	for y := max(top, 0); y <= min(bottom, s.Height-1); y++ {
		for x := max(lefts[y-top], 0); x <= min(rights[y-top], s.Width-1); x++ {
			sum, count = sum+float64(s.Values[y*s.Width+x]), count+1
		}
	}
	return sum / max(count, 1) / Certain
}
