// Package quant declares fake quantisation: ops that round floats to the levels of a narrow integer, and scale them back.
package quant

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return slices.Concat(absMaxQuantizers(), trackingQuantizers(), dequantizers(), []declare.Op{quantizeLinear, dequantizeLinear, weightQuantize, weightDequantize})
}
