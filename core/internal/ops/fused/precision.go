package fused

import (
	"fmt"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Int8 is the precision of an op that may round its input.
const Int8 = "int8"

// NarrowWeights is the types that weights may be stored in beside a float32 input.
var NarrowWeights = tensor.Halves | tensor.Only(tensor.Int8)

// ValidLimit reports whether a number and its inverse can scale an input in float32.
func ValidLimit(limit float64) bool { return limit > 1e-30 && limit < 1e30 }

func checkPrecision(m *op.Meta, weights string) error {
	admitted := tensor.Only(m.DType("x"))
	if m.DType("x") == tensor.Float32 {
		admitted |= NarrowWeights
	}
	switch precision, limit := m.Str("precision"), m.Float("x_limit"); {
	case precision != "float32" && precision != Int8:
		return fmt.Errorf("precision is %q, want \"float32\" or %q", precision, Int8)
	case limit != 0 && (precision != Int8 || !ValidLimit(limit)):
		return fmt.Errorf("x_limit is %g, want 0, or with the precision %q a positive number", limit, Int8)
	case precision == Int8:
		admitted &= tensor.Only(tensor.Int8)
	}
	return infermeta.WantDType(m, weights, admitted)
}
