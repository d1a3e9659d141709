package order

import (
	"cmp"
	"math"
	"slices"
)

// leastGutter is the narrowest gap between columns, in line heights.
const leastGutter = 0.4

// A cut is an upright strip of white space through a range of bands.
type cut struct {
	left, right float64
	first, end  int
}

func (c cut) sides(bands []group) (left, right []Item) {
	for _, item := range itemsOf(bands[c.first:c.end]) {
		if item.Left < c.left {
			left = append(left, item)
		} else {
			right = append(right, item)
		}
	}
	return left, right
}

// findCuts returns gutters that share no band, from the top down. Of two that do, the longer is taken.
func findCuts(bands []group, unit float64) (cuts []cut) {
	var found []cut
	for _, strip := range affordable(whiteStrips(bands, leastGutter*unit), bands) {
		for _, section := range sections(bands, strip, unit) {
			if isGutter(bands, section, unit) {
				found = append(found, section)
			}
		}
	}
	slices.SortStableFunc(found, longestFirst)
	taken := make([]bool, len(bands))
	for _, c := range found {
		if !slices.Contains(taken[c.first:c.end], true) {
			cuts = append(cuts, c)
			copy(taken[c.first:], slices.Repeat([]bool{true}, c.end-c.first))
		}
	}
	slices.SortFunc(cuts, func(a, b cut) int { return a.first - b.first })
	return cuts
}

// affordable returns the longest strips, as many as can be judged in linear time. Only a table of dozens of columns has more.
func affordable(strips []cut, bands []group) []cut {
	const passes, slack = 16, 5000
	before := make([]int, len(bands)+1)
	for i, band := range bands {
		before[i+1] = before[i] + len(band.items)
	}
	slices.SortStableFunc(strips, longestFirst)
	budget := passes*before[len(bands)] + slack
	for i, strip := range strips {
		if budget -= before[strip.end] - before[strip.first]; budget < 0 {
			return strips[:i]
		}
	}
	return strips
}

func longestFirst(a, b cut) int {
	return cmp.Or((b.end-b.first)-(a.end-a.first), cmp.Compare(a.left, b.left))
}

// whiteStrips follows each gap between items up and down, for as long as some width of it stays free.
func whiteStrips(bands []group, width float64) (strips []cut) {
	gaps := make([][]cut, len(bands))
	for i, band := range bands {
		reach := math.Inf(-1)
		for _, item := range band.items {
			if item.Left-reach >= width {
				gaps[i] = append(gaps[i], cut{reach, item.Left, i, i + 1})
			}
			reach = max(reach, item.Right)
		}
		gaps[i] = append(gaps[i], cut{reach, math.Inf(1), i, i + 1})
	}
	within := func(strip cut, band int) (parts []cut) {
		from, _ := slices.BinarySearchFunc(gaps[band], strip.left, func(gap cut, x float64) int { return cmp.Compare(gap.right, x) })
		for _, gap := range gaps[band][from:] {
			if gap.left > strip.right {
				break
			}
			part := cut{max(strip.left, gap.left), min(strip.right, gap.right), min(strip.first, band), max(strip.end, band+1)}
			if part.right-part.left >= width {
				parts = append(parts, part)
			}
		}
		return parts
	}
	finish := func(strip cut) {
		for strip.first > 0 {
			parts := within(strip, strip.first-1)
			if len(parts) == 0 {
				break
			}
			strip = slices.MaxFunc(parts, func(a, b cut) int { return cmp.Compare(a.right-a.left, b.right-b.left) })
		}
		if !math.IsInf(strip.right-strip.left, 0) {
			strips = append(strips, strip)
		}
	}
	var open []cut
	for i := range bands {
		var next []cut
		for _, strip := range open {
			parts := within(strip, i)
			if next = append(next, parts...); len(parts) == 0 {
				finish(strip)
			}
		}
		open = nil
		for _, gap := range gaps[i] { // a gap that no strip has reached starts one
			reached := 0
			for reached < len(next) && next[reached].right <= gap.right {
				reached++
			}
			if open, next = append(open, next[:reached]...), next[reached:]; reached == 0 {
				open = append(open, gap)
			}
		}
	}
	for _, strip := range open {
		finish(strip)
	}
	return strips
}
