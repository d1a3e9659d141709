package quant_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var call, floats = optest.Call, optest.Floats

func TestResultsTakeTheirTypesFromXAndTheScales(t *testing.T) {
	types, err := ops.Registry().InferMeta("fake_channel_wise_quantize_abs_max", ir.Named{"x": floats(-1, 3, -1), "quant_axis": 1})
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(-1, 3, -1), floats(3)}, types)

	types, err = ops.Registry().InferMeta("dequantize_abs_max", ir.TensorOf(tensor.Int8, -1, 2), floats(1), 127)
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{floats(-1, 2)}, types)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x := floats(2, 3)
	optest.Rejects(t,
		call("fake_quantize_abs_max", ir.Named{"x": x, "bit_length": 0}).Gives("bit_length is 0, want 1 to 32"),
		call("fake_channel_wise_quantize_abs_max", ir.Named{"x": x, "quant_axis": 2}).
			Gives("along axis 2, but x has the shape [2, 3]"),
		call("fake_quantize_moving_average_abs_max", ir.Named{"x": x, "in_scale": floats(2)}).
			Gives("in_scale has the shape [2], want [1]"),
		call("fake_quantize_moving_average_abs_max", ir.Named{"x": x, "in_scale": floats(1), "in_state": floats(0)}).
			Gives("in_state has the shape [0]"),
		call("fake_quantize_range_abs_max", ir.Named{"x": x, "in_scale": floats(1), "window_size": 0}).Gives("window_size is 0"),
		call("fake_channel_wise_dequantize_max_abs", ir.Named{"x": x, "scales": []ir.Type{floats(3), floats(1)}}).
			Gives("2 scales and 1 quant_bits"),
		call("fake_channel_wise_dequantize_max_abs", ir.Named{"x": x, "scales": []ir.Type{floats(3)}}).
			Gives("scales has the shape [3], want [2]"),
		call("quantize_linear", ir.Named{"x": x, "scale": floats(2), "zero_point": floats(2), "quant_axis": 1}).
			Gives("scale has the shape [2], want [3]"),
	)
}
