package declare

import (
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Takes holds, by operand, the one dtype that Paddle's kernels read it as.
type Takes map[string]func(in *op.Args) tensor.DType

// Int32 is the rule of an operand that is always int32.
func Int32(*op.Args) tensor.DType { return tensor.Int32 }

// Int64 is the rule of an operand that is always int64.
func Int64(*op.Args) tensor.DType { return tensor.Int64 }

// Float32 is the rule of an operand that is always float32.
func Float32(*op.Args) tensor.DType { return tensor.Float32 }

// Float64 is the rule of an operand that is always float64.
func Float64(*op.Args) tensor.DType { return tensor.Float64 }

// LikeX is the rule of an operand that has the dtype of the op's first operand.
func LikeX(in *op.Args) tensor.DType { return in.Op.Operand(0).Type.DType }

// LikeOut is the rule of an operand that has the dtype of the op's first result.
func LikeOut(in *op.Args) tensor.DType { return in.Op.Result(0).Type.DType }
