package sequence_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var call, floats = optest.Call, optest.Floats

// divided returns the type of rows of that width, with a LoD.
func divided(width int, levels ...[]int) ir.Type {
	offsets := levels[len(levels)-1]
	t := floats(offsets[len(offsets)-1], width)
	t.LoD = levels
	return t
}

// gruArgs returns those of one layer with a hidden size of 2, and with some changed.
func gruArgs(changes ir.Named) ir.Named {
	args := ir.Named{
		"x": floats(-1, -1, -1), "pre_state": []ir.Type{floats(1, -1, 2)}, "mode": "GRU", "hidden_size": 2,
		"weight_list": []ir.Type{floats(6, 3), floats(6, 2), floats(6), floats(6)},
	}
	maps.Copy(args, changes)
	return args
}

func TestShapesAndOffsetsAreInferred(t *testing.T) {
	x, nested := divided(2, []int{0, 2, 3}), divided(2, []int{0, 1, 2}, []int{0, 2, 3})
	for _, c := range []struct {
		op    string
		args  ir.Named
		shape tensor.Shape
		lod   [][]int
	}{
		{"rnn", gruArgs(nil), tensor.Shape{-1, -1, 2}, nil},
		{"lod_reset", ir.Named{"x": x, "target_lod": []int{0, 1, 2, 3}, "append": true}, tensor.Shape{3, 2}, [][]int{{0, 2, 3}, {0, 1, 2, 3}}},
		{"lod_reset", ir.Named{"x": x, "y": ir.TensorOf(tensor.Int32, 3)}, tensor.Shape{3, 2}, [][]int{}},
		{"sequence_pool", ir.Named{"x": floats(3, 2)}, tensor.Shape{-1, 2}, [][]int{}},
		{"sequence_pool", ir.Named{"x": divided(2, []int{0, 1, 2})}, tensor.Shape{2, 2}, [][]int{}},
		{"sequence_pool", ir.Named{"x": nested}, tensor.Shape{2, 2}, [][]int{{0, 1, 2}}},
		{"sequence_expand", ir.Named{"x": x, "y": x}, tensor.Shape{5, 2}, [][]int{{0, 2, 4, 5}}},
		{"sequence_expand", ir.Named{"x": floats(-1, 2), "y": floats(-1, 1)}, tensor.Shape{-1, 2}, [][]int{}},
		{"legacy.sequence_concat", ir.Named{"x": []ir.Type{x, x}}, tensor.Shape{6, 2}, [][]int{{0, 4, 6}}},
		{"legacy.sequence_reverse", ir.Named{"x": floats(3, 2)}, tensor.Shape{3, 2}, [][]int{}},
		{"legacy.sequence_reshape", ir.Named{"x": x, "new_dim": 1}, tensor.Shape{6, 1}, [][]int{{0, 4, 6}}},
		{"legacy.sequence_pad", ir.Named{"x": floats(-1, 2), "pad_value": floats(1), "padded_length": 4}, tensor.Shape{-1, 4, 2}, [][]int{}},
	} {
		types, err := ops.Registry().InferMeta(c.op, c.args)
		require.NoError(t, err, c.op)
		assert.Equal(t, c.shape, types[0].Shape, c.op)
		assert.Equal(t, c.lod, types[0].LoD, c.op)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x := divided(2, []int{0, 2, 3})
	optest.Rejects(t,
		call("rnn", gruArgs(ir.Named{"mode": "ELMAN"})).Gives(`mode is "ELMAN"`),
		call("rnn", gruArgs(ir.Named{"num_layers": 1 << 30})).Gives("weight_list has only 4 tensors"),
		call("rnn", gruArgs(ir.Named{"x": floats(5, 1, 4)})).Gives("weight_list[0] has the shape [6, 3], want [6, 4]"),
		call("rnn", gruArgs(ir.Named{"x": floats(5, 1, 3), "sequence_length": ir.TensorOf(tensor.Int32, 2)})).
			Gives("sequence_length has the shape [2], want [1]"),
		call("rnn", gruArgs(ir.Named{"x": ir.TensorOf(tensor.Float64, 5, 1, 3)})).Gives("pre_state is float32, want float64"),
		call("lstm", ir.Named{"input": floats(3, 8), "weight": floats(2, 8), "bias": floats(1, 8)}).
			Gives("bias has the shape [1, 8], want [1, 14]"),
		call("gru", ir.Named{"input": floats(3, 6), "weight": floats(2, 6), "activation": "gelu"}).Gives(`activation is "gelu"`),
		call("gru_unit", ir.Named{"input": floats(3, 6), "hidden_prev": floats(2, 2), "weight": floats(2, 6)}).
			Gives("hidden_prev has the shape [2, 2]"),
		call("viterbi_decode", ir.Named{"potentials": floats(1, 2, 3), "transition_params": floats(3, 2), "lengths": floats(1)}).
			Gives("want [3, 3]"),
		call("crf_decoding", ir.Named{"emission": x, "transition": floats(2, 2)}).
			Gives("transition has the shape [2, 2], want [4, 2]"),
		call("lod_reset", ir.Named{"x": x, "target_lod": []int{0, 2, 1, 3}}).Gives("want at least two that rise from 0"),
		call("lod_reset", ir.Named{"x": x, "target_lod": []int{0, 4}}).Gives("the offsets end at 4, want the 3 rows of x"),
		call("sequence_pool", ir.Named{"x": x, "pooltype": "MEDIAN"}).Gives(`pooltype is "MEDIAN"`),
		call("sequence_softmax", ir.Named{"x": x}).Gives("want one value in each row"),
		call("sequence_expand", ir.Named{"x": floats(3, 2), "y": x}).Gives("x has 3 sequences or rows, want the 2 that y has"),
		call("sequence_conv", ir.Named{"x": x, "filter": floats(5, 1), "context_length": 3}).
			Gives("filter has the shape [5, 1], want [6, -1]"),
		call("legacy.sequence_pad", ir.Named{"x": x, "pad_value": floats(1), "padded_length": 1}).
			Gives("want at least the 2 of the longest"),
		call("legacy.sequence_unpad", ir.Named{"x": floats(1, 2), "length": tensor.Vector[int64](3)}).
			Gives("length holds 3, want 0 to 2"),
		call("legacy.sequence_reshape", ir.Named{"x": x, "new_dim": 3}).Gives("want a divisor of the 4 values of sequence 0"),
		call("legacy.sequence_slice", ir.Named{"x": x, "offset": tensor.Vector[int64](0, 1), "length": tensor.Vector[int64](1, 1)}).
			Gives("sequence 1 has 1 rows, too few for 1 from row 1"),
	)
}

func TestRunsWithoutALoDSayWhatIsMissing(t *testing.T) {
	zeros := func(shape ...int) *tensor.Tensor { return tensor.Must(tensor.Zeros(tensor.Float32, shape...)) }
	x := zeros(3, 6)
	for name, args := range map[string]ir.Named{
		"sequence_pool":           {"x": x},
		"sequence_expand":         {"x": x, "y": x},
		"sequence_conv":           {"x": x, "filter": zeros(6, 1), "context_length": 1},
		"legacy.sequence_reverse": {"x": x},
		"gru":                     {"input": x, "weight": zeros(2, 6)},
		"crf_decoding":            {"emission": x, "transition": zeros(8, 6)},
	} {
		_, err := optest.Run(t.Context(), name, args)
		assert.ErrorContains(t, err, "has no LoD", name)
	}
}

func TestCTCAlignDropsRepeatsAndBlanks(t *testing.T) {
	choices := tensor.Must(tensor.New([]int32{1, 1, 0, 1, 1, 2, 2, 0}, 2, 4))
	padded, err := optest.Run(t.Context(), "ctc_align", choices, tensor.Vector[int32](4, 2), ir.Named{"padding_value": -1})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, -1, -1, 1, 2, -1, -1}, padded[0].Ints())
	assert.Equal(t, []int{2, 2}, padded[1].Ints())

	column := tensor.Must(tensor.Must(choices.Reshape(8, 1)).WithLoD([]int{0, 4, 8}))
	joined, err := optest.Run(t.Context(), "ctc_align", column, ir.Named{"merge_repeated": false})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1, 1, 2, 2}, joined[0].Ints())
	assert.Equal(t, [][]int{{0, 3, 6}}, joined[0].LoD())
}
