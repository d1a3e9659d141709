package linalg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// lstsq gives the shortest of the least-squares solutions, through the SVD whichever driver is named.
// The driver decides which other results there are, and gels takes no singular value for zero.
var lstsq = declare.Op{
	Signature: `lstsq(Tensor x, Tensor y, Scalar rcond = 0, str driver = "gels") -> solution, residuals, rank, singular_values`,
	Legacy:    []declare.Legacy{{Type: "lstsq"}},
	InferMeta: func(m *op.Meta) error {
		x, errX := wantMatrices(m, "x")
		y, errY := wantMatrices(m, "y")
		if driver := m.Str("driver"); !slices.Contains([]string{"gels", "gelsy", "gelsd", "gelss"}, driver) {
			return fmt.Errorf("driver is %q, want gels, gelsy, gelsd or gelss", driver)
		}
		realType, residuals := infermeta.RealOf(m.DType("x")), x.of(y.columns)
		if m.Str("driver") == "gelsy" || x.shorterSide() >= 0 && x.rows <= x.columns {
			residuals = tensor.Shape{0}
		} else if x.shorterSide() < 0 {
			residuals = infermeta.UnknownShape(len(residuals))
		}
		m.Set("solution", m.DType("x"), x.of(x.columns, y.columns))
		m.Set("residuals", realType, residuals)
		m.Set("rank", tensor.Int32, x.batch)
		m.Set("singular_values", realType, x.of(x.shorterSide()))
		return cmp.Or(errX, errY, infermeta.WantShape(m, "y", x.of(x.rows, y.columns)...))
	},
	Kernels: byScalar(runLeastSquares[float32], runLeastSquares[float64], runLeastSquares[complex128]),
}

func runLeastSquares[T scalar](c *op.Call) error {
	solutions, residuals := op.Out[T](c, "solution"), op.Out[float64](c, "residuals")
	ranks, singular, targets := op.Out[int32](c, "rank"), op.Out[float64](c, "singular_values"), operandStack[T](c.Tensor("y"))
	return eachMatrix(c, func(_ *workspace[T], i int, x dense[T]) error {
		y, cutoff := targets.matrix(i), 0.0
		left, s, right := factorSVD(c, x.clone(), false)
		if len(s) > 0 && c.Str("driver") != "gels" {
			cutoff = s[0] * max(c.Float("rcond"), epsilon)
		}
		conjugate(left.values)
		along := left.times(c, y)
		for k, value := range s {
			if value > cutoff {
				ranks[i]++
				scaleBy(along.row(k), fromReal[T](1/value))
			} else {
				clear(along.row(k))
			}
		}
		solution := right.adjoint().times(c, along)
		put(solutions, i, solution.values)
		put(singular, i, s)
		if len(residuals) > 0 {
			misses := y.clone()
			misses.subtractProduct(c, x, solution)
			misses = misses.transpose()
			for k := range misses.rows {
				length := euclidean(misses.row(k))
				residuals[i*y.columns+k] = length * length
			}
		}
		return nil
	})
}
