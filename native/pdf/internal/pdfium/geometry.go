package pdfium

import "math"

// Point is a position or a direction.
type Point struct{ X, Y float64 }

// Rect is the rectangle between two corners, of which Min has the lower coordinates.
type Rect struct{ Min, Max Point }

// Size returns the width and the height.
func (r Rect) Size() (width, height float64) { return r.Max.X - r.Min.X, r.Max.Y - r.Min.Y }

// Center returns the point in the middle.
func (r Rect) Center() Point { return Point{(r.Min.X + r.Max.X) / 2, (r.Min.Y + r.Max.Y) / 2} }

// Matrix is an affine map as PDF writes it: x' = Ax + Cy + E and y' = Bx + Dy + F.
type Matrix struct{ A, B, C, D, E, F float64 }

// Scale returns the map that multiplies each coordinate.
func Scale(x, y float64) Matrix { return Matrix{A: x, D: y} }

// Apply maps a point.
func (m Matrix) Apply(p Point) Point { return Point{m.A*p.X + m.C*p.Y + m.E, m.B*p.X + m.D*p.Y + m.F} }

// Then returns the map that applies m and then n.
func (m Matrix) Then(n Matrix) Matrix {
	origin := n.Apply(Point{m.E, m.F})
	return Matrix{m.A*n.A + m.B*n.C, m.A*n.B + m.B*n.D, m.C*n.A + m.D*n.C, m.C*n.B + m.D*n.D, origin.X, origin.Y}
}

// Inverse returns the map that undoes m. It is not finite if there is none.
func (m Matrix) Inverse() Matrix {
	det := m.A*m.D - m.B*m.C
	return Matrix{m.D / det, -m.B / det, -m.C / det, m.A / det, (m.C*m.F - m.D*m.E) / det, (m.B*m.E - m.A*m.F) / det}
}

// Lengths returns how long the unit vectors along x and y become.
func (m Matrix) Lengths() (x, y float64) { return math.Hypot(m.A, m.B), math.Hypot(m.C, m.D) }

// Bounds returns the smallest rectangle that holds what r becomes.
func (m Matrix) Bounds(r Rect) Rect {
	a, b, c, d := m.Apply(r.Min), m.Apply(r.Max), m.Apply(Point{r.Min.X, r.Max.Y}), m.Apply(Point{r.Max.X, r.Min.Y})
	return Rect{Point{min(a.X, b.X, c.X, d.X), min(a.Y, b.Y, c.Y, d.Y)}, Point{max(a.X, b.X, c.X, d.X), max(a.Y, b.Y, c.Y, d.Y)}}
}

// rect reads the FS_RECTF that a call has left in the scratch memory.
func (in *Instance) rect() (r Rect) {
	in.float32s(&r.Min.X, &r.Max.Y, &r.Max.X, &r.Min.Y)
	return Scale(1, 1).Bounds(r)
}

// matrix reads the FS_MATRIX that a call has left there.
func (in *Instance) matrix() (m Matrix) {
	in.float32s(&m.A, &m.B, &m.C, &m.D, &m.E, &m.F)
	return m
}
