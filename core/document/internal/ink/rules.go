package ink

import (
	"image"
	"slices"

	"github.com/pir/pir/core/document/internal/geom"
)

// Rules are a page's ruling lines.
type Rules struct{ Across, Down []image.Rectangle }

// Within returns the parts of the rules that lie in a rectangle.
func (r Rules) Within(bounds image.Rectangle) Rules {
	clip := func(rules []image.Rectangle) (parts []image.Rectangle) {
		for _, rule := range rules {
			if rule.Overlaps(bounds) {
				parts = append(parts, rule.Intersect(bounds))
			}
		}
		return parts
	}
	return Rules{clip(r.Across), clip(r.Down)}
}

// Rules finds the thin straight lines that are no part of the text in some boxes, whose usual height is unit.
func (p *Page) Rules(text []image.Rectangle, unit int) Rules {
	size, reach := p.gray.Rect.Size(), max(3, unit/5)
	rules := Rules{
		Across: findLines(plane{p.gray.Pix, size.X, size.Y, 1, p.gray.Stride}, reach, 2*unit),
		Down:   findLines(plane{p.gray.Pix, size.Y, size.X, p.gray.Stride, 1}, reach, unit),
	}
	for i, rule := range rules.Down {
		rules.Down[i] = geom.Transpose(rule)
	}
	inText := func(rule image.Rectangle, slack int) bool {
		return slices.ContainsFunc(text, func(box image.Rectangle) bool {
			return rule.In(image.Rect(box.Min.X-unit/2, box.Min.Y-slack, box.Max.X+unit/2, box.Max.Y+slack))
		})
	}
	rules.Across = slices.DeleteFunc(rules.Across, func(rule image.Rectangle) bool { return inText(rule, 1) })
	// A short line is a letter's stem, unless it joins two rules.
	rules.Down = slices.DeleteFunc(rules.Down, func(rule image.Rectangle) bool {
		joined := Rules{Across: rules.Across}.Within(rule.Inset(-2)).Across
		return len(joined) < 2 && inText(rule, 2)
	})
	return rules
}

// plane is an image, or its transpose: lines are looked for along x.
type plane struct {
	levels           []uint8
	width, height    int
	strideX, strideY int
}

// findLines returns the lines of at least some length that are darker than what lies within reach on both sides.
func findLines(p plane, reach, length int) (lines []image.Rectangle) {
	var open []image.Rectangle
	for y := range p.height {
		// A line that is thick, broken or not quite level is runs in several rows.
		runs := p.runs(y, reach, length)
		if len(runs) > 0 {
			open = geom.Merge(append(open, runs...), 2)
		}
		open = slices.DeleteFunc(open, func(line image.Rectangle) bool {
			done := line.Max.Y+2 <= y || y == p.height-1
			if done && line.Dy() <= reach+line.Dx()/50 {
				lines = append(lines, line)
			}
			return done
		})
	}
	return lines
}

func (p plane) runs(y, reach, length int) (runs []image.Rectangle) {
	// Past the edge of the image lies paper, so that a table may be cropped to its frame.
	beside := func(at, rows int) int {
		if y+rows < 0 || y+rows >= p.height {
			return 255
		}
		return int(p.levels[at+rows*p.strideY])
	}
	start, last, level := 0, -1, 0
	for x := 0; x <= p.width; x++ {
		at := y*p.strideY + x*p.strideX
		if x < p.width && p.levels[at] < 255-contrast {
			own := int(p.levels[at])
			if own+contrast <= min(beside(at, -reach), beside(at, reach)) {
				if last < 0 {
					start = x
				}
				last, level = x, own
				continue
			}
			if last >= 0 && own <= level+contrast/2 && x-last <= 2*reach { // another line crosses
				continue
			}
		}
		if last >= 0 && last+1-start >= length {
			runs = append(runs, image.Rect(start, y, x, y+1))
		}
		last = -1
	}
	return runs
}
