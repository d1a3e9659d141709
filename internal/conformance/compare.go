package conformance

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// Tolerance says how far a float may lie from the expected one: within Absolute + Relative·|expected|.
type Tolerance struct {
	Relative, Absolute float64
	// Mean holds the mean absolute error to Absolute instead.
	Mean bool
	// Scaled multiplies Absolute by the largest finite expected magnitude, if that is above 1.
	Scaled bool
}

// DefaultTolerance is that of a case that no index lists.
var DefaultTolerance = Tolerance{Relative: 1e-3, Absolute: 1e-4, Scaled: true}

// Compare wants equal dtypes and shapes, exact integers, and floats within the tolerance. NaN equals NaN.
func (t Tolerance) Compare(got, want *tensor.Tensor) error {
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	if (tensor.Bools | tensor.Ints).Has(want.DType()) {
		return compareEach(tensor.Values[int64](got), tensor.Values[int64](want), func(a, b int64) bool { return a == b })
	}
	a, b := tensor.Values[complex128](got), tensor.Values[complex128](want)
	if t.Mean {
		return t.compareMean(a, b)
	}
	absolute := t.Absolute
	for _, v := range b {
		if size := cmplx.Abs(v); t.Scaled && !math.IsInf(size, 0) && t.Absolute*size > absolute {
			absolute = t.Absolute * size
		}
	}
	near := func(a, b complex128) bool {
		return distance(a, b) == 0 || !cmplx.IsInf(b) && distance(a, b) <= absolute+t.Relative*cmplx.Abs(b)
	}
	if tensor.Complexes.Has(want.DType()) {
		return compareEach(a, b, near)
	}
	return compareEach(tensor.Values[float64](got), tensor.Values[float64](want), func(a, b float64) bool {
		return near(complex(a, 0), complex(b, 0))
	})
}

func (t Tolerance) compareMean(got, want []complex128) error {
	total := 0.0
	for i := range want {
		total += distance(got[i], want[i])
	}
	if mean := total / float64(max(len(want), 1)); mean > t.Absolute || math.IsNaN(mean) {
		return fmt.Errorf("the mean absolute error is %g, want at most %g", mean, t.Absolute)
	}
	return nil
}

// Deviation says how far one tensor lies from another.
type Deviation struct {
	// Error is the largest distance between two elements. It is infinite if only one of them is NaN.
	Error float64
	// Scale is the largest finite magnitude that was expected.
	Scale float64
}

// Deviate measures two tensors of one shape.
func Deviate(got, want *tensor.Tensor) (d Deviation) {
	wanted := tensor.Values[complex128](want)
	for i, element := range tensor.Values[complex128](got) {
		if apart := distance(element, wanted[i]); math.IsNaN(apart) {
			d.Error = math.Inf(1)
		} else {
			d.Error = max(d.Error, apart)
		}
		if size := cmplx.Abs(wanted[i]); size > d.Scale && !math.IsInf(size, 0) {
			d.Scale = size
		}
	}
	return d
}

// distance is 0 between equal infinities and between NaNs.
func distance(a, b complex128) float64 {
	apart := func(a, b float64) float64 {
		if a == b || math.IsNaN(a) && math.IsNaN(b) {
			return 0
		}
		return a - b
	}
	return math.Hypot(apart(real(a), real(b)), apart(imag(a), imag(b)))
}

func compareEach[T any](got, want []T, near func(a, b T) bool) error {
	first, wrong := 0, 0
	for i := range slices.Backward(want) {
		if !near(got[i], want[i]) {
			first, wrong = i, wrong+1
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%d of %d elements differ; element %d is %v, want %v", wrong, len(want), first, got[first], want[first])
	}
	return nil
}
