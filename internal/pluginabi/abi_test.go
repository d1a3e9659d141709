package pluginabi_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/pluginabi"
)

const memoryCap = 1 << 20

type tensors = map[string][]*tensor.Tensor

func serve(o custom.Op, request []byte) []byte {
	return (&pluginabi.Guest{Ops: []custom.Op{o}}).Serve(request)
}

// through returns an op as a host sees it, with each reply passed through edit.
func through(t *testing.T, o custom.Op, edit func(reply []byte) []byte) ([]custom.Op, error) {
	return pluginabi.Host{Memory: memoryCap, Call: func(_ context.Context, request []byte) ([]byte, error) {
		return edit(serve(o, request)), nil
	}}.Ops(t.Context())
}

func TestAKernelCallCrossesWhole(t *testing.T) {
	attrs := custom.Attrs{"a": 0.1, "b": []bool{true, false}, "c": []int{-1 << 40}, "d": []string{"", "nine long"}}
	inputs := tensors{"X@VECTOR": {tensor.Scalar[int8](3), tensor.Vector(1.5, 2)}, "Y@OPTIONAL": nil}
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
	call := &custom.Call{Attrs: attrs, Context: t.Context(), Inputs: inputs, Outputs: tensors{}}
	require.NoError(t, ops[0].Kernel(call))
	require.Equal(t, tensor.Vector[int16](7, 8, 9), call.Out("Out"))
}

func TestEveryShortDescriptionIsRefused(t *testing.T) {
	o := custom.Op{Name: "f", Inputs: []string{"X"}, Outputs: []string{"Out"}, InPlace: map[string]string{"X": "Out"}}
	for missing := 1; missing <= len(serve(o, make([]byte, 16))); missing++ {
		_, err := through(t, o, func(reply []byte) []byte { return reply[:len(reply)-missing] })
		require.ErrorContains(t, err, "cut off")
	}
}

// TestAGuestReusesOnlyWhatIsAlike sends requests of one length through the same memory, as a host does.
func TestAGuestReusesOnlyWhatIsAlike(t *testing.T) {
	var calls []*custom.Call
	guest := &pluginabi.Guest{Ops: []custom.Op{{
		Name: "f", Inputs: []string{"X"}, Outputs: []string{"Out"}, Attrs: []string{"int gain"},
		Kernel: func(c *custom.Call) error {
			calls = append(calls, c)
			if c.Int("gain") == 0 {
				c.Set("Out", c.In("X"))
				return nil
			}
			for i, x := range tensor.Values[int32](c.In("X")) {
				tensor.Values[int32](c.Out("Out"))[i] += int32(c.Int("gain")) * x
			}
			return nil
		},
	}}}
	memory := make([]byte, 0, 1024)
	ops, err := pluginabi.Host{Call: func(_ context.Context, request []byte) ([]byte, error) {
		return slices.Clone(guest.Serve(append(memory, request...))), nil
	}}.Ops(t.Context())
	require.NoError(t, err)
	gives := func(gain int, x *tensor.Tensor, want ...int32) {
		out := tensor.Must(tensor.Zeros(tensor.Int32, x.Len()))
		call := &custom.Call{Attrs: custom.Attrs{"gain": gain}, Inputs: tensors{"X": {x}}, Outputs: tensors{"Out": {out}}}
		require.NoError(t, ops[0].Kernel(call))
		require.Equal(t, want, tensor.Values[int32](call.Out("Out")))
	}
	gives(2, tensor.Vector[int32](1, 2), 2, 4)
	gives(3, tensor.Vector[int32](1, 2), 3, 6)
	gives(2, tensor.Vector[int32](5, 6), 10, 12)
	require.Same(t, calls[0], calls[2])
	gives(2, tensor.Vector[int32](7), 14)
	gives(0, tensor.Vector[int32](8), 8)
	gives(0, tensor.Vector[int32](9), 9)
	require.NotSame(t, calls[4], calls[5], "the kernel has replaced an output")
}
