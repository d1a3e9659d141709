// Package geom has what page analysis asks of rectangles beyond image.Rectangle's own methods.
package geom

import (
	"cmp"
	"image"
	"slices"
)

// Centre returns the middle of a rectangle.
func Centre(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// Transpose swaps x and y, so that one function can serve both axes.
func Transpose(r image.Rectangle) image.Rectangle {
	return image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X)
}

// SharedWidth returns how far two rectangles overlap along x. It is negative if there is a gap between them.
func SharedWidth(a, b image.Rectangle) int { return min(a.Max.X, b.Max.X) - max(a.Min.X, b.Min.X) }

// SideBySide reports whether two boxes share more than half the height of the lower one.
func SideBySide(a, b image.Rectangle) bool {
	return 2*SharedWidth(Transpose(a), Transpose(b)) > min(a.Dy(), b.Dy())
}

// Area returns the number of pixels.
func Area(r image.Rectangle) int { return r.Dx() * r.Dy() }

// Covered returns the share of part that lies in whole.
func Covered(part, whole image.Rectangle) float64 {
	return float64(Area(part.Intersect(whole))) / float64(max(Area(part), 1))
}

// Core returns the middle half of a line's height. The boxes of neighbouring lines often overlap, but their cores do not.
func Core(r image.Rectangle) image.Rectangle {
	return image.Rect(r.Min.X, r.Min.Y+r.Dy()/4, r.Max.X, r.Max.Y-r.Dy()/4)
}

// Median returns the middle value, or zero if there is none.
func Median[T cmp.Ordered](values []T) (median T) {
	if len(values) == 0 {
		return median
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// Merge replaces rectangles that overlap, or come within a distance of each other, by their union.
func Merge(rectangles []image.Rectangle, distance int) (merged []image.Rectangle) {
	for _, r := range rectangles {
		for before := -1; before != len(merged); {
			before = len(merged)
			merged = slices.DeleteFunc(merged, func(other image.Rectangle) bool {
				near := other.Overlaps(r.Inset(-distance))
				if near {
					r = r.Union(other)
				}
				return near
			})
		}
		merged = append(merged, r)
	}
	return merged
}
