package tensor

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Unknown stands for a dimension that is not known until the program runs.
const Unknown = -1

// Limits on one tensor. Past them, making it is an error.
const (
	MaxRank  = 32
	MaxBytes = 1 << 36
)

// Shape lists dimensions, outermost first. An empty shape is that of a single value.
type Shape []int

// Known reports whether every dimension is known.
func (s Shape) Known() bool {
	return !slices.ContainsFunc(s, func(d int) bool { return d < 0 })
}

// Len returns the number of elements, or Unknown. One empty dimension makes it 0 whatever the others are.
// A number too large for an int is given as math.MaxInt.
func (s Shape) Len() int {
	if slices.Contains(s, 0) {
		return 0
	}
	n := 1
	for _, d := range s {
		if d < 0 {
			return Unknown
		}
		if high, low := bits.Mul(uint(n), uint(d)); high == 0 && low <= math.MaxInt {
			n = int(low)
		} else {
			n = math.MaxInt
		}
	}
	return n
}

// Strides returns, for each dimension, the distance in elements between neighbours in row-major order.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	step := 1
	for i, d := range slices.Backward(s) {
		strides[i] = step
		step *= d
	}
	return strides
}

// Admits reports whether the shapes have one rank and agree wherever both are known.
func (s Shape) Admits(other Shape) bool {
	return slices.EqualFunc(s, other, func(a, b int) bool { return a == b || a < 0 || b < 0 })
}

// Bytes returns the memory that a tensor of this shape takes, or an error if there can be no such tensor.
func (s Shape) Bytes(dtype DType) (int, error) {
	switch {
	case dtype.Size() == 0:
		return 0, fmt.Errorf("a tensor cannot have the dtype %v", dtype)
	case len(s) > MaxRank:
		return 0, fmt.Errorf("a tensor of rank %d is past the limit of %d", len(s), MaxRank)
	case !s.Known():
		return 0, fmt.Errorf("a tensor cannot have the shape %v", s)
	}
	size := dtype.Size()
	for _, d := range s {
		// As in NumPy, an empty dimension does not excuse the others, so that no product of dimensions overflows.
		if int64(d) > MaxBytes/int64(size) {
			return 0, fmt.Errorf("a %v tensor of shape %v is past the limit of %d GiB", dtype, s, MaxBytes>>30)
		}
		size *= max(d, 1)
	}
	return dtype.Size() * s.Len(), nil
}

// String writes the shape as "[1, 3, -1]".
func (s Shape) String() string {
	dims := make([]string, len(s))
	for i, d := range s {
		dims[i] = strconv.Itoa(d)
	}
	return "[" + strings.Join(dims, ", ") + "]"
}
