package outline

import (
	"image"
	"math"
)

// FromCorners returns the box with the given x and y at each corner.
func FromCorners(corners [4][2]int) (b Box) {
	for i, p := range corners {
		b[i] = Point{float64(p[0]), float64(p[1])}
	}
	return b
}

// Corners rounds the corners to pixels, and keeps them on an image of the given size.
func (b Box) Corners(size image.Point) (corners [4][2]int) {
	within := func(place float64, size int) int { return min(max(int(math.RoundToEven(place)), 0), size) }
	for i, p := range b {
		corners[i] = [2]int{within(p.X, size.X), within(p.Y, size.Y)}
	}
	return corners
}

// Scale multiplies every x and y.
func (b Box) Scale(x, y float64) Box {
	for i, p := range b {
		b[i] = Point{p.X * x, p.Y * y}
	}
	return b
}

// Squared returns the least rectangle around b, starting at the corner that keeps its direction.
func (b Box) Squared() Box {
	corners := b.truncated()
	return Fit(corners[:]).Facing(b.Angle())
}

// Angle returns the direction of the top side, in degrees clockwise from the x axis.
func (b Box) Angle() float64 {
	top, bottom := b[1].minus(b[0]), b[2].minus(b[3])
	return math.Atan2(top.Y+bottom.Y, top.X+bottom.X) * 180 / math.Pi
}

// Turned returns the same shape, with its top side a number of quarter turns further clockwise.
func (b Box) Turned(quarters int) (turned Box) {
	for i := range b {
		turned[i] = b[(i+quarters)&3]
	}
	return turned
}

// Facing returns the same shape, with the side on top whose direction is nearest to an angle.
func (b Box) Facing(angle float64) Box { return b.Turned(int(math.Round((angle - b.Angle()) / 90))) }

// Slice returns the part between two shares of the top side.
func (b Box) Slice(from, to float64) Box {
	between := func(p, q Point, share float64) Point { return Point{p.X + (q.X-p.X)*share, p.Y + (q.Y-p.Y)*share} }
	return Box{between(b[0], b[1], from), between(b[0], b[1], to), between(b[3], b[2], to), between(b[3], b[2], from)}
}

// Centre returns the mean of the corners.
func (b Box) Centre() Point {
	return Point{(b[0].X + b[1].X + b[2].X + b[3].X) / 4, (b[0].Y + b[1].Y + b[2].Y + b[3].Y) / 4}
}
