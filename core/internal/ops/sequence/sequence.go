// Package sequence declares the ops that work along time: recurrent networks, decoders of tags,
// and the ops of Paddle 1.x on rows that a LoD divides into sequences.
package sequence

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/tensor"
)

// wideFloats are the dtypes for which Paddle has recurrent kernels.
const wideFloats = tensor.Floats &^ tensor.Halves

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return append(rearrangements(),
		rnn, lstm, gru, gruUnit, viterbiDecode, crfDecoding, ctcAlign,
		beamSearch, beamSearchDecode, warpCTC, warpCTCGrad, warpRNNT, warpRNNTGrad, editDistance, chunkEval,
		lodReset, sequencePad, sequencePool, sequenceSoftmax, sequenceReshape, sequenceEnumerate, sequenceConv, rowConv,
	)
}
