// Package quant declares fake quantisation: ops that round floats to the levels of a narrow integer, and scale them back.
package quant

import (
	"slices"

	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []op.Def {
	return slices.Concat(absMaxQuantizers(), trackingQuantizers(), dequantizers(), []op.Def{quantizeLinear, dequantizeLinear})
}
