package linalg

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/op"
)

const (
	// maxSweeps is far more than convergence takes, which is quadratic in the end.
	maxSweeps = 60
	// roundoff is the spacing of float64 at 1.
	roundoff = 0x1p-52
)

// orthogonalize is the one-sided Jacobi method: it rotates pairs of rows until all are orthogonal.
// It returns them, longest first, and the unitary matrix that turns a into them.
func orthogonalize(c *op.Call, a matrix) (rows, rotation matrix) {
	rows, rotation = a.clone(), identity[complex128](a.rows, a.rows)
	_, exponent := math.Frexp(euclidean(a.values))
	shift(rows, -exponent) // so that no square overflows
	for range maxSweeps {
		if !sweep(c, rows, rotation) {
			break
		}
	}
	lengths := make([]float64, rows.rows)
	for i := range lengths {
		lengths[i] = euclidean(rows.row(i))
	}
	for i := range lengths {
		longest := i + max(slices.Index(lengths[i:], slices.Max(lengths[i:])), 0) // NaN is not found
		lengths[i], lengths[longest] = lengths[longest], lengths[i]
		rows.swapRows(i, longest)
		rotation.swapRows(i, longest)
	}
	shift(rows, exponent)
	return rows, rotation
}

// shift multiplies by a power of two, which is exact.
func shift(m matrix, exponent int) {
	for i, z := range m.values {
		m.values[i] = complex(math.Ldexp(real(z), exponent), math.Ldexp(imag(z), exponent))
	}
}

// sweep makes each pair of rows orthogonal in turn, and reports whether any was not.
func sweep(c *op.Call, rows, rotation matrix) (changed bool) {
	tolerance := roundoff * math.Sqrt(float64(rows.columns))
	for p := range rows.rows {
		c.Checkpoint()
		for q := range p {
			x, y := rows.row(q), rows.row(p)
			xx, yy, xy := real(innerProduct(x, x)), real(innerProduct(y, y)), innerProduct(x, y)
			if size := cmplx.Abs(xy); size > tolerance*math.Sqrt(xx*yy) && xx*yy > 0 {
				cotangent := (yy - xx) / (2 * size) // of twice the angle
				tangent := math.Copysign(1/(math.Abs(cotangent)+math.Hypot(1, cotangent)), cotangent)
				cosine := complex(1/math.Hypot(1, tangent), 0)
				sine := cosine * complex(tangent, 0) * phase(xy)
				rotate(x, y, cosine, sine)
				rotate(rotation.row(q), rotation.row(p), cosine, sine)
				changed = true
			}
		}
	}
	return changed
}

func rotate(x, y []complex128, cosine, sine complex128) {
	for i := range x {
		x[i], y[i] = cosine*x[i]-sine*y[i], cmplx.Conj(sine)*x[i]+cosine*y[i]
	}
}
