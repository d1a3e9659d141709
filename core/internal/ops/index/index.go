// Package index declares the ops that read, write, sort and count elements by their indices.
package index

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		embedding, gather, indexSelect, gatherND, indexSample, takeAlongAxis, multiplex,
		repeatInterleave, repeatInterleaveByTensor,
		scatter, scatterNDAdd, indexAdd, indexPut, putAlongAxis, segmentPool, sendURecv, sendUERecv, sendUV,
		maskedFill, maskedSelect, nonzero,
		topk, legacyTopK, argsort, kthvalue, mode, median, nanmedian, searchsorted, unique, uniqueConsecutive,
		bincount, histogram, accuracy, shardIndex, gatherTree, tdmChild,
		sampleNeighbors, weightedNeighbors, khopSampler, reindexGraph, assignPos, pruneGate, classCenterSample,
	}
}

// onHost returns the kernels of an op that has only one.
func onHost(dtypes tensor.DTypes, run func(c *op.Call) error) []op.Kernel {
	return []op.Kernel{op.OnHost(dtypes, run)}
}
