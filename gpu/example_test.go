//go:build vulkan

package gpu_test

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
)

// Each run's result is the next one's input, and stays on the GPU meanwhile.
func Example() {
	ctx := context.Background()
	device := must(gpu.Open(gpu.Options{}))
	defer func() { _ = device.Close() }()

	model := must(core.NewModel())
	b := model.Builder()
	x := b.Value("data", "x", []int{2}, tensor.Float32)
	b.Op("fetch", b.Value("add", x, x), "doubled", 0)
	session := must(core.NewSession(model, core.Options{Device: device}))

	state := must(core.Upload(ctx, device, tensor.Vector[float32](1, 3)))
	for range 10 {
		state = must(session.RunResident(ctx, map[string]*core.Resident{"x": state}))[0]
	}
	fmt.Println(tensor.Values[float32](must(state.Download(ctx))))
	// Output: [1024 3072]
}
