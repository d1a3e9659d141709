package gpu_test

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A session runs on a GPU if there is one, and otherwise on the CPU.
func ExampleOpen() {
	var options core.Options
	if device, err := gpu.Open(gpu.Options{}); err == nil {
		defer func() { _ = device.Close() }()
		options.Device = device
	}

	model := must(core.NewModel())
	b := model.Builder()
	b.Op("fetch", b.Value("relu", b.Value("data", "x", []int{3}, tensor.Float32)), "y", 0)
	session := must(core.NewSession(model, options))

	outputs := must(session.Run(context.Background(), map[string]*tensor.Tensor{"x": tensor.Vector[float32](-1, 2, 3)}))
	fmt.Println(tensor.Values[float32](outputs[0]))
	// Output: [0 2 3]
}
