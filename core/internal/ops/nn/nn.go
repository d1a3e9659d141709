// Package nn declares the layers of convolutional networks: convolution, pooling, normalisation, resampling and dropout.
package nn

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return slices.Concat(convolutions(), interpolations(), []declare.Op{
		pool2D, pool3D, lpPool2D, pooling(2).withIndex(), pooling(3).withIndex(), pooling(2).fractional(), pooling(3).fractional(),
		depthwiseFilterGradient, unpool2D, unpool3D,
		batchNorm("batch_norm", "batch_norm", "sync_batch_norm"), batchNorm("sync_batch_norm_"), affineChannel, layerNorm, groupNorm, instanceNorm,
		rmsNorm("rms_norm", 0), rmsNorm("fused_rms_norm_quant", op.Unsaved),
		lrn, dataNorm, spectralNorm, softmaxMask, causalSoftmax,
		deformableConv, gridSample, legacyGridSample, affineGrid, unfold, fold, im2sequence, dropout, addPositionEncoding,
	})
}
