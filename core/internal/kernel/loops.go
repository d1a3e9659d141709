package kernel

import "github.com/pir/pir/internal/driver"

// Float is a type that has the whole of [Loops].
type Float interface{ float32 | float64 }

// Loops holds the loops over slices of T for one instruction set. Each covers the whole of dst. Those that go
// element by element or row by row may have dst as an operand too.
type Loops[T Float] struct {
	// Operate applies an opcode from Neg on to as many of x, y and z as that has operands.
	Operate func(opcode driver.Opcode, dst, x, y, z []T)
	// Activate applies an activation to x.
	Activate func(f driver.Activation, dst, x []T)
	// Affine is a·x + b and MulAdd is x·y + z. Both round twice, so that fusing two ops changes no bit.
	Affine func(dst, x []T, a, b T)
	MulAdd func(dst, x, y, z []T)

	// Softmax normalises rows of a width of at least 1, with Paddle's clamp at [SoftmaxFloor].
	Softmax func(dst, x []T, width int, logarithm bool)

	// Box folds boxes of x, by Sum or Maximum, into the pixels that dst holds already.
	Box func(reduction driver.Reduction, dst, x []T, boxes Boxes)
	// Blend makes each pixel of dst, of the given number of channels, a weighted sum of taps pixels of x.
	// It takes their numbers and weights from index and weight, in order. taps is at least 1.
	Blend func(dst, x []T, channels, taps int, index []int, weight []T)
	// Correlate adds to each channel of each row of dst the sum, over the pixels, of that of x times that of y.
	Correlate func(dst, x, y []T, pairs Pairs)

	Reducers[T]
	Mover[T]
}

var (
	singleLoops = func() (loops [len(sets)]*Loops[float32]) {
		for set := range loops {
			loops[set] = Set(set).loops()
		}
		return loops
	}()
	doubleLoops = &Loops[float64]{
		Operate: operate[float64], Activate: activateEach[float64], Affine: affine[float64], MulAdd: mulAdd[float64],
		Softmax: softmax[float64], Box: box[float64], Blend: blend[float64], Correlate: correlate[float64],
		Reducers: Reducers[float64]{reduceRows[float64], reduceColumns[float64]},
		Mover:    portableMover[float64](),
	}
)

// LoopsOf returns the loops over T. Only those over float32 depend on the instruction set.
func LoopsOf[T Float](set Set) *Loops[T] {
	if loops, ok := any(singleLoops[set]).(*Loops[T]); ok {
		return loops
	}
	loops, _ := any(doubleLoops).(*Loops[T])
	return loops
}

func (s Set) loops() *Loops[float32] {
	return &Loops[float32]{
		Operate: s.operate, Activate: s.activateEach, Affine: s.affine, MulAdd: s.mulAdd,
		Softmax: s.softmax, Box: s.box, Blend: s.blend, Correlate: s.correlate,
		Reducers: Reducers[float32]{s.reduceRows, s.reduceColumns},
		Mover:    Mover[float32]{Fill: s.fill, Transpose: s.transpose},
	}
}
