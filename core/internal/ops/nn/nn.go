// Package nn declares the layers of convolutional networks: convolution, pooling, normalisation, resampling and dropout.
package nn

import (
	"slices"

	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []op.Def {
	return slices.Concat(convolutions(), interpolations(), []op.Def{
		pool2D, pool3D,
		batchNorm("batch_norm"), batchNorm("sync_batch_norm"), affineChannel, layerNorm, groupNorm, instanceNorm,
		rmsNorm("rms_norm"), rmsNorm("fused_rms_norm_quant"),
		dropout,
	})
}
