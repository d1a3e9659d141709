package create_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var call, floats, ints, sizes = optest.Call, optest.Floats, optest.Ints, optest.Sizes

func TestWhatIsKnownBeforeTheRun(t *testing.T) {
	optest.Infers(t,
		call("full", []int{2}, 7, tensor.Int32).Gives("tensor<2xi32> = [7 7]"),
		call("full", []int{1 << 20}, 7, tensor.Int32).Gives("tensor<1048576xi32>"),
		call("full_int_array", []int{1<<62 + 1}).Gives("tensor<1xi64> = [4611686018427387905]"),
		call("full_with_tensor", floats(), sizes(ir.UnknownInt, 3)).Gives("tensor<-1x3xf32>"),
		call("full_batch_size_like", floats(-1, 4), []int{2, -1}, tensor.Float32, 0, 1, 1).Gives("tensor<2x4xf32>"),
		call("assign", sizes(ir.UnknownInt, 3)).Gives("tensor<2xi64> = [? 3]"),
		call("arange", 5, -3, -3, tensor.Int64).Gives("tensor<3xi64>"),
		call("arange", 0, ints(), 1).Gives("tensor<-1xf64>"),
		call("eye", 3).Gives("tensor<3x3xf32>"),
		call("one_hot", ints(-1), 4).Gives("tensor<-1x4xf32>"),
		call("sequence_mask", ints(3)).Gives("tensor<3x-1xi64>"),
		call("triu_indices", 1<<30, 2, 0).Gives("tensor<2x3xi64>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	optest.Rejects(t,
		call("full", []int{-2}, 0).Gives("shape holds -2, want no negative size"),
		call("full", []int{1 << 30, 1 << 30}, 0).Gives("past the limit"),
		call("full_like", floats(2), floats(2)).Gives("value has the shape [2], want a single number"),
		call("full_batch_size_like", floats(2), []int{1}, tensor.Float32, 0, 1).Gives("cannot put dimension 1 of [2]"),
		call("assign_value", []int{3}, tensor.Float32, []int{1, 2}).Gives("holds 3 values, but 2 were given"),
		call("arange", 0, 1, 0).Gives("has no end"),
		call("eye", -3).Gives("num_rows holds -3"),
		call("randint", 2, 2, []int{1}).Gives("low is 2, want less than high"),
	)
}

func TestExponentialNumbersHaveTheMeanOfTheirRate(t *testing.T) {
	draws, err := optest.Run(t.Context(), "exponential_", tensor.Must(tensor.Zeros(tensor.Float32, 10000)), 4)
	require.NoError(t, err)
	mean, err := optest.Run(t.Context(), "mean", draws[0])
	require.NoError(t, err)
	assert.InDelta(t, 0.25, tensor.Values[float64](mean[0])[0], 0.025) // ten deviations
}

func TestAFractionStaysTrueAsLegacy(t *testing.T) {
	out, err := optest.Convert(t, ".pdmodel", `%out = "assign_value"() {shape:[2],dtype:bool,values:[-0.7,0.0]}`)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0}, out.Type.Const.Ints())
}

func TestUnseededIntegersCoverTheirRange(t *testing.T) {
	const count = 70000 // more than one piece
	permutation, err := optest.Run(t.Context(), "randperm", count)
	require.NoError(t, err)
	require.IsIncreasing(t, slices.Sorted(slices.Values(permutation[0].Ints())))
	require.Equal(t, [2]int{0, count - 1}, [2]int{slices.Min(permutation[0].Ints()), slices.Max(permutation[0].Ints())})
	require.False(t, slices.IsSorted(permutation[0].Ints()))
	draws, err := optest.Run(t.Context(), "randint", -2, 2, []int{1000})
	require.NoError(t, err)
	require.Equal(t, []int{-2, -1, 0, 1}, slices.Compact(slices.Sorted(slices.Values(draws[0].Ints()))))
}
