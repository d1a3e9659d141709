package linalg_test

import (
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/tensor"
)

// dense is a matrix of the test's own.
type dense struct {
	rows, columns int
	at            func(i, j int) complex128
}

func denseOf(t *tensor.Tensor) dense {
	values, columns := tensor.Values[complex128](t), t.Shape()[1]
	return dense{t.Shape()[0], columns, func(i, j int) complex128 { return values[i*columns+j] }}
}

func diagonal(rows, columns int, values []complex128) dense {
	return dense{rows, columns, func(i, j int) complex128 {
		if i != j {
			return 0
		}
		return values[i]
	}}
}

func (d dense) tensor() *tensor.Tensor {
	values := make([]complex128, d.rows*d.columns)
	for i := range values {
		values[i] = d.at(i/d.columns, i%d.columns)
	}
	return tensor.Must(tensor.New(values, d.rows, d.columns))
}

func (d dense) adjoint() dense {
	return dense{d.columns, d.rows, func(i, j int) complex128 { return cmplx.Conj(d.at(j, i)) }}
}

func (d dense) times(other dense) dense {
	return dense{d.rows, other.columns, func(i, j int) (sum complex128) {
		for k := range d.columns {
			sum += d.at(i, k) * other.at(k, j)
		}
		return sum
	}}
}

func requireClose(t *rapid.T, want, got dense) {
	require.Equal(t, want.tensor().Shape(), got.tensor().Shape())
	for i := range want.rows * want.columns {
		row, column := i/want.columns, i%want.columns
		require.Less(t, cmplx.Abs(want.at(row, column)-got.at(row, column)), 1e-10, "row %d, column %d", row, column)
	}
}

func requireOrthonormalColumns(t *rapid.T, d dense) {
	requireClose(t, diagonal(d.columns, d.columns, slices.Repeat([]complex128{1}, d.columns)), d.adjoint().times(d))
}

// drawDense draws from few values, so that many matrices are singular or have repeated eigenvalues.
func drawDense(t *rapid.T) dense {
	rows, columns := rapid.IntRange(1, 7).Draw(t, "rows"), rapid.IntRange(1, 7).Draw(t, "columns")
	element := rapid.SampledFrom([]complex128{0, 1, -1, 2, 0.3, 1i, 2 - 0.7i})
	return denseOf(tensor.Must(tensor.New(rapid.SliceOfN(element, rows*columns, rows*columns).Draw(t, "values"), rows, columns)))
}

// The signs of singular vectors and eigenvectors are open, so recorded answers cannot show that they fit together.
func TestSingularVectorsRebuildTheMatrix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawDense(t)
		results, err := optest.Run(t.Context(), "svd", a.tensor(), rapid.Bool().Draw(t, "full"))
		require.NoError(t, err)
		u, s, vh := denseOf(results[0]), results[1], denseOf(results[2])
		requireOrthonormalColumns(t, u)
		requireOrthonormalColumns(t, vh.adjoint())
		requireClose(t, a, u.times(diagonal(u.columns, vh.rows, tensor.Values[complex128](s))).times(vh))
		require.IsNonIncreasing(t, tensor.Values[float64](s))
	})
}

func TestEigenvectorsRebuildTheMatrix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawDense(t)
		a := b.times(diagonal(b.columns, b.columns, []complex128{1, -1, 1, -1, 1, -1, 1})).times(b.adjoint())
		results, err := optest.Run(t.Context(), "eigh", a.tensor(), rapid.SampledFrom([]string{"L", "U"}).Draw(t, "half"))
		require.NoError(t, err)
		values, vectors := results[0], denseOf(results[1])
		requireOrthonormalColumns(t, vectors)
		requireClose(t, a, vectors.times(diagonal(a.rows, a.rows, tensor.Values[complex128](values))).times(vectors.adjoint()))
	})
}

func TestMatricesWithoutFactorsAreNamed(t *testing.T) {
	stack := tensor.Must(tensor.New([]float32{1, 0, 0, 1, 1, 2, 2, 4}, 2, 2, 2))
	wide := tensor.Must(stack.Reshape(2, 4))
	for _, c := range []struct {
		op   string
		args []any
		want string
	}{
		{"inverse", []any{stack}, "matrix 1 of x is singular"},
		{"solve", []any{stack, stack}, "matrix 1 of x is singular"},
		{"cholesky", []any{stack}, "matrix 1 of x is not positive definite"},
		{"det", []any{wide}, "x has the shape [2, 4], want square matrices"},
		{"svd", []any{tensor.Vector[float32](1)}, "want a rank of at least 2"},
		{"qr", []any{wide, "raw"}, `mode is "raw"`},
		{"solve", []any{stack, tensor.Vector[float32](1, 2, 3)}, "y has the shape [3], want 2 rows"},
	} {
		_, err := optest.Run(t.Context(), c.op, c.args...)
		assert.ErrorContains(t, err, c.want, c.op)
	}
}
