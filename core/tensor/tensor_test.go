package tensor_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
)

var allDTypes = []tensor.DType{
	tensor.Bool, tensor.Uint8, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
	tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64, tensor.Complex64, tensor.Complex128,
}

func TestDTypeNames(t *testing.T) {
	for _, dtype := range allDTypes {
		parsed, err := tensor.ParseDType(dtype.String())
		require.NoError(t, err)
		assert.Equal(t, dtype, parsed)
	}
	_, err := tensor.ParseDType("float")
	assert.EqualError(t, err, `unknown dtype "float"`)
	assert.Equal(t, "dtype(99)", tensor.DType(99).String())
	assert.Equal(t, tensor.AllDTypes, tensor.Only(allDTypes...))
	assert.Equal(t, "bool, float16, bfloat16", (tensor.Halves | tensor.Bools).String())
}

func TestShape(t *testing.T) {
	assert.Equal(t, 1, tensor.Shape{}.Len())
	assert.Equal(t, tensor.Unknown, tensor.Shape{2, -1}.Len())
	assert.Equal(t, 0, tensor.Shape{-1, 0}.Len())
	assert.Equal(t, []int{12, 4, 1}, tensor.Shape{2, 3, 4}.Strides())
	assert.True(t, tensor.Shape{-1, 3}.Admits(tensor.Shape{2, -1}))
	assert.False(t, tensor.Shape{-1, 3}.Admits(tensor.Shape{2, 4}))
	assert.False(t, tensor.Shape{-1}.Admits(tensor.Shape{1, 1}))
}

func TestImpossibleTensorsAreRefused(t *testing.T) {
	for message, shape := range map[string]tensor.Shape{
		"cannot have the shape [2, -1]":   {2, -1},
		"rank 33 is past the limit of 32": make(tensor.Shape, 33),
		"past the limit of 64 GiB":        {1 << 30, 1 << 30, 1 << 30},
	} {
		_, err := tensor.Zeros(tensor.Float32, shape...)
		assert.ErrorContains(t, err, message)
	}
	_, err := tensor.Zeros(tensor.Undefined, 1)
	assert.ErrorContains(t, err, "cannot have the dtype undefined")
	_, err = tensor.New([]float32{1, 2, 3}, 2, 2)
	assert.EqualError(t, err, "shape [2, 2] holds 4 values, but 3 were given")
}

func TestWhoSharesMemory(t *testing.T) {
	values := []float32{1, 2, 3, 4}
	original := tensor.Must(tensor.New(values, 2, 2))
	reshaped, clone, converted := tensor.Must(original.Reshape(4)), original.Clone(), tensor.Values[float64](original)
	values[0] = 9
	assert.Equal(t, values, tensor.Values[float32](reshaped))
	assert.Equal(t, []float32{1, 2, 3, 4}, tensor.Values[float32](clone))
	assert.Equal(t, []float64{1, 2, 3, 4}, converted)
}

func TestUnalignedBytesAreCopied(t *testing.T) {
	memory := tensor.Vector[int64](0x0700, 0).Bytes()
	copied := tensor.Must(tensor.FromBytes(tensor.Int64, memory[1:9], 1))
	clear(memory)
	assert.Equal(t, []int{7}, copied.Ints())
}

func TestEveryPairOfDTypesConverts(t *testing.T) {
	for _, from := range allDTypes {
		for _, to := range allDTypes {
			assert.Equal(t, []int{0, 1, 1, 0}, tensor.Vector(false, true, true, false).As(from).As(to).Ints(), "%v to %v", from, to)
		}
	}
}

func TestConversionFollowsC(t *testing.T) {
	floats := tensor.Vector(-2.9, 2.9, 1e30, math.NaN())
	assert.Equal(t, []int32{-2, 2, math.MinInt32, math.MinInt32}, tensor.Values[int32](floats))
	assert.Equal(t, []int64{-2, 2, math.MinInt64, math.MinInt64}, tensor.Values[int64](floats))
	assert.Equal(t, []uint8{255, 44}, tensor.Values[uint8](tensor.Vector[int32](-1, 300)))
	assert.Equal(t, []bool{true, false}, tensor.Values[bool](tensor.Vector(1i, 0)))
	assert.Equal(t, []float32{2}, tensor.Values[float32](tensor.Vector(2+3i)))
}

func TestHalvesRoundToEven(t *testing.T) {
	assert.Equal(t, []int{256, 260}, tensor.Vector[float32](257, 259).As(tensor.BFloat16).Ints())
	assert.Equal(t, []int{2048, 2052}, tensor.Vector[float32](2049, 2051).As(tensor.Float16).Ints())
	barelyNaN := tensor.Scalar(math.Float32frombits(0x7f800001))
	assert.True(t, math.IsNaN(tensor.Values[float64](barelyNaN.As(tensor.BFloat16))[0]))
}

func TestCopyFrom(t *testing.T) {
	target := tensor.Vector[int32](0, 0)
	require.NoError(t, target.CopyFrom(tensor.Vector(1.5, 2.5)))
	assert.Equal(t, []int{1, 2}, target.Ints())
	assert.EqualError(t, target.CopyFrom(tensor.Scalar(true)), "cannot copy bool[] into int32[2]")
}

func TestLoDMustDivideTheRows(t *testing.T) {
	rows := tensor.Vector[int64](1, 2, 3)
	divided, err := rows.WithLoD([]int{0, 2}, []int{0, 1, 3})
	require.NoError(t, err)
	assert.Equal(t, [][]int{{0, 2}, {0, 1, 3}}, divided.As(tensor.Float32).LoD())
	assert.Nil(t, rows.LoD())
	for _, level := range [][]int{{}, {1, 3}, {0, 2}, {0, 4, 3}} {
		_, err := rows.WithLoD(level)
		assert.ErrorContains(t, err, "do not rise from 0 to 3")
	}
}
