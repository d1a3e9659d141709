// Package fused declares the ops that the fusion passes give. Paddle has none of them.
package fused

import "github.com/pir/pir/core/internal/declare"

// The ops' names.
const (
	ConvOp          = "fused.conv2d"
	ConvTransposeOp = "fused.conv2d_transpose"
	MatmulOp        = "fused.matmul"
	MapOp           = "fused.map"
	AttentionOp     = "fused.attention"
	AppendOp        = "fused.append"
	ReserveOp       = "fused.reserve"
	RMSNormOp       = "fused.rms_norm"
	RotaryOp        = "fused.rotary"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return append(withEpilogues(), elementwise, attention, appendToCache, reserve, rmsNorm, rotary)
}
