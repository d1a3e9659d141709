// Package nn declares the layers of convolutional networks: convolution, pooling, normalisation, resampling and dropout.
package nn

import (
	"slices"

	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []op.Def {
	return slices.Concat(convolutions(), []op.Def{pool2D, pool3D})
}
