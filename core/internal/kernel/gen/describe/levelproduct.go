package describe

import (
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/internal/driver"
)

// A variant of levelProductKernel is the late activation.
var levelProductKernel = simd.Kernel{
	Name:          "levelProduct",
	NeedsMatrices: true,
	Variants:      only(driver.Identity, driver.Gelu),
	Body: func(b *simd.Builder, variant int) {
		t := &matrixTiles{Builder: b}
		totals, channelScales := copies(b, b.Const(0), 2), copies(b, b.Const(1), 2)
		t.accumulate = t.accumulateLevels
		t.note = func(column simd.Int) {
			b.StoreInt(simd.Field("waitingRow"), b.Stride("row"))
			for v := range totals {
				b.Set(totals[v], t.accessTo(v).load(b.Arg("totals").At(v*b.Lanes).Plus(column)))
				ifPresent(b, "channelScale", func() {
					b.Set(channelScales[v], t.accessTo(v).load(b.Arg("channelScale").At(v*b.Lanes).Plus(column)))
				})
			}
		}
		t.restore = func(sums []simd.Vec) {
			next := advanceArg(b, "waitingRow", floats(1))
			zero, scale := b.Splat(b.Arg("zeros").At(-1).Plus(next)), b.Splat(b.Arg("scales").At(-1).Plus(next))
			for v, sum := range sums {
				b.Set(sum, b.MulAdd(b.Mul(b.NegMulAdd(zero, totals[v], b.ToFloat(sum)), scale), channelScales[v], t.biases[v]))
			}
		}
		if driver.ActivationKind(variant) == driver.Gelu {
			t.late = func(sum simd.Vec) simd.Vec { return quickGelu(b, sum) }
		}
		t.run(func() {
			b.If(advanceArg(b, "inPanel", simd.Imm(2*b.Lanes)).Is(simd.GreaterEqual, b.Arg("width")), func() {
				b.StoreInt(simd.Field("inPanel"), b.Copy(simd.Imm(0)))
			})
		})
	},
}

func (t *matrixTiles) accumulateLevels(down, across int) {
	left := t.AddInt(t.MulInt(t.Arg("row"), t.Arg("pitch")), t.Arg("a"))
	panel := t.AddInt(t.MulInt(t.SubInt(t.Arg("column"), t.Arg("inPanel")), t.Arg("pitch")), t.Arg("b"))
	right := t.AddInt(panel, t.Stride("inPanel"))
	t.eachBlock(func() {
		pitch, width := t.Arg("pitch"), t.Stride("width")
		for r := range down {
			t.LoadMatrix(leftMatrices+simd.Matrix(r), t.AddInt(t.MulInt(pitch, simd.Imm(r*t.Lanes)), left).At(0), pitch)
		}
		for c := range across {
			t.LoadMatrix(rightMatrices+simd.Matrix(c), right.At(c*t.Lanes), width)
		}
		t.eachProduct(down, across, t.AddByteProduct)
		t.Advance(left, floats(t.Lanes))
		t.Advance(right, t.MulInt(width, simd.Imm(t.Lanes)))
		t.prefetch()
		t.finishSome()
	})
}
