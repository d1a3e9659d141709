// Package create declares the ops that make tensors: constants, ranges, masks, random numbers and copies.
package create

import "github.com/pir/pir/core/internal/declare"

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		full, fullInPlace, fullIntArray, fullWithTensor, fullLike, fullBatchSizeLike, fill, empty, emptyLike,
		assign, assignOut, assignValue, assignValueInPlace, shareData,
		memcpy("memcpy"), memcpy("memcpy_d2h"), memcpy("memcpy_h2d"),
		arange, closedRange, linspace, logspace, eye, trilIndices, triuIndices, oneHot, sequenceMask,
		uniform, uniformBatchSizeLike, gaussian, truncatedGaussian, randint, randperm, bernoulli, multinomial,
		exponential, gumbelSoftmax,
	}
}
