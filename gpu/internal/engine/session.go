package engine

import (
	"context"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/internal/driver"
)

// accelerator is the engine as a session sees it.
type accelerator struct{ *Engine }

// NewSession returns the engine as a new session sees it.
func (e *Engine) NewSession() driver.DeviceSession {
	return &accelerator{Engine: e}
}

func (*accelerator) Name() string { return "vulkan" }

func noConstants(driver.Buffer) driver.Weight { return nil }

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
	var err error
	if t.weights, err = a.loadWeights(program); err != nil {
		return nil, err
	}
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
		return nil
	})
}
