// Package describe holds the one description of each micro-kernel. The arguments of a kernel are documented at
// its struct in package kernel, beside its portable twin.
package describe

import "github.com/pir/pir/core/internal/kernel/gen/simd"

// Kernels lists everything that is generated.
var Kernels = []simd.Kernel{
	splitKernel, splitProductKernel, levelProductKernel,
	activateKernel, correlateKernel, depthwiseKernel, narrowKernel, packKernel, rowKernel, tileKernel,
	winogradInputKernel, winogradOutputKernel, operateKernel, affineKernel, mulAddKernel, fillKernel, transposeKernel,
	reduceRowsKernel, reduceColumnsKernel, softmaxKernel, normalizeKernel, boxKernel, blendKernel, weighKernel, dotsKernel,
	quantizeKernel, levelTileKernel, quickGeluKernel, widenKernel, widenedRowKernel, leadersKernel,
	wordsKernel, convertKernel, compareKernel, whereKernel, bilinearKernel,
	subtractProductKernel, rotateKernel, butterflyKernel, maximaKernel,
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

// only returns the same variants for every target.
func only[T ~int | ~uint8](values ...T) func(simd.Target) []int {
	return func(simd.Target) []int {
		variants := make([]int, len(values))
		for i, value := range values {
			variants[i] = int(value)
		}
		return variants
	}
}
