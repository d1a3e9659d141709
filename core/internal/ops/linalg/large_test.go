package linalg_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/tensor"
)

// A trial checks factors in one dtype, at sizes that take the blocked and vectorized paths.
type trial struct {
	*testing.T
	dtype     tensor.DType
	tolerance float64
	random    *rand.Rand
}

func inEachDType(t *testing.T, check func(t trial)) {
	t.Helper()
	for dtype, tolerance := range map[tensor.DType]float64{tensor.Float32: 2e-5, tensor.Float64: 1e-13, tensor.Complex128: 1e-13} {
		t.Run(dtype.String(), func(t *testing.T) { check(trial{t, dtype, tolerance, rand.New(rand.NewPCG(1, 2))}) })
	}
}

// rounded evaluates a matrix in the trial's dtype.
func (t trial) rounded(d dense) dense { return denseOf(d.tensor().As(t.dtype)) }

func (t trial) normal(rows, columns int) dense {
	return t.rounded(dense{rows, columns, func(_, _ int) complex128 { return complex(t.random.NormFloat64(), t.random.NormFloat64()) }})
}

// graded is the place of that matrix among the awkward ones.
const graded = 3

// awkward returns matrices of full rank, of low rank, with graded rows, and near both ends of the range of float32.
func (t trial) awkward(rows, columns int) []dense {
	x := t.normal(rows, columns)
	scaled := func(factor func(i int) float64) dense {
		return t.rounded(dense{rows, columns, func(i, j int) complex128 { return x.at(i, j) * complex(factor(i), 0) }})
	}
	return []dense{
		x, t.rounded(t.normal(rows, 3).times(t.normal(3, columns))), {rows, columns, func(_, _ int) complex128 { return 1 }},
		scaled(func(i int) float64 { return math.Pow(10, float64(i-rows)) }),
		scaled(func(int) float64 { return 1e-33 }), scaled(func(int) float64 { return 1e33 }),
	}
}

func (t trial) run(name string, a dense, args ...any) []*tensor.Tensor {
	results, err := optest.Run(t.Context(), name, append([]any{a.tensor().As(t.dtype)}, args...)...)
	require.NoError(t, err)
	return results
}

// near compares by the root of the sum of squares.
func (t trial) near(want, got dense, what string) {
	var size, miss float64
	for i := range want.rows * want.columns {
		value := want.at(i/want.columns, i%want.columns)
		size, miss = math.Hypot(size, cmplx.Abs(value)), math.Hypot(miss, cmplx.Abs(value-got.at(i/want.columns, i%want.columns)))
	}
	require.LessOrEqual(t, miss, t.tolerance*size, what)
}

func (t trial) orthonormal(d dense, what string) {
	t.near(diagonal(d.columns, d.columns, slices.Repeat([]complex128{1}, d.columns)), d.adjoint().times(d), what)
}

func scaledColumns(d dense, factors *tensor.Tensor) dense {
	values := tensor.Values[complex128](factors)
	return dense{d.rows, d.columns, func(i, j int) complex128 { return d.at(i, j) * values[j] }}
}

func TestOrthogonalFactorsOfAwkwardMatrices(t *testing.T) {
	inEachDType(t, func(t trial) {
		for _, size := range [][2]int{{70, 21}, {19, 37}} {
			for i, a := range t.awkward(size[0], size[1]) {
				what := fmt.Sprintf("matrix %d of the size %v", i, size)
				qr, svd := t.run("qr", a, "complete"), t.run("svd", a)
				t.orthonormal(denseOf(qr[0]), what)
				t.near(a, denseOf(qr[0]).times(denseOf(qr[1])), what)
				t.orthonormal(denseOf(svd[0]), what)
				t.orthonormal(denseOf(svd[2]).adjoint(), what)
				t.near(a, scaledColumns(denseOf(svd[0]), svd[1]).times(denseOf(svd[2])), what)
				assert.Equal(t, svd[1], t.run("svdvals", a)[0], what)
			}
		}
	})
}

func TestEigenvectorsOfAwkwardMatrices(t *testing.T) {
	inEachDType(t, func(t trial) {
		for i, a := range t.awkward(27, 27) {
			what := fmt.Sprint("matrix ", i)
			hermitian := t.rounded(dense{a.rows, a.rows, func(i, j int) complex128 { return a.at(i, j) + a.adjoint().at(i, j) }})
			eigh, eig := t.run("eigh", hermitian), t.run("eig", a)
			t.orthonormal(denseOf(eigh[1]), what)
			t.near(hermitian.times(denseOf(eigh[1])), scaledColumns(denseOf(eigh[1]), eigh[0]), what)
			assert.Equal(t, eigh[0], t.run("eigvalsh", hermitian, "L", true)[0], what)
			if i != graded { // whose eigenvalues balancing serves at the cost of its vectors
				t.near(a.times(denseOf(eig[1])), scaledColumns(denseOf(eig[1]), eig[0]), what)
			}
		}
	})
}

func TestEliminationByBlocks(t *testing.T) {
	inEachDType(t, func(t trial) {
		for _, size := range [][2]int{{45, 70}, {70, 45}} {
			a := t.normal(size[0], size[1])
			packed := t.run("lu", a)
			plu := t.run("lu_unpack", denseOf(packed[0]), packed[1])
			t.near(a, denseOf(plu[0]).times(t.rounded(denseOf(plu[1]).times(denseOf(plu[2])))), "lu")
		}
		// The largest elements lie off the diagonal, so that each column needs a swap.
		const size = 290
		noise, b := t.normal(size, size), t.normal(size, 2)
		a := t.rounded(dense{size, size, func(i, j int) complex128 {
			if j == (i+7)%size {
				return size
			}
			return noise.at(i, j)
		}})
		t.near(b, a.times(t.rounded(denseOf(t.run("inverse", a)[0]).times(b))), "inverse")
	})
}

func TestSpectraOfNaNAreNaN(t *testing.T) {
	a := tensor.Must(tensor.New([]float32{1, 0, float32(math.NaN()), 2}, 2, 2))
	for _, name := range []string{"svdvals", "eigh"} {
		results, err := optest.Run(t.Context(), name, a)
		require.NoError(t, err)
		assert.True(t, math.IsNaN(tensor.Values[float64](results[0])[0]), name)
	}
}
