package pluginabi_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/pluginabi"
)

const memoryCap = 1 << 20

// through returns an op as a host sees it, with each reply passed through edit.
func through(t *testing.T, o custom.Op, edit func(reply []byte) []byte) ([]custom.Op, error) {
	return pluginabi.Host{Memory: memoryCap, Call: func(_ context.Context, request []byte) ([]byte, error) {
		return edit(pluginabi.Serve([]custom.Op{o}, request, nil)), nil
	}}.Ops(t.Context())
}

func TestAKernelCallCrossesWhole(t *testing.T) {
	type slots = map[string][]*tensor.Tensor
	attrs := custom.Attrs{"a": 0.1, "b": []bool{true, false}, "c": []int{-1 << 40}, "d": []string{"", "nine long"}}
	inputs := slots{"X@VECTOR": {tensor.Scalar[int8](3), tensor.Vector(1.5, 2)}, "Y@OPTIONAL": nil}
	ops, err := through(t, custom.Op{
		Name: "f", Inputs: []string{"X@VECTOR", "Y@OPTIONAL"}, Outputs: []string{"Out"},
		Attrs: []string{"double a", "bool[] b", "int64[] c", "str[] d"},
		Kernel: func(c *custom.Call) error {
			require.Equal(t, attrs, c.Attrs)
			require.Equal(t, inputs, c.Inputs)
			require.Nil(t, c.Out("Out"), "its shape depends on the data")
			c.Set("Out", tensor.Vector[int16](7, 8, 9))
			return nil
		},
	}, func(reply []byte) []byte { return reply })
	require.NoError(t, err)
	call := &custom.Call{Attrs: attrs, Context: t.Context(), Inputs: inputs, Outputs: slots{}}
	require.NoError(t, ops[0].Kernel(call))
	require.Equal(t, tensor.Vector[int16](7, 8, 9), call.Out("Out"))
}

func TestEveryShortDescriptionIsRefused(t *testing.T) {
	o := custom.Op{Name: "f", Inputs: []string{"X"}, Outputs: []string{"Out"}, InPlace: map[string]string{"X": "Out"}}
	for missing := 1; missing <= len(pluginabi.Serve([]custom.Op{o}, make([]byte, 16), nil)); missing++ {
		_, err := through(t, o, func(reply []byte) []byte { return reply[:len(reply)-missing] })
		require.ErrorContains(t, err, "cut off")
	}
}
