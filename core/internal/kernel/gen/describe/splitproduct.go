package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// partProducts lists the parts of the left and the right factor that are multiplied. What the other three products
// would add is below the rounding error of a float. Each shares a part with the one before, which saves loading it.
var partProducts = [][2]int{
	{lowPart, highPart}, {middlePart, highPart}, {highPart, highPart}, {highPart, lowPart}, {highPart, middlePart}, {middlePart, middlePart},
}

// A variant of splitProductKernel is the late activation.
var splitProductKernel = simd.Kernel{
	Name:          "splitProduct",
	NeedsMatrices: true,
	Variants:      only(driver.Identity, driver.LeakyRelu, driver.HardSigmoid, driver.Sigmoid, driver.Swish, driver.Tanh, driver.Gelu, driver.GeluTanh),
	Body: func(b *simd.Builder, variant int) {
		t := &matrixTiles{Builder: b}
		t.accumulate = t.accumulateParts
		if late := driver.ActivationKind(variant); late != driver.Identity {
			t.late = func(sum simd.Vec) simd.Vec {
				return activation(b, late, func() simd.Vec { return sum }, splatter(b, "alpha"), splatter(b, "beta"))
			}
		}
		t.run(func() {})
	},
}

func (t *matrixTiles) accumulateParts(down, across int) {
	square := t.Lanes * t.Lanes
	pointers := func(field, position string, count int) []simd.Int {
		first := t.AddInt(t.MulInt(t.Arg(position), t.Stride("lineWords")), t.Arg(field))
		if count == 1 {
			return []simd.Int{first}
		}
		return []simd.Int{first, t.AddInt(t.MulInt(t.Arg("lineWords"), floats(t.Lanes)), first)}
	}
	left, right := pointers("a", "row", down), pointers("b", "column", across)
	t.eachBlock(func() {
		for turn, parts := range partProducts {
			// Loads go together, which is a tenth faster while the core's other thread is busy.
			load := func(side int, first simd.Matrix, pointers []simd.Int) {
				if turn == 0 || partProducts[turn-1][side] != parts[side] {
					for i, pointer := range pointers {
						t.LoadMatrix(first+simd.Matrix(i), pointer.At(parts[side]*square), t.stride)
					}
				}
			}
			load(0, leftMatrices, left)
			load(1, rightMatrices, right)
			t.eachProduct(down, across, t.AddProduct)
			t.prefetch()
			if down*across == 4 || turn == 0 {
				t.finishSome()
			}
		}
		for _, pointer := range append(left, right...) {
			t.Advance(pointer, floats(floatParts*square))
		}
	})
}
