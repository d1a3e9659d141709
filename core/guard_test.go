package core

import (
	"slices"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/memory/guardpage"
	"github.com/pir/pir/internal/driver"
)

// Guarded makes each step of a session that has not yet run work on copies of its buffers beside guard pages.
// In an arena, a kernel that left its buffer would only hit the next.
func (s *Session) Guarded() *Session {
	executable := s.executable.Load()
	executable.Backend = guardedBackend{executable.Backend.(*cpu.Backend)}
	return s
}

type guardedBackend struct{ *cpu.Backend }

func (d guardedBackend) Prepare(step driver.Step, constants driver.Constants) (driver.Task, error) {
	task, err := d.Backend.Prepare(step, constants)
	return guardedTask{task, step}, err
}

type guardedTask struct {
	driver.Task
	step driver.Step
}

// maxGuarded is the size past which a buffer is not copied, since the copy would escape the limit on memory.
const maxGuarded = 4 << 20

func (t guardedTask) Run(frame *driver.Frame) error {
	var frees []func()
	defer func() {
		for _, free := range frees {
			free()
		}
	}()
	guard := func(data []byte) []byte {
		if len(data) > maxGuarded {
			return data
		}
		block, free := guardpage.Copy(data)
		frees = append(frees, free)
		return block
	}
	reads, writes := t.step.Buffers()
	copied := driver.Frame{Context: frame.Context, Memory: make([][]byte, len(frame.Memory)), Scratch: guard(frame.Scratch[:t.Scratch()])}
	for _, id := range slices.Concat(reads, writes) {
		copied.Memory[id] = guard(frame.Memory[id])
	}
	err := t.Task.Run(&copied)
	for _, id := range writes {
		copy(frame.Memory[id], copied.Memory[id])
	}
	return err
}
