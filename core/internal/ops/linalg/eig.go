package linalg

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// eig takes the steps that LAPACK takes up to 75 rows, so the eigenvalues come in Paddle's order unless rounding decides it.
// Each eigenvector has the length 1.
var eig = declare.Op{
	Signature: "eig(Tensor x) -> out_w, out_v",
	Legacy:    []declare.Legacy{{Type: "eig", Names: op.Names{"out_w": "Eigenvalues", "out_v": "Eigenvectors"}}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("out_w", infermeta.ComplexOf(m.DType("x")), x.of(x.rows))
		m.Set("out_v", infermeta.ComplexOf(m.DType("x")), x.of(x.rows, x.rows))
		return err
	},
	Kernels: onMatrices(func(c *op.Call) error {
		values, vectors := op.Out[complex128](c, "out_w"), op.Out[complex128](c, "out_v")
		return eachMatrix(c, func(i int, x matrix) error {
			s := schur{x, identity[complex128](x.rows, x.rows), !tensor.Complexes.Has(c.DType("x")), epsilon}
			if c.ResultType("out_w").DType == tensor.Complex64 {
				s.precision = 0x1p-23
			}
			if err := s.triangulate(c); err != nil {
				return err
			}
			for k := range x.rows {
				values[i*x.rows+k] = x.at(k, k)
			}
			put(vectors, i, s.eigenvectors(c).transpose().values)
			return nil
		})
	}),
}

var eigvals = declare.Op{
	Signature: "eigvals(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "eigvals"}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("out", infermeta.ComplexOf(m.DType("x")), x.of(x.rows))
		return err
	},
	Decompose: prim.One(func(in prim.Args) prim.Term { // Paddle's order is that of the transpose
		x := in.In("x")
		return x.Swap(x.Rank()-2, x.Rank()-1).Apply("eig")
	}),
}

// epsilon is the distance from 1 to the next float64.
const epsilon = 0x1p-52

// schur holds a matrix as q·t·q⁻¹ while t is made upper triangular.
type schur struct {
	t, q matrix
	// isReal asks for shifts in conjugate pairs, which keep a real matrix real until a pair of eigenvalues splits off.
	isReal bool
	// precision is the epsilon of the matrix's dtype. One sweep more than that needs could change the order.
	precision float64
}

// reflect applies, on both sides, the reflection that turns x into a multiple of its first axis, which is that of row first.
func (s schur) reflect(c *op.Call, first int, x []complex128) {
	f := factorQR(c, matrix{1, len(x), x})
	scale, vector := f.scales[0], append([]complex128{1}, x[1:]...)
	along := make([]complex128, s.t.columns)
	for i, v := range vector {
		addScaled(along, cmplx.Conj(v*scale), s.t.row(first+i))
	}
	for i, v := range vector {
		addScaled(s.t.row(first+i), -v, along)
		vector[i] = cmplx.Conj(v)
	}
	for _, m := range []matrix{s.t, s.q} {
		for i := range m.rows {
			row := m.row(i)[first:][:len(vector)]
			addScaled(row, -scale*innerProduct(row, vector), vector)
		}
	}
}

// clearBelow makes a column zero from two rows under the diagonal, up to but not including the row end.
func (s schur) clearBelow(c *op.Call, column, end int) {
	x := make([]complex128, end-column-1)
	for i := range x {
		x[i] = s.t.at(column+1+i, column)
	}
	s.reflect(c, column+1, x)
	for i := column + 2; i < end; i++ {
		s.t.row(i)[column] = 0
	}
}

func (s schur) triangulate(c *op.Call) error {
	if slices.ContainsFunc(s.t.values, func(z complex128) bool { return cmplx.IsNaN(z) || cmplx.IsInf(z) }) {
		return errors.New("holds a NaN or an infinity")
	}
	s.balance(c)
	for column := range s.t.rows - 2 {
		s.clearBelow(c, column, s.t.rows)
	}
	const maxSweeps = 300 // for one eigenvalue
	for last, sweeps := s.t.rows-1, 0; last > 0; sweeps++ {
		switch first := s.unreduced(last); {
		case first == last:
			last, sweeps = last-1, -1
		case first == last-1:
			upper, lower := s.pair(last)
			s.reflect(c, first, []complex128{upper - s.t.at(last, last), s.t.at(last, first)})
			s.t.row(first)[first], s.t.row(last)[first], s.t.row(last)[last] = upper, 0, lower
			last, sweeps = last-2, -1
		case sweeps > maxSweeps:
			return errors.New("has eigenvalues that do not converge")
		default:
			s.sweep(c, first, last, sweeps)
		}
	}
	return nil
}

// unreduced returns the first row of the block that ends at last, and clears the negligible element that sets it apart.
func (s schur) unreduced(last int) int {
	for k := last; k > 0; k-- {
		if s.negligible(k) {
			s.t.row(k)[k-1] = 0
			return k
		}
	}
	return 0
}

// negligible is Ahues and Tisseur's test of the element left of the diagonal in a row.
func (s schur) negligible(k int) bool {
	size := func(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }
	upper, lower, below, above := s.t.at(k-1, k-1), s.t.at(k, k), size(s.t.at(k, k-1)), size(s.t.at(k-1, k))
	const tiny = 0x1p-970
	return below <= tiny || below <= s.precision*cmp.Or(size(upper)+size(lower), above) &&
		below*above <= max(tiny, s.precision*size(lower)*size(upper-lower))
}

// pair returns the eigenvalues of the 2×2 block that ends at a row. The second is the one nearer to its last element.
func (s schur) pair(last int) (upper, lower complex128) {
	d := s.t.at(last, last)
	half, product := (s.t.at(last-1, last-1)-d)/2, s.t.at(last-1, last)*s.t.at(last, last-1)
	root := cmplx.Sqrt(half*half + product)
	if s.isReal && imag(root) != 0 {
		upper = complex(real(d+half), math.Abs(imag(root)))
		return upper, cmplx.Conj(upper)
	}
	if real(root*cmplx.Conj(half)) < 0 {
		root = -root
	}
	if half+root == 0 {
		return d, d
	}
	return d + half + root, d - product/(half+root)
}

// sweep is one QR iteration with an implicit shift, or two for a real matrix.
func (s schur) sweep(c *op.Call, first, last, count int) {
	_, shift := s.pair(last)
	if count%10 == 9 {
		shift = s.exceptionalShift(first, last, count%20 == 9)
	}
	head, below := s.t.at(first, first), s.t.at(first+1, first)
	x := []complex128{head - shift, below}
	if other := cmplx.Conj(shift); s.isReal {
		x = []complex128{
			complex(real((head-shift)*(head-other)), 0) + s.t.at(first, first+1)*below,
			below * (head + s.t.at(first+1, first+1) - (shift + other)), below * s.t.at(first+2, first+1),
		}
	}
	width := len(x)
	s.reflect(c, first, x)
	for column := first; column < last-1; column++ {
		s.clearBelow(c, column, min(column+width, last)+1)
	}
}

// eigenvectors returns them as rows. As in LAPACK, the largest element of a complex one is real.
func (s schur) eigenvectors(c *op.Call) matrix {
	vectors, tiny := identity[complex128](s.t.rows, s.t.rows), complex(max(epsilon*euclidean(s.t.values), math.SmallestNonzeroFloat32), 0)
	for k := range vectors.rows {
		c.Checkpoint()
		x := vectors.row(k)
		for i := k - 1; i >= 0; i-- {
			var sum complex128
			for j := i + 1; j <= k; j++ {
				sum += s.t.at(i, j) * x[j]
			}
			if x[i] = sum / cmp.Or(s.t.at(k, k)-s.t.at(i, i), tiny); cmplx.Abs(x[i]) > 1e100 {
				scaleBy(x, 1/x[i])
			}
		}
	}
	vectors = vectors.times(c, s.q.transpose())
	for k := range vectors.rows {
		x := vectors.row(k)
		turn := phase(slices.MaxFunc(x, func(a, b complex128) int { return cmp.Compare(cmplx.Abs(a), cmplx.Abs(b)) }))
		if s.isReal && imag(s.t.at(k, k)) == 0 && real(turn) < 0 {
			turn = -turn
		}
		scaleBy(x, 1/(turn*complex(euclidean(x), 0)))
	}
	return vectors
}
