package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// blockSize is how many bytes of weights share an allocation: a device may allow only 4096 of those.
const blockSize = 64 << 20

// accelerator holds one session's weights on the device, for as long as it or one of its tasks is reachable.
type accelerator struct {
	*Engine
	weights map[shader.Weight]vk.Range
}

// NewSession returns the engine as a new session sees it.
func (e *Engine) NewSession() driver.DeviceSession {
	return &accelerator{Engine: e, weights: map[shader.Weight]vk.Range{}}
}

func (*accelerator) Name() string { return "vulkan" }

func noConstants(driver.Buffer) *tensor.Tensor { return nil }

func (a *accelerator) Supports(step driver.Step, largest int) bool {
	trial := shader.NewProgram(a.target, noConstants)
	if !trial.Add(step) {
		return false
	}
	for _, size := range trial.Sizes {
		largest = max(largest, size)
	}
	return max(largest, 4*len(trial.Table)) <= a.maxRange
}

func (a *accelerator) Load(batch *driver.Batch, constants driver.Constants) (driver.BatchTask, error) {
	program := shader.NewProgram(a.target, constants)
	for _, step := range batch.Steps {
		program.Add(step)
	}
	return a.load(batch, program)
}

func (a *accelerator) load(batch *driver.Batch, program *shader.Program) (*task, error) {
	t := newTask(a, batch, program)
	return t, a.alone(context.Background(), func() error {
		for _, d := range program.Dispatches {
			pipeline, err := a.pipeline(d.Kernel)
			if err != nil {
				return err
			}
			t.pipelines = append(t.pipelines, pipeline)
		}
		for _, kernel := range program.Spare {
			if _, err := a.pipeline(kernel); err != nil {
				return err
			}
		}
		return a.uploadWeights(program)
	})
}

// uploadWeights sends up those that are not there yet, a block at a time.
func (a *accelerator) uploadWeights(program *shader.Program) error {
	var space layout
	block := map[shader.Weight]driver.Place{}
	for _, id := range slices.Sorted(maps.Keys(program.Weights)) {
		weight := program.Weights[id]
		if a.weights[weight].Size > 0 || block[weight].Size > 0 || weight.Size() == 0 {
			continue
		}
		if space.end+weight.Size() > blockSize {
			if err := a.uploadBlock(block, space.end); err != nil {
				return err
			}
			space, block = layout{}, map[shader.Weight]driver.Place{}
		}
		block[weight] = space.take(weight.Size())
	}
	return a.uploadBlock(block, space.end)
}

// uploadBlock has a source of its own, so that the staging buffer does not stay as large as a block.
func (a *accelerator) uploadBlock(places map[shader.Weight]driver.Place, size int) error {
	if size == 0 {
		return nil
	}
	source, err := a.allocate(size, true)
	if err != nil {
		return err
	}
	a.discard(source.Group)
	for weight, place := range places {
		weight.Fill(source.Bytes[place.Offset:][:place.Size])
	}
	if err := source.Flush(); err != nil {
		return err
	}
	block, err := a.allocate(size, false)
	if err != nil {
		return err
	}
	if err := a.submit(context.Background(), []transfer{{own: whole(block), other: whole(source)}}, nil); err != nil {
		a.discard(block.Group)
		return err
	}
	discardWith(a.Engine, a, block.Group)
	for weight, place := range places {
		a.weights[weight] = within(block, place)
	}
	a.sweep()
	return nil
}
