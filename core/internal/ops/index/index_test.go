package index_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var call, floats, ints, sizes = optest.Call, optest.Floats, optest.Ints, optest.Sizes

func TestUnknownDimensionsLoseNothingThatIsKnown(t *testing.T) {
	optest.Infers(t,
		call("embedding", ints(-1, -1), floats(9, 4)).Gives("tensor<-1x-1x4xf32>"),
		call("gather", sizes(ir.UnknownInt, 3, 8), sizes(-1, 0)).Gives("tensor<2xi64> = [8 ?]"),
		call("gather", floats(2, 3), ints(), ints(1)).Gives("tensor<-1xf32>"),
		call("gather_nd", floats(-1, 3, 4), ints(-1, 2)).Gives("tensor<-1x4xf32>"),
		call("take_along_axis", floats(-1, -1), ints(2, 5), 1).Gives("tensor<2x5xf32>"),
		call("topk", floats(-1, -1), 3).Gives("tensor<-1x3xf32>"),
		call("repeat_interleave_with_tensor_index", floats(-1, 3), sizes(2, 5)).Gives("tensor<7x3xf32>"),
		call("nonzero", floats(-1, 3)).Gives("tensor<-1x2xi64>"),
		call("unique", floats(4, 3), ir.Named{"axis": []int{1}}).Gives("tensor<4x-1xf32>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x := floats(2, 3)
	optest.Rejects(t,
		call("embedding", floats(2), x).Gives("x is float32, want uint8"),
		call("gather", x, ints(2, 2)).Gives("index has the shape [2, 2], want a list or a column"),
		call("gather", sizes(4, 5), sizes(2)).Gives("the index 2 is out of range for a dimension of 2"),
		call("gather_nd", x, ints(3)).Gives("at most 2 coordinates"),
		call("take_along_axis", x, ints(3, 1), 1).Gives("indices has the shape [3, 1], want one within [2, 3] except along axis 1"),
		call("put_along_axis", x, ints(2, 1), floats(2, 1), 1, "most").Gives(`reduce is "most"`),
		call("scatter", x, ints(2), floats(1, 3)).Gives("updates has the shape [1, 3], want [2, 3]"),
		call("scatter_nd_add", x, ints(4, 1), floats(4)).Gives("updates has the shape [4], want [4, 3]"),
		call("index_add", x, ints(2), x, 1).Gives("add_value has the shape [2, 3], want [2, 2]"),
		call("index_put", x, []ir.Type{ir.TensorOf(tensor.Bool, 3)}, floats()).Gives("indices[0] is tensor<3xb>"),
		call("masked_select", x, x).Gives("mask is float32, want bool"),
		call("topk", floats(), 0).Gives("k is 0, want 1"),
		call("topk", floats(), ir.ConstOf(tensor.Vector[int64](ir.UnknownInt))).Gives("want no negative size"),
		call("topk", x, 4).Gives("x has the shape [2, 3], want at least 4 along axis 1"),
		call("searchsorted", x, floats(3, 1)).Gives("values has the shape [3, 1], want [2, -1]"),
		call("segment_pool", x, ints(3)).Gives("want an index for each row of x"),
		call("histogram", x, nil, 0).Gives("cannot make 0 bins"),
	)
}

func TestIndicesOutOfRangeAreErrors(t *testing.T) {
	x := tensor.Must(tensor.Zeros(tensor.Float32, 2, 3))
	list := tensor.Vector[int64]
	column := func(values ...int64) *tensor.Tensor { return tensor.Must(tensor.New(values, len(values), 1)) }
	for _, c := range []optest.Case{
		call("embedding", list(-1), x).Gives("the index -1 is out of range for a dimension of 2"),
		call("gather", x, list(3), 1).Gives("the index 3 is out of range for a dimension of 3"),
		call("gather_nd", x, list(1, -4)).Gives("the index -4 is out of range"),
		call("index_sample", x, column(0, -1)).Gives("the index -1 is negative"),
		call("take_along_axis", x, column(2), 0).Gives("the index 2 is out of range"),
		call("scatter", x, list(0, 2), x).Gives("the index 2 is out of range"),
		call("index_put", x, []*tensor.Tensor{list(0, 1), list(0, 1, 2)}, x).Gives("do not broadcast"),
		call("multiplex", []*tensor.Tensor{x, x}, column(0, 2)).Gives("the index 2 is out of range"),
		call("segment_pool", x, list(1, 0)).Gives("segment_ids is not sorted"),
		call("bincount", list(1<<50)).Gives("past the limit"),
		call("one_hot", list(4), 4).Gives("x holds the class 4, want from 0 to 3"),
	} {
		_, err := optest.Run(t.Context(), c.Op, c.Args...)
		assert.ErrorContains(t, err, c.Want, c.Op)
	}
}

func TestTopKIsTheStartOfASort(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(-20, 20), 1, 300).Draw(r, "values")
		k := rapid.IntRange(1, len(values)).Draw(r, "k")
		results, err := optest.Run(t.Context(), "topk", tensor.Vector(values...), k, 0, false)
		require.NoError(r, err)
		want, positions := slices.Sorted(slices.Values(values))[:k], results[1].Ints()
		assert.Equal(r, want, tensor.Values[int64](results[0]))
		assert.True(r, infermeta.Distinct(positions))
		for i, position := range positions {
			assert.Equal(r, want[i], values[position])
		}
	})
}

// The positions are those that Paddle 2.6.2 gives.
func TestLegacyTopKOrdersTiesByAHeap(t *testing.T) {
	x := tensor.Vector[float32](1, 3, 3, 0, 3, 3, 1, 3, 2, 3, 3, 0, 1, 3, 3, 3, 2, 1, 3, 3)
	for _, want := range [][]int{{1}, {4, 1, 2}, {1, 4, 9, 10, 5, 7, 2}} {
		model, err := core.NewModel()
		require.NoError(t, err)
		b := model.Builder()
		b.Op("fetch", b.Op("legacy.top_k", b.Value("data", "x", []int{-1}, tensor.Float32), len(want)).Result(1), "indices", 0)
		session, err := core.NewSession(model, core.Options{})
		require.NoError(t, err)
		outputs, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": x})
		require.NoError(t, err)
		assert.Equal(t, want, outputs[0].Ints())
	}
}

// Paddle 2.6.2 cannot broadcast to an empty tensor.
func TestLegacyIndicesMeetSizesOfTheirOwnShape(t *testing.T) {
	for _, depth := range []int{1, 2} {
		out, err := optest.Convert(t, ".pdmodel", fmt.Sprintf(`
			%%x = "data"() {name:"x",shape:[3,4],dtype:float32}
			%%index = "data"() {name:"index",shape:[-1,%d],dtype:int64}
			%%out = "gather_nd"(%%x, %%index)`, depth))
		require.NoError(t, err)
		wrapping := out.Op().Operand(1).Op()
		require.Equal(t, "pd_op.remainder", wrapping.Name)
		assert.Equal(t, tensor.Shape{-1, depth}, wrapping.Operand(1).Type.Shape)
	}
}

func TestAnUnsortedUniqueOfRowsIsNotWrittenAsLegacy(t *testing.T) {
	_, err := optest.Convert(t, ".pdmodel", `
		%x = "data"() {name:"x",shape:[5,2],dtype:int64}
		%out, %indices, %inverse, %counts = "unique"(%x) {axis:[0],is_sorted:false}`)
	assert.ErrorContains(t, err, "only when it sorts")
}

func TestADecompositionThatCannotBeBuiltIsARefusal(t *testing.T) {
	_, err := optest.Convert(t, ".pdmodel", `
		%x = "data"() {name:"x",shape:[2,3],dtype:undefined}
		%mask = "data"() {name:"mask",shape:[3],dtype:bool}
		%value = "full"() {shape:[],value:1}
		%out = "masked_fill"(%x, %mask, %value)`)
	require.ErrorContains(t, err, "masked_fill")
	assert.NotContains(t, err.Error(), "runtime error")
}
