package linalg

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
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
	Kernels: byScalar(runEig[float64], runEig[float64], runEig[complex128]),
}

var eigvals = declare.Op{
	Signature: "eigvals(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "eigvals"}},
	InferMeta: func(m *op.Meta) error {
		x, err := wantSquare(m, "x")
		m.Set("out", infermeta.ComplexOf(m.DType("x")), x.of(x.rows))
		return err
	},
	Kernels: byScalar(runEigenvalues[float64], runEigenvalues[float64], runEigenvalues[complex128]),
}

func runEig[T float64 | complex128](c *op.Call) error {
	values, vectors := op.Out[complex128](c, "out_w"), resultStack[complex128](c, "out_v")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		s, err := factorSchur(c, x, identity[T](x.rows, x.rows), values[i*x.rows:])
		if err == nil {
			eigenvectors(c, s).transposeInto(vectors.matrix(i))
		}
		return err
	})
}

func runEigenvalues[T float64 | complex128](c *op.Call) error {
	values := op.Out[complex128](c, "out")
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		_, err := factorSchur(c, x.transpose(), dense[T]{}, values[i*x.rows:]) // Paddle's order is that of the transpose
		return err
	})
}

// factorSchur overwrites a and q, which is the identity or empty, and stores the eigenvalues.
func factorSchur[T float64 | complex128](c *op.Call, a, q dense[T], values []complex128) (schur[complex128], error) {
	s := schur[T]{a, q, !tensor.Complexes.Has(c.DType("x")), epsilon}
	if infermeta.RealOf(c.DType("x")) != tensor.Float64 {
		s.precision = singleEpsilon
	}
	if err := s.triangulate(c); err != nil {
		return schur[complex128]{}, err
	}
	finished := s.splitPairs()
	for k := range a.rows {
		values[k] = finished.at(k, k)
	}
	return finished, nil
}

// eigenvectors returns them as rows. As in LAPACK, the largest element of a complex one is real.
func eigenvectors(c *op.Call, s schur[complex128]) dense[complex128] {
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
