package math_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

const unknown = ir.UnknownInt

var (
	call   = optest.Call
	floats = optest.Floats
	sizes  = optest.Sizes
)

func TestInferenceWithUnknownDimensions(t *testing.T) {
	optest.Infers(t,
		call("add", floats(-1, 1, 4), floats(3, -1)).Gives("tensor<-1x3x4xf32>"),
		call("add", ir.TensorOf(tensor.Float16, 2), ir.TensorOf(tensor.BFloat16)).Gives("tensor<2xf32>"),
		call("divide", optest.Ints(-1), optest.Ints()).Gives("tensor<-1xf32>"),
		call("less_than", floats(-1, 1), floats(5)).Gives("tensor<-1x5xb>"),
		call("abs", ir.TensorOf(tensor.Complex128, -1)).Gives("tensor<-1xf64>"),
		call("add_n", []ir.Type{floats(-1, 2), floats(3, -1)}).Gives("tensor<3x2xf32>"),
		call("prelu", floats(-1, -1, -1), floats(3), "NCHW", "channel").Gives("tensor<-1x-1x-1xf32>"),
		call("maxout", floats(-1, 6, -1, 2), 3).Gives("tensor<-1x2x-1x2xf32>"),
		call("swiglu", floats(2, -1)).Gives("tensor<2x-1xf32>"),
		call("clip", floats(2), floats(-1), floats(1)).Gives("tensor<2xf32>"),
	)
}

func TestSizesPassThroughArithmetic(t *testing.T) {
	optest.Infers(t,
		call("multiply", sizes(unknown, 3), sizes(2)).Gives("tensor<2xi64> = [? 6]"),
		call("floor_divide", sizes(-7, 7, unknown), sizes(2, 0, 1)).Gives("tensor<3xi64> = [-4 ? ?]"),
		call("scale", sizes(unknown, 3), 2.5, 1).Gives("tensor<2xi64> = [? 7]"),
		call("cast", sizes(unknown, 3), tensor.Int32).Gives("tensor<2xi32> = [? 3]"),
		call("cast", sizes(unknown, 3), tensor.Float32).Gives("tensor<2xf32>"),
	)
}

func TestRejectedArguments(t *testing.T) {
	optest.Rejects(t,
		call("add", floats(2, 3), floats(4)).Gives("the shapes [2, 3] and [4] do not broadcast"),
		call("add_n", []ir.Type{floats(2), floats(3)}).Gives("input 1 is tensor<3xf32>, want tensor<2xf32>"),
		call("where", floats(2), floats(2), floats(2)).Gives("condition is float32, want bool"),
		call("clip", floats(2), 1.0, 0.0).Gives("min is 1, want no more than max"),
		call("scale", floats(2), floats(2)).Gives("scale has the shape [2], want one element"),
		call("increment", floats(2)).Gives("x has the shape [2], want one element"),
		call("prelu", floats(1, 3, 2), floats(2), "NCHW", "channel").Gives("want as many elements as [3, 1]"),
		call("prelu", floats(3), floats(3), "NCHW", "channel").Gives(`mode is "channel" and x has the shape [3]`),
		call("maxout", floats(1, 5, 2, 2), 2).Gives("want an axis 1 that divides by 2"),
		call("maxout", floats(1, 4, 2, 2), 0).Gives("divides by 0"),
		call("swiglu", floats()).Gives("want an axis to halve"),
		call("as_complex", floats(3)).Gives("want a last dimension of 2"),
		call("rrelu", floats(3), 0.5, 0.2).Gives("want 0 <= lower <= upper <= 1"),
	)
}

func TestIntegerDivisionByZeroIsAnError(t *testing.T) {
	for _, name := range []string{"trunc_divide", "floor_divide", "remainder"} {
		_, err := optest.Run(t.Context(), name, tensor.Vector[int32](1, 2), tensor.Vector[int32](1, 0))
		assert.ErrorContains(t, err, "integer division by zero", name)
	}
}

// Paddle gives no answer here that a recorded case could hold.
func TestNegativeIntegerPowers(t *testing.T) {
	out, err := optest.Run(t.Context(), "elementwise_pow", tensor.Vector[int8](1, -1, -1, 3), tensor.Vector[int8](-2, -3, -2, -1))
	require.NoError(t, err)
	assert.Equal(t, []int{1, -1, 1, 0}, out[0].Ints())
}
