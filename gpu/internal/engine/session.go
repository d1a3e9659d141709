package engine

import (
	"context"
	"errors"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

var errSessionClosed = errors.New("the session is closed")

// accelerator is the engine as a session sees it.
type accelerator struct {
	*Engine
	held *holdings
}

// holdings is what a session has on the device. The engine's lock guards it.
type holdings struct {
	blocks   map[*weightBlock]bool
	commands map[*vk.Commands]bool
	// arena is the most bytes that one of its tasks has needed.
	arena int
}

// keep notes a task's commands, and returns the function that frees them before the session ends.
func (h *holdings) keep(commands *vk.Commands) (free func()) {
	h.commands[commands] = true
	return func() {
		commands.Destroy()
		delete(h.commands, commands)
	}
}

// NewSession returns the engine as a new session sees it. One that is dropped is closed after its collection.
func (e *Engine) NewSession() driver.DeviceSession { return e.newSession() }

func (e *Engine) newSession() *accelerator {
	held := &holdings{blocks: map[*weightBlock]bool{}, commands: map[*vk.Commands]bool{}}
	a := &accelerator{e, held}
	discardWith(e, a, func() { e.release(held) })
	return a
}

// Close has nothing to free on a device that is closed or lost.
func (a *accelerator) Close() error {
	err := a.alone(context.Background(), func() error {
		a.release(a.held)
		return nil
	})
	if errors.Is(err, errClosed) || errors.Is(err, vk.ErrLost) {
		return nil
	}
	return err
}

// release frees what only one session needs. If that is the arena's size, the others grow a smaller one.
func (e *Engine) release(h *holdings) {
	if !e.sessions[h] {
		return
	}
	delete(e.sessions, h)
	for commands := range h.commands {
		commands.Destroy()
	}
	for block := range h.blocks {
		block.release()
	}
	clear(h.commands)
	clear(h.blocks)
	e.trimSpare(0)
	for other := range e.sessions {
		if other.arena >= h.arena {
			return
		}
	}
	e.arena.free()
	e.staging.free()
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
