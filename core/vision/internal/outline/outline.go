// Package outline finds the shapes in a map of scores, and fits rectangles to them.
package outline

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// Point is a place between pixels.
type Point struct{ X, Y float64 }

func pointAt(p image.Point) Point { return Point{float64(p.X), float64(p.Y)} }

func (p Point) minus(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

func (p Point) dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

func (p Point) length() float64 { return math.Hypot(p.X, p.Y) }

func (p Point) direction() Point { return Point{p.X / p.length(), p.Y / p.length()} }

// Box is a rectangle at any angle. Its corners go clockwise from the top left.
type Box [4]Point

// Size returns the lengths of the top and the left side, in OpenCV's precision.
func (b Box) Size() (width, height float64) {
	return single(b[1].minus(b[0]).length()), single(b[3].minus(b[0]).length())
}

// ShortSide returns the lesser of width and height.
func (b Box) ShortSide() float64 {
	width, height := b.Size()
	return min(width, height)
}

// single rounds to float32, so that a whole number does not come out a hair below itself.
func single(v float64) float64 { return float64(float32(v)) }

// Fit returns the box of least area around some points, which it reorders. One of its sides lies along their hull.
func Fit(points []image.Point) Box {
	ring := hull(points)
	first := pointAt(ring[0])
	best, least := Box{first, first, first, first}, math.Inf(1)
	for i, from := range ring {
		edge := ring[(i+1)%len(ring)].Sub(from)
		if edge == (image.Point{}) {
			continue
		}
		along := pointAt(edge).direction()
		across := Point{-along.Y, along.X}
		var left, right, depth float64
		for _, p := range ring {
			offset := pointAt(p.Sub(from))
			left, right, depth = min(left, offset.dot(along)), max(right, offset.dot(along)), max(depth, offset.dot(across))
		}
		if area := (right - left) * depth; area < least {
			corner := func(u, v float64) Point {
				return Point{single(float64(from.X) + u*along.X + v*across.X), single(float64(from.Y) + u*along.Y + v*across.Y)}
			}
			best, least = Box{corner(left, 0), corner(right, 0), corner(right, depth), corner(left, depth)}, area
		}
	}
	return best.ordered()
}

// ordered starts at the upper of the two leftmost corners, as PaddleOCR does.
func (b Box) ordered() Box {
	slices.SortFunc(b[:], func(p, q Point) int { return cmp.Or(cmp.Compare(p.X, q.X), cmp.Compare(p.Y, q.Y)) })
	if b[0].Y > b[1].Y {
		b[0], b[1] = b[1], b[0]
	}
	if b[2].Y > b[3].Y {
		b[2], b[3] = b[3], b[2]
	}
	return Box{b[0], b[2], b[3], b[1]}
}

// hull returns the convex hull, clockwise on the screen, by Andrew's monotone chain.
func hull(points []image.Point) []image.Point {
	slices.SortFunc(points, func(p, q image.Point) int { return cmp.Or(p.X-q.X, p.Y-q.Y) })
	if len(points) == 1 {
		return points
	}
	var ring []image.Point
	for range 2 {
		start := len(ring)
		for _, p := range points {
			for len(ring) >= start+2 && cross(ring[len(ring)-1].Sub(ring[len(ring)-2]), p.Sub(ring[len(ring)-2])) <= 0 {
				ring = ring[:len(ring)-1]
			}
			ring = append(ring, p)
		}
		ring = ring[:len(ring)-1]
		slices.Reverse(points)
	}
	return ring
}

func cross(p, q image.Point) int64 { return int64(p.X)*int64(q.Y) - int64(p.Y)*int64(q.X) }

// truncated drops the fractions of the corners, as PaddleOCR does on its way into OpenCV and Clipper.
func (b Box) truncated() (corners [4]image.Point) {
	for i, p := range b {
		corners[i] = image.Pt(int(p.X), int(p.Y))
	}
	return corners
}

// Grow returns the box around all that lies within a distance of b. Like Clipper, which PaddleOCR uses,
// it works on whole pixels and draws each round corner as a few chords.
func (b Box) Grow(distance float64) Box {
	tolerance := min(0.25, distance/4)
	chord := 2 * math.Pi / min(math.Pi/math.Acos(1-tolerance/distance), distance*math.Pi)
	corners := b.truncated()
	outward := func(from, to image.Point) float64 { return math.Atan2(float64(from.X-to.X), float64(to.Y-from.Y)) }
	var points []image.Point
	for i, corner := range corners {
		add := func(angle float64) {
			sin, cos := math.Sincos(angle)
			points = append(points, image.Pt(int(math.Round(float64(corner.X)+distance*cos)), int(math.Round(float64(corner.Y)+distance*sin))))
		}
		start, end := outward(corners[(i+3)%4], corner), outward(corner, corners[(i+1)%4])
		turn := math.Mod(end-start+2*math.Pi, 2*math.Pi)
		for k := range max(int(math.Round(turn/chord)), 1) {
			add(start + float64(k)*chord)
		}
		add(end)
	}
	return Fit(points)
}
