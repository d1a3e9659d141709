//go:build vulkan

package gpu_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

func ramp(shape ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(shape).Len())
	for i := range values {
		values[i] = float32(i)
	}
	return tensor.Must(tensor.New(values, shape...))
}

func TestAnUploadedFilterIsReleasedAndComesBackForTheCPU(t *testing.T) {
	var original weak.Pointer[tensor.Tensor]
	// collect runs between the plan that uploads the filter and the one that fetches it.
	collect := op.Def{Signature: "collect(Tensor x) -> out", Traits: op.SideEffect, InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Float32, tensor.Shape{tensor.Unknown})
		return nil
	}, Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		runtime.GC()
		require.Nil(t, original.Value())
		c.Set("out", tensor.Vector[float32](0))
		return nil
	})}}
	model, err := core.NewModel(collect)
	require.NoError(t, err)
	b, shape := model.Builder(), []int{13, 11, 3, 3}
	filter := model.AddParameter("w", ramp(shape...))
	original = weak.Make(model.Params["w"])
	b.Op("collect", b.Value("conv2d", b.Value("data", "x", []int{1, 11, 4, 4}, tensor.Float32), filter))
	b.Op("fetch", filter, "filter", 0)
	require.NoError(t, b.Err())
	session, err := core.NewSession(model, core.Options{Device: open(t)})
	require.NoError(t, err)
	outputs, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": ramp(1, 11, 4, 4)})
	require.NoError(t, err)
	require.Equal(t, ramp(shape...), outputs[0])
}
