package math_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/tensor"
)

// TestSinglesAgreeWithDoubles goes through the whole range of float32.
func TestSinglesAgreeWithDoubles(t *testing.T) {
	values := []float32{0, 1, -1, 89.4, -89.4, float32(math.Inf(1)), float32(math.Inf(-1)), math.Nextafter32(1, 0), math.Nextafter32(1, 2)}
	for bits := uint64(0); bits <= math.MaxUint32; bits += 200003 {
		values = append(values, math.Float32frombits(uint32(bits)))
	}
	x, few := tensor.Vector(values...), tensor.Vector[float32](0, float32(math.Copysign(0, -1)), 0.3, -7, float32(math.Inf(1)), float32(math.Inf(-1)))
	calls := map[string][]*tensor.Tensor{}
	for name := range strings.FieldsSeq("expm1 log1p log2 log10 tan asin acos sinh cosh asinh acosh atanh i0 i1 i0e i1e") {
		calls[name] = []*tensor.Tensor{x}
	}
	for name := range strings.FieldsSeq("atan2 copysign remainder floor_divide") {
		calls[name] = []*tensor.Tensor{x, tensor.Must(few.Reshape(few.Len(), 1))}
	}
	for name, operands := range calls {
		run := func(dtype tensor.DType) []float32 {
			var args []any
			for _, operand := range operands {
				args = append(args, operand.As(dtype))
			}
			results, err := optest.Run(t.Context(), name, args...)
			require.NoError(t, err)
			return tensor.Values[float32](results[0])
		}
		got := run(tensor.Float32)
		for i, want := range run(tensor.Float64) {
			miss, bothNaN := math.Abs(float64(got[i]-want)), math.IsNaN(float64(got[i])) && math.IsNaN(float64(want))
			if near := miss <= 6e-7*math.Abs(float64(want))+1e-44 && !math.IsInf(miss, 0); !near && got[i] != want && !bothNaN {
				t.Errorf("%s of %v is %v at %d; want %v", name, values[i%len(values)], got[i], i, want)
				break
			}
		}
	}
}

func TestLogarithmsOfWholePowersAreExact(t *testing.T) {
	for name, base := range map[string]float64{"log2": 2, "log10": 10} {
		var powers, exponents []float32
		for exponent := -37.0; exponent <= 37; exponent++ {
			powers, exponents = append(powers, float32(math.Pow(base, exponent))), append(exponents, float32(exponent))
		}
		results, err := optest.Run(t.Context(), name, tensor.Vector(powers...))
		require.NoError(t, err)
		require.Equal(t, exponents, tensor.Values[float32](results[0]))
	}
}

// Go's own Erfinv loses digits near 0, so the judge is the function that it inverts.
func TestErfinvOfSingles(t *testing.T) {
	values := []float32{0, 1e-30, -1e-12}
	for gap := 0x1p-24; gap < 1; gap *= 1.01 {
		values = append(values, float32(1-gap), float32(-gap))
	}
	results, err := optest.Run(t.Context(), "erfinv", tensor.Vector(append(values, 1, -3)...))
	require.NoError(t, err)
	got := tensor.Values[float64](results[0])
	for i, x := range values {
		slope := 2 / math.SqrtPi * math.Exp(-got[i]*got[i])
		require.LessOrEqual(t, math.Abs(math.Erf(got[i])-float64(x))/slope, 1e-6*math.Abs(got[i]), "erfinv(%v)", x)
	}
	require.Equal(t, []float64{math.Inf(1), math.Inf(-1)}, got[len(values):])
}
