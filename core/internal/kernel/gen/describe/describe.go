// Package describe holds the one description of each micro-kernel. The arguments of a kernel are documented at
// its struct in package kernel, beside its portable twin.
package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// Kernels lists everything that is generated.
var Kernels = []simd.Kernel{
	activateKernel,
	correlateKernel,
	depthwiseKernel,
	narrowKernel,
	packKernel,
	rowKernel,
	tileKernel,
	winogradInputKernel,
	winogradOutputKernel,
	operateKernel, affineKernel, mulAddKernel, fillKernel, transposeKernel,
	reduceRowsKernel, reduceColumnsKernel, softmaxKernel, boxKernel, blendKernel,
}

// upTo returns the variants from 0 to last, for every target.
func upTo(last int) func(simd.Target) []int {
	return func(simd.Target) []int {
		variants := make([]int, last+1)
		for i := range variants {
			variants[i] = i
		}
		return variants
	}
}

// access reads and writes either whole vectors or, if lanes is a register, that many of their first lanes.
type access struct {
	b     *simd.Builder
	lanes simd.Int
}

func (a access) load(from simd.Address) simd.Vec {
	if a.lanes.Register == 0 {
		return a.b.Load(from)
	}
	return a.b.LoadPart(from, a.lanes)
}

func (a access) store(to simd.Address, x simd.Vec) {
	if a.lanes.Register == 0 {
		a.b.Store(to, x)
	} else {
		a.b.StorePart(to, x, a.lanes)
	}
}

// sweep calls body for each vector of a run of n floats, with its offset in bytes. The last may be partial.
// It uses up the register n.
func sweep(b *simd.Builder, n simd.Int, body func(a access, offset simd.Int)) {
	offset := b.Copy(simd.Imm(0))
	b.Consume(n, b.Lanes, func() {
		body(access{b: b}, offset)
		b.Advance(offset, simd.Imm(b.Lanes*simd.FloatSize))
	})
	b.If(n.Is(simd.Greater, simd.Imm(0)), func() { body(access{b, n}, offset) })
}
