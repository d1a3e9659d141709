// Package ink measures what OCR does not report of a level page: its ruling lines, and the size and weight of its type.
package ink

import (
	"image"
	"slices"
	"sync"
)

// Page is the brightness of a page whose lines are level.
type Page struct {
	gray *image.Gray
	// paper returns the brightness of the whole page's.
	paper func() int
}

// New converts an image, which starts at the origin.
func New(img *image.RGBA) *Page {
	gray := image.NewGray(img.Rect)
	for i := range gray.Pix {
		p := img.Pix[4*i:][:3]
		gray.Pix[i] = uint8((77*int(p[0]) + 150*int(p[1]) + 29*int(p[2])) >> 8)
	}
	p := &Page{gray: gray}
	p.paper = sync.OnceValue(func() int {
		paper, _ := p.levels(gray.Rect)
		return paper
	})
	return p
}

// contrast is the least difference in brightness that is not noise.
const contrast = 24

func (p *Page) row(r image.Rectangle, y int) []uint8 {
	return p.gray.Pix[p.gray.PixOffset(r.Min.X, y):][:r.Dx()]
}

// levels returns the brightness of the paper in a rectangle, and of the ink, which may be the lighter.
func (p *Page) levels(r image.Rectangle) (paper, ink int) {
	var counts [256]int
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for _, level := range p.row(r, y) {
			counts[level]++
		}
	}
	percentile := func(percent int) (level int) {
		for left := r.Dx() * r.Dy() * percent / 100; level < len(counts)-1 && left >= counts[level]; level++ {
			left -= counts[level]
		}
		return level
	}
	darkest, middle, lightest := percentile(2), percentile(50), percentile(98)
	if middle-darkest < lightest-middle {
		return percentile(25), lightest
	}
	return percentile(75), darkest
}

// Type is how a line of text is set, in pixels.
type Type struct {
	// Top is that of its capitals and ascenders.
	Top, Baseline int
	// Stroke is the mean width of its strokes.
	Stroke float64
}

// Measure finds the type of the line in a box. It reports false if there is no ink.
func (p *Page) Measure(box image.Rectangle) (Type, bool) {
	box = box.Intersect(p.gray.Rect)
	paper, ink := p.levels(box)
	if box.Empty() || max(paper-ink, ink-paper) < contrast {
		return Type{}, false
	}
	darkness := func(level uint8) float64 { return min(max(float64(paper-int(level))/float64(paper-ink), 0), 1) }
	// Each stroke that a row crosses has two edges. They tell letters from a ruling line, which has much ink and no edge.
	inks, edges := make([]float64, box.Dy()), make([]float64, box.Dy())
	for y := range inks {
		before := 0.0
		for _, level := range p.row(box, box.Min.Y+y) {
			d := darkness(level)
			if d < 0.15 {
				d = 0
			}
			inks[y], edges[y], before = inks[y]+d, edges[y]+max(d-before, before-d), d
		}
	}
	peak := slices.Max(edges[len(edges)/4 : len(edges)-len(edges)/4])
	if peak == 0 {
		return Type{}, false
	}
	top := len(edges)/4 + slices.Index(edges[len(edges)/4:], peak)
	bottom := top + 1
	for top > 0 && edges[top-1] > 0.04*peak {
		top--
	}
	for bottom < len(edges) && edges[bottom] > 0.35*peak {
		bottom++
	}
	var area, crossings float64
	for y := top; y < bottom; y++ {
		area, crossings = area+inks[y], crossings+edges[y]/2
	}
	return Type{box.Min.Y + top, box.Min.Y + bottom, area / crossings}, true
}

// Marked returns the share of a rectangle that differs from the page's paper, outside some boxes.
func (p *Page) Marked(r image.Rectangle, outside []image.Rectangle) float64 {
	r = r.Intersect(p.gray.Rect)
	paper := p.paper()
	count := func(r image.Rectangle) (marked int) {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for _, level := range p.row(r, y) {
				if max(paper-int(level), int(level)-paper) > 2*contrast {
					marked++
				}
			}
		}
		return marked
	}
	marked := count(r)
	for _, box := range outside {
		marked -= count(box.Intersect(r))
	}
	return float64(marked) / float64(max(r.Dx()*r.Dy(), 1))
}
