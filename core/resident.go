package core

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/tensor"
)

var errResidentClosed = errors.New("the tensor is closed")

// Resident is a tensor in the memory of a [Device], which any session on that device can read. It never changes,
// and is safe for concurrent use. It also reserves its size in host memory, for when the CPU needs its elements.
type Resident struct {
	dtype tensor.DType
	shape tensor.Shape
	held  atomic.Pointer[exec.Resident] // nil once closed
}

func newResident(held *exec.Resident) *Resident {
	r := &Resident{dtype: held.Mirror.DType(), shape: held.Mirror.Shape()}
	r.held.Store(held)
	return r
}

// Upload copies a tensor to a device.
func Upload(ctx context.Context, device Device, t *tensor.Tensor) (*Resident, error) {
	accelerator, err := deviceSessionOf(device)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, fmt.Errorf("%w: the tensor is nil", ErrInput)
	}
	held, err := exec.Upload(ctx, accelerator, t.Clone())
	if err != nil {
		return nil, err
	}
	return newResident(held), nil
}

// DType returns the type of the elements.
func (r *Resident) DType() tensor.DType { return r.dtype }

// Shape returns the dimensions, which the caller must not change.
func (r *Resident) Shape() tensor.Shape { return r.shape }

// Download returns a copy in host memory.
func (r *Resident) Download(ctx context.Context) (*tensor.Tensor, error) {
	held := r.held.Load()
	if held == nil {
		return nil, errResidentClosed
	}
	if err := held.Fill(ctx); err != nil {
		return nil, err
	}
	return held.Mirror.Clone(), nil
}

// Close frees the tensor's memory, as otherwise happens after Go collects it. Runs that have yet to read it fail.
func (r *Resident) Close() error {
	if held := r.held.Swap(nil); held != nil {
		held.Free()
	}
	return nil
}

// RunResident is [Session.Run] with inputs and outputs in the memory of Options.Device.
// If the device runs the whole model, none of them passes through the host.
func (s *Session) RunResident(ctx context.Context, inputs map[string]*Resident) ([]*Resident, error) {
	var outputs []*Resident
	residents, mirrors, err := openResidents(inputs)
	if err != nil {
		return nil, err
	}
	err = s.call(ctx, mirrors, func(ctx context.Context, executable *exec.Executable, feeds []*tensor.Tensor) error {
		if executable.Device == nil {
			return fmt.Errorf("%w in the session's options", errNoDevice)
		}
		if s.state != nil {
			return fmt.Errorf("%w: a training program keeps its state on the host; use Run", ErrUnsupported)
		}
		for _, resident := range residents {
			if !resident.On(executable.Device) {
				return fmt.Errorf("%w: %v is on another device than the session", ErrInput, resident.Mirror)
			}
		}
		results, err := executable.RunResident(ctx, feeds, residents)
		for _, result := range results {
			outputs = append(outputs, newResident(result))
		}
		return err
	})
	return outputs, err
}

func openResidents(inputs map[string]*Resident) (residents []*exec.Resident, mirrors map[string]*tensor.Tensor, err error) {
	mirrors = map[string]*tensor.Tensor{}
	for name, input := range inputs {
		if input == nil {
			continue
		}
		held := input.held.Load()
		if held == nil {
			return nil, nil, fmt.Errorf("%w: the feed %s: %w", ErrInput, name, errResidentClosed)
		}
		residents, mirrors[name] = append(residents, held), held.Mirror
	}
	return residents, mirrors, nil
}
