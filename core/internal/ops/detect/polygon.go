package detect

import "math"

type point struct{ x, y float64 }

// polygon lists the vertices of an outline that does not cross itself, in either direction.
type polygon []point

func polygonOf[T float](coordinates []T) polygon {
	p := make(polygon, len(coordinates)/2)
	for i := range p {
		p[i] = point{float64(coordinates[2*i]), float64(coordinates[2*i+1])}
	}
	return p
}

// turn is twice the area of a triangle: positive if c lies to the left of the line from a to b.
func turn(a, b, c point) float64 { return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x) }

func (p polygon) signedArea() float64 {
	area := 0.0
	for i := 2; i < len(p); i++ {
		area += turn(p[0], p[i-1], p[i]) / 2
	}
	return area
}

// leftOf returns the part of p to the left of the line from a to b.
func (p polygon) leftOf(a, b point) polygon {
	var part polygon
	for i, from := range p {
		to := p[(i+1)%len(p)]
		fromSide, toSide := turn(a, b, from), turn(a, b, to)
		if fromSide >= 0 {
			part = append(part, from)
		}
		if (fromSide >= 0) != (toSide >= 0) {
			along := fromSide / (fromSide - toSide)
			part = append(part, point{from.x + along*(to.x-from.x), from.y + along*(to.y-from.y)})
		}
	}
	return part
}

// overlap is the intersection over the union. Neither polygon need be convex: the other is taken as a fan of
// triangles, of which those that turn the wrong way count against it.
func (p polygon) overlap(other polygon) float64 {
	shared := 0.0
	for i := 2; i < len(other); i++ {
		a, b, c := other[0], other[i-1], other[i]
		switch direction := turn(a, b, c); {
		case direction > 0:
			shared += p.leftOf(a, b).leftOf(b, c).leftOf(c, a).signedArea()
		case direction < 0:
			shared -= p.leftOf(a, c).leftOf(c, b).leftOf(b, a).signedArea()
		}
	}
	if shared = math.Abs(shared); shared == 0 {
		return 0
	}
	return shared / (math.Abs(p.signedArea()) + math.Abs(other.signedArea()) - shared)
}
