// Package create declares the ops that make tensors: constants, ranges, masks, random numbers and copies.
package create

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		full, fullInPlace, fullIntArray, fullWithTensor, fullLike, fullBatchSizeLike, fill, empty, emptyLike,
		assign, assignOut, assignValue, assignValueInPlace, shareData,
		memcpy("memcpy"), memcpy("memcpy_d2h"), memcpy("memcpy_h2d"),
		arange, closedRange, linspace, logspace, eye, trilIndices, triuIndices, oneHot, sequenceMask,
		uniform, uniformBatchSizeLike, gaussian, truncatedGaussian, randint, randperm, bernoulli, multinomial,
		exponential, gumbelSoftmax, standardGamma, poisson, binomial, topPSampling,
	}
}

// upTo returns the integers from 0 up to but not including a Scalar.
func upTo(in prim.Args, end string) prim.Term {
	return in.Sizes(0).Apply("arange", in.Number(end, tensor.Int64).ReshapeTo(1), in.Sizes(1), tensor.Int64)
}

// asPlain is the legacy form of an op that is another one, but for an operand that it overwrites.
func asPlain(name string, attrs ...string) []declare.Legacy {
	return declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		args := ir.Named{}
		for _, attr := range attrs {
			args[attr] = in.Attr(attr)
		}
		return b.Value(name, args)
	})
}
