package pluginabi_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/pluginabi"
)

// Users keep plug-ins that speak version 1, so these messages never change: a new version gets a file of its own.
// They are spelt out from docs/custom-ops.md, without the codec.

// message lays out ints, floats, strs and other messages. A list is its count, and then its items.
func message(items ...any) (data []byte) {
	for _, item := range items {
		switch v := item.(type) {
		case int:
			data = binary.LittleEndian.AppendUint64(data, uint64(v))
		case float64:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		case string:
			data = append(binary.LittleEndian.AppendUint64(data, uint64(len(v))), v...)
			data = append(data, make([]byte, -len(v)&7)...)
		case []byte:
			data = append(data, v...)
		}
	}
	return data
}

var (
	v1Attrs  = message(0.5, 2, -1, 7, "fast", 1)
	v1Pair   = message("int16", 1, 2)
	v1Column = message("int16", 2, -1, 1)
	v1Meta   = message(v1Attrs, 1, v1Column, 2, v1Pair, v1Pair, 0)
	v1Vector = message(2, v1Pair, "\x01\x00\x02\x00", v1Pair, "\x03\x00\x04\x00")
)

// v1Talk is a request of each kind with its reply, and then a failure.
var v1Talk = []struct{ request, reply []byte }{
	{message(0, 0), message("", 2,
		"scale", 3, "X", "V@VECTOR", "Y@OPTIONAL", 2, "Out", "W@VECTOR", 4, "float gain", "int[] axes", "str mode", "bool on", 1, "V@VECTOR", "W@VECTOR", 1|4,
		"refuse", 0, 0, 0, 0, 2)},
	{message(1, 0, v1Meta), message("", 1, v1Column)},
	{message(2, 0, v1Attrs, 1, v1Pair, "\x05\x00\xff\xff", v1Vector, 0, 0, 2, v1Pair, v1Pair), message("", 1, v1Pair, "\x05\x00\xff\xff", v1Vector)},
	{message(3, 0, v1Meta), message("", 1, "a.", 2, "a", "a", 0, 1, "a.", 0)},
	{message(2, 1), message("out of paper")},
}

var v1Sharding = custom.Sharding{
	Inputs:  map[string][]string{"X": {"a."}, "V@VECTOR": {"a", "a"}, "Y@OPTIONAL": nil},
	Outputs: map[string][]string{"Out": {"a."}, "W@VECTOR": nil},
}

func TestAGuestGivesTheRepliesOfVersion1(t *testing.T) {
	guest := &pluginabi.Guest{Ops: []custom.Op{
		{
			Name: "scale", Inputs: []string{"X", "V@VECTOR", "Y@OPTIONAL"}, Outputs: []string{"Out", "W@VECTOR"},
			Attrs: []string{"float gain", "int[] axes", "str mode", "bool on"}, InPlace: map[string]string{"V@VECTOR": "W@VECTOR"},
			Infer:  func(m *custom.Meta) ([]custom.Type, error) { return []custom.Type{m.In("X")}, nil },
			Kernel: func(c *custom.Call) error { c.Set("Out", c.In("X")); return nil },
			Shard:  func(*custom.Meta) (custom.Sharding, error) { return v1Sharding, nil },
		},
		{Name: "refuse", PyOp: true, Kernel: func(*custom.Call) error { return errors.New("out of paper") }},
	}}
	for i, turn := range v1Talk {
		require.Equal(t, turn.reply, guest.Serve(message(turn.request)), "turn %d", i)
	}
}

func TestAHostStillSpeaksVersion1(t *testing.T) {
	talk := v1Talk
	ops, err := pluginabi.Host{Memory: memoryCap, Call: func(_ context.Context, request []byte) ([]byte, error) {
		turn := talk[0]
		talk = talk[1:]
		require.Equal(t, turn.request, request)
		return message(turn.reply), nil
	}}.Ops(t.Context())
	require.NoError(t, err)
	scale, refuse := ops[0], ops[1]
	require.Equal(t, map[string]string{"V@VECTOR": "W@VECTOR"}, scale.InPlace)
	require.True(t, refuse.PyOp && !scale.PyOp && refuse.Infer == nil && refuse.Shard == nil)

	attrs := custom.Attrs{"gain": 0.5, "axes": []int{-1, 7}, "mode": "fast", "on": true}
	pair, column := custom.Type{DType: tensor.Int16, Shape: tensor.Shape{2}}, custom.Type{DType: tensor.Int16, Shape: tensor.Shape{-1, 1}}
	meta := &custom.Meta{Attrs: attrs, Inputs: map[string][]custom.Type{"X": {column}, "V@VECTOR": {pair, pair}}}
	types, err := scale.Infer(meta)
	require.NoError(t, err)
	require.Equal(t, []custom.Type{column}, types)

	x, v := tensor.Vector[int16](5, -1), []*tensor.Tensor{tensor.Vector[int16](1, 2), tensor.Vector[int16](3, 4)}
	call := &custom.Call{Attrs: attrs, Inputs: tensors{"X": {x}, "V@VECTOR": v}, Outputs: tensors{"W@VECTOR": {x, x}}}
	require.NoError(t, scale.Kernel(call))
	require.Equal(t, tensors{"Out": {x}, "W@VECTOR": v}, call.Outputs)

	sharding, err := scale.Shard(meta)
	require.NoError(t, err)
	require.Equal(t, v1Sharding, sharding)
	require.EqualError(t, refuse.Kernel(&custom.Call{}), "out of paper")
}
