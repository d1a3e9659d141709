package engine

import (
	"context"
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
	weights map[*tensor.Tensor]vk.Range
}

// NewAccelerator returns the engine as one session sees it.
func (e *Engine) NewAccelerator() driver.Accelerator {
	return &accelerator{Engine: e, weights: map[*tensor.Tensor]vk.Range{}}
}

func (*accelerator) Name() string { return "vulkan" }

func (a *accelerator) Supports(step driver.Step, largest int) bool {
	var trial shader.Program
	return trial.Add(step) && max(largest, trial.Scratch[0], trial.Scratch[1], 4*len(trial.Table)) <= a.maxRange
}

func (a *accelerator) Load(batch *driver.Batch, constants driver.Constants) (driver.BatchTask, error) {
	var program shader.Program
	ends := make([]int, len(batch.Steps))
	for i, step := range batch.Steps {
		program.Add(step)
		ends[i] = len(program.Dispatches)
	}
	return a.load(batch, program, ends, constants)
}

func (a *accelerator) load(batch *driver.Batch, program shader.Program, ends []int, constants driver.Constants) (*task, error) {
	t := newTask(a, batch, program, ends)
	var missing []*tensor.Tensor
	return t, a.alone(context.Background(), func() error {
		for _, d := range program.Dispatches {
			pipeline, err := a.pipeline(d)
			if err != nil {
				return err
			}
			t.pipelines = append(t.pipelines, pipeline)
			for _, id := range d.Buffers {
				if id <= driver.None || constants(id) == nil {
					continue
				}
				weight := constants(id)
				t.constants[id] = weight
				if _, uploaded := a.weights[weight]; !uploaded && len(weight.Bytes()) > 0 && !slices.Contains(missing, weight) {
					missing = append(missing, weight)
				}
			}
		}
		return a.upload(missing)
	})
}

func (a *accelerator) upload(weights []*tensor.Tensor) error {
	for len(weights) > 0 {
		var space layout
		var places []driver.Place
		for _, weight := range weights {
			if len(places) > 0 && space.end+len(weight.Bytes()) > blockSize {
				break
			}
			places = append(places, space.take(len(weight.Bytes())))
		}
		if err := a.uploadBlock(weights[:len(places)], places, space.end); err != nil {
			return err
		}
		weights = weights[len(places):]
	}
	return nil
}

func (a *accelerator) uploadBlock(weights []*tensor.Tensor, places []driver.Place, size int) error {
	source, err := a.device.NewBuffer(size, true)
	if err != nil {
		return err
	}
	defer source.Destroy()
	for i, weight := range weights {
		copy(source.Bytes[places[i].Offset:], weight.Bytes())
	}
	block, err := a.device.NewBuffer(size, false)
	if err != nil {
		return err
	}
	freeWith(a.Engine, a, block.Group)
	whole := driver.Place{Size: size}
	commands, err := a.device.Record(0, 0, func(c *vk.Commands) { c.Copy(within(block, whole), within(source, whole)) })
	if err != nil {
		return err
	}
	defer commands.Destroy()
	if err := a.device.Run(context.Background(), commands); err != nil {
		return err
	}
	for i, weight := range weights {
		a.weights[weight] = within(block, places[i])
	}
	return nil
}

// layout places ranges one after another.
type layout struct{ end int }

func (l *layout) take(size int) driver.Place {
	place := driver.Place{Offset: l.end, Size: size}
	l.end += (size + driver.BatchAlignment - 1) &^ (driver.BatchAlignment - 1)
	return place
}

func within(buffer *vk.Buffer, place driver.Place) vk.Range {
	return vk.Range{Buffer: buffer, Offset: place.Offset, Size: place.Size}
}
