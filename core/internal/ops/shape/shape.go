// Package shape declares the ops that read a tensor's shape or rearrange its elements.
package shape

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		shape32, shape64, numel, isEmpty,
		reshape, viewDType, flatten, squeeze, unsqueeze, transpose, flip, reverse, roll,
		concat, stack, partialConcat, partialSum, split, splitWithNum, unstack, unbind,
		slice, stridedSlice, crop, setValue, setValueWithTensor,
		expand, expandAs, tile, broadcastTensors, meshgrid, pad, pad3d,
		diag, diagEmbed, diagonal, trace, fillDiagonal, fillDiagonalTensor, tril, triu,
		pixelShuffle, pixelUnshuffle, channelShuffle, shuffleChannel, temporalShift,
	}
}

// lowered returns the kernels of an op that only moves elements, and so takes every dtype.
func lowered(lower func(l *lowering.Call) error) []op.Kernel {
	return []op.Kernel{lowering.Kernel(tensor.AllDTypes, lower)}
}
