package kernel

import "github.com/pir/pir/internal/driver"

// Float is a type that has the whole of [Loops].
type Float interface{ float32 | float64 }

// The element-wise loops cover len(dst) elements. dst may be an operand itself, but may not overlap one otherwise.
type (
	// Unary is a function of x and, for some, of the numbers a and b.
	Unary[T Float] func(dst, x []T, a, b T)
	// Binary is a function of x and y.
	Binary[T Float] func(dst, x, y []T)
	// Ternary is a function of x, y and z.
	Ternary[T Float] func(dst, x, y, z []T)
)

// Loops holds the loops over vectors of T for one instruction set. Those named after an opcode or an
// activation of package driver do what it says there.
type Loops[T Float] struct {
	Neg, Abs, Sqrt, Exp, Log, Erf, Floor          Unary[T]
	Relu, Clip, LeakyRelu, HardSigmoid, HardSwish Unary[T]
	Sigmoid, Swish, Tanh, Gelu, GeluTanh          Unary[T]
	Add, Sub, Mul, Div, Max, Min, Less, Equal     Binary[T]
	Select                                        Ternary[T]

	// Affine is a·x + b and MulAdd is x·y + z. Both round twice, so that fusing two ops changes no bit.
	Affine Unary[T]
	MulAdd Ternary[T]

	// ShiftedExp stores exp(max(x - shift, -64)) and returns the sum of those. No x exceeds shift.
	ShiftedExp func(dst, x []T, shift T) T

	Reducers[T]

	// BoxSum and BoxMax fold a box of pixels, of len(dst) channels each, into what dst holds already.
	BoxSum, BoxMax Box[T]
	// Blend makes each pixel of dst, of the given number of channels, a weighted sum of taps pixels of x.
	// It takes their numbers and weights from index and weight, in order. taps is at least 1.
	Blend func(dst, x []T, channels, taps int, index []int, weight []T)
	// Transpose stores x[r·xStride + c] in dst[c·dstStride + r].
	Transpose func(dst, x []T, rows, columns, dstStride, xStride int)
	// Fill stores a in every element.
	Fill func(dst []T, a T)
}

// Box visits rows of adjacent pixels, which start stride elements apart.
type Box[T Float] func(dst, x []T, rows, stride, pixels int)

var (
	loops32 = portableLoops[float32]()
	loops64 = portableLoops[float64]()
)

// LoopsOf returns the fastest loops over T that this processor has.
func LoopsOf[T Float]() *Loops[T] {
	if loops, ok := any(loops32).(*Loops[T]); ok {
		return loops
	}
	loops, _ := any(loops64).(*Loops[T])
	return loops
}

// Activation returns the loop of an activation, which takes its Alpha and Beta, or nil if there is no such kind.
func (l *Loops[T]) Activation(kind driver.ActivationKind) Unary[T] {
	loops := [...]Unary[T]{
		driver.Identity: identity[T], driver.Relu: l.Relu, driver.Clip: l.Clip, driver.LeakyRelu: l.LeakyRelu,
		driver.HardSigmoid: l.HardSigmoid, driver.HardSwish: l.HardSwish, driver.Sigmoid: l.Sigmoid,
		driver.Swish: l.Swish, driver.Tanh: l.Tanh, driver.Gelu: l.Gelu, driver.GeluTanh: l.GeluTanh,
	}
	if int(kind) >= len(loops) {
		return nil
	}
	return loops[kind]
}

func portableLoops[T Float]() *Loops[T] {
	return &Loops[T]{
		Neg: neg[T], Abs: abs[T], Sqrt: sqrt[T], Exp: exp[T], Log: log[T], Erf: erf[T], Floor: floor[T],
		Relu: relu[T], Clip: clip[T], LeakyRelu: leakyRelu[T], HardSigmoid: hardSigmoid[T], HardSwish: hardSwish[T],
		Sigmoid: sigmoid[T], Swish: swish[T], Tanh: tanh[T], Gelu: gelu[T], GeluTanh: geluTanh[T],
		Add: add[T], Sub: sub[T], Mul: mul[T], Div: div[T], Max: larger[T], Min: smaller[T],
		Less: less[T], Equal: equal[T], Select: choose[T], Affine: affine[T], MulAdd: mulAdd[T],
		ShiftedExp: shiftedExp[T],
		Reducers:   floatReducers[T](),
		BoxSum:     boxSum[T], BoxMax: boxMax[T], Blend: blend[T], Transpose: transpose[T], Fill: fill[T],
	}
}
