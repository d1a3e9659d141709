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

// Range is a stretch of a line.
type Range struct{ From, To float64 }

// Length returns how long it is.
func (r Range) Length() float64 { return r.To - r.From }

// Gap returns the distance to another, which is negative if they overlap.
func (r Range) Gap(other Range) float64 { return max(r.From, other.From) - min(r.To, other.To) }

// Union returns the least range that holds both.
func (r Range) Union(other Range) Range { return Range{min(r.From, other.From), max(r.To, other.To)} }

// axes returns the direction of an angle, and the one a quarter turn clockwise from it.
func axes(angle float64) (along, across Point) {
	sin, cos := math.Sincos(angle * math.Pi / 180)
	return Point{cos, sin}, Point{-sin, cos}
}

// Extent returns where the box lies along the direction of an angle, and across it.
func (b Box) Extent(angle float64) (along, across Range) {
	onto := func(axis Point) Range {
		p, q, r, s := b[0].dot(axis), b[1].dot(axis), b[2].dot(axis), b[3].dot(axis)
		return Range{min(p, q, r, s), max(p, q, r, s)}
	}
	u, v := axes(angle)
	return onto(u), onto(v)
}

// Spanning is the inverse of [Box.Extent].
func Spanning(angle float64, along, across Range) Box {
	u, v := axes(angle)
	at := func(s, t float64) Point { return Point{s*u.X + t*v.X, s*u.Y + t*v.Y} }
	return Box{at(along.From, across.From), at(along.To, across.From), at(along.To, across.To), at(along.From, across.To)}
}
