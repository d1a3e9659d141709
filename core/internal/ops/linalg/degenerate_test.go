package linalg_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/tensor"
)

func TestDegenerateMatricesAreFactoredOrRefused(t *testing.T) {
	const refusals = "want square|is singular|not positive definite|holds a NaN"
	for _, shape := range []tensor.Shape{{0, 0}, {0, 3}, {3, 0}, {2, 0, 0}, {0, 2, 2}, {1, 1}, {1, 20}, {20, 1}, {20, 20}} {
		for _, value := range []float64{0, 1, 1e-44, math.Inf(1), math.NaN()} {
			for _, dtype := range []tensor.DType{tensor.Float16, tensor.Float32, tensor.Float64, tensor.Complex64} {
				x := tensor.Must(tensor.New(slices.Repeat([]float64{value}, shape.Len()), shape...)).As(dtype)
				for _, call := range [][]any{
					{"qr"}, {"qr", "complete"}, {"qr", "r"}, {"svd"}, {"svd", true}, {"svdvals"}, {"eigh"}, {"eig"}, {"eigvals"},
					{"lu"}, {"det"}, {"slogdet"}, {"inverse"}, {"cholesky"}, {"matrix_rank"}, {"matrix_power", 0}, {"matrix_power", -5},
					{"solve", x}, {"triangular_solve", x}, {"lstsq", x},
				} {
					name, _ := call[0].(string)
					if _, err := optest.Run(t.Context(), name, append([]any{x}, call[1:]...)...); err != nil {
						assert.Regexp(t, refusals, err.Error(), "%s of %v in %v", name, value, x)
					}
				}
			}
		}
	}
}
