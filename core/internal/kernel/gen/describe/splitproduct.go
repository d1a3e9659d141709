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
		held := map[simd.Matrix]int{}
		load := func(m simd.Matrix, from simd.Int, part int) simd.Matrix {
			if old, ok := held[m]; !ok || old != part {
				t.LoadMatrix(m, from.At(part*square), t.stride)
				held[m] = part
			}
			return m
		}
		for turn, parts := range partProducts {
			// The two uses of a matrix that is about to change are together, so that its next load starts early.
			rightChanges := turn+1 < len(partProducts) && partProducts[turn+1][1] != parts[1]
			for n := range 4 {
				r, c := n/2, n%2
				if rightChanges {
					r, c = c, r
				}
				if r < down && c < across {
					x := load(leftMatrices+simd.Matrix(r), left[r], parts[0])
					t.AddProduct(sumAt(r, c), x, load(rightMatrices+simd.Matrix(c), right[c], parts[1]))
				}
			}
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
