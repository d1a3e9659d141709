//go:build vulkan

package gpu_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func upload(t *testing.T, device core.Device, values ...float32) map[string]*core.Resident {
	x, err := core.Upload(t.Context(), device, tensor.Vector(values...))
	require.NoError(t, err)
	return map[string]*core.Resident{"x": x}
}

func TestResidentsPassBetweenSessions(t *testing.T) {
	device := open(t)
	doubling := compile(t, device, ir.GPU, double)
	for name, c := range map[string]struct {
		function func(b *ir.Builder, x *ir.Value) *ir.Value
		want     []float32
	}{
		"on the GPU":   {double, []float32{8, 0, 24}},
		"as it is":     {func(_ *ir.Builder, x *ir.Value) *ir.Value { return x }, []float32{4, 0, 12}},
		"on the CPU":   {func(b *ir.Builder, x *ir.Value) *ir.Value { return b.Value("cumsum", x, 0) }, []float32{4, 4, 16}},
		"across a cut": {sumBefore, []float32{0, 8, 8}},
		"between plans": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			return b.Value("masked_select", x, b.Value("cast", x, tensor.Bool))
		}, []float32{4, 12}},
		"to nothing": {func(b *ir.Builder, x *ir.Value) *ir.Value { return b.Value("slice", x, []int{0}, []int{0}, []int{0}) }, nil},
	} {
		state := upload(t, device, 1, 0, 3)
		for _, session := range []*core.Session{doubling, compile(t, device, ir.AnyPlace, c.function), doubling} {
			outputs, err := session.RunResident(t.Context(), state)
			require.NoError(t, err, name)
			require.NoError(t, state["x"].Close())
			state["x"] = outputs[0]
		}
		got, err := state["x"].Download(t.Context())
		require.NoError(t, err, name)
		require.Equal(t, c.want, tensor.Values[float32](got), name)
		require.Equal(t, tensor.Shape{len(c.want)}, state["x"].Shape(), name)
		require.Equal(t, tensor.Float32, state["x"].DType(), name)
	}
}

func TestResidentsThatCannotServe(t *testing.T) {
	device := open(t)
	session, inputs := compile(t, device, ir.AnyPlace, double), upload(t, device, 1)
	_, err := compile(t, nil, ir.GPU, double).RunResident(t.Context(), inputs)
	require.ErrorContains(t, err, "there is no device")
	_, err = session.RunResident(t.Context(), upload(t, open(t), 1))
	require.ErrorContains(t, err, "on another device")
	_, err = session.RunResident(t.Context(), nil)
	require.ErrorIs(t, err, core.ErrInput)

	outputs, err := session.RunResident(t.Context(), inputs)
	require.NoError(t, err)
	require.NoError(t, inputs["x"].Close())
	_, err = session.RunResident(t.Context(), inputs)
	require.ErrorContains(t, err, "the feed x: the tensor is closed")
	require.NoError(t, device.Close())
	_, err = outputs[0].Download(t.Context())
	require.ErrorContains(t, err, "the GPU is closed")
}
