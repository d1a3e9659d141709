// Package engine runs batches of steps on a Vulkan device.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/ctxlock"
)

var errClosed = errors.New("the GPU is closed")

// breadths holds shader.Target.Breadth for the kinds of adapter. The others are taken to be integrated.
var breadths = map[string]int{"discrete": 128, "integrated": 16, "software": 2}

// Engine owns a device. One batch runs at a time, so all share one arena and one staging buffer.
type Engine struct {
	target   shader.Target
	maxRange int

	// lock guards the fields below, and every call to Vulkan.
	lock     ctxlock.Lock
	instance *vk.Instance
	device   *vk.Device // nil once closed
	// broken is the error of all further work, once the device is closed or lost.
	broken         error
	pipelines      map[string]vk.Pipeline
	arena, staging *vk.Buffer
	// copiesIn and copiesOut are recorded anew for each submit.
	copiesIn, copiesOut *vk.Commands
	pace                pace
	// spare holds the buffers of freed remotes for later ones, oldest first.
	spare []*vk.Buffer

	// garbage holds what is no longer needed, until the device is idle: a *vk.Group, or the *vk.Buffer of a remote.
	garbage sync.Map
}

// Open opens an adapter. If it succeeds, the engine owns the instance.
func Open(instance *vk.Instance, adapter vk.Adapter) (*Engine, error) {
	device, err := instance.Open(adapter, shader.Bindings)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		target:   shader.Target{Subgroups: adapter.Subgroups, Breadth: cmp.Or(breadths[adapter.Kind], breadths["integrated"]), Tiles: shader.DefaultTiles},
		maxRange: min(adapter.MaxRange, shader.MaxBytes) &^ (shader.Quad - 1),
		lock:     ctxlock.New(), instance: instance, device: device, pipelines: map[string]vk.Pipeline{},
	}
	e.pace = newPace(adapter.Kind)
	for _, commands := range []**vk.Commands{&e.copiesIn, &e.copiesOut} {
		if *commands, err = device.NewCommands(0, 0); err != nil {
			device.Close()
			return nil, err
		}
	}
	return e, nil
}

// Close frees the device and the instance.
func (e *Engine) Close() error {
	return e.lock.Do(context.Background(), func() error {
		if e.device == nil {
			return nil
		}
		e.device.Close()
		e.device, e.broken = nil, errClosed
		return e.instance.Close()
	})
}

// alone does work while the device is idle and nobody else uses it.
func (e *Engine) alone(ctx context.Context, work func() error) error {
	return e.lock.Do(ctx, func() error {
		if e.broken != nil {
			return e.broken
		}
		err := e.device.Wait(ctx) // for a run that was cancelled
		if err == nil {
			e.sweep()
			err = work()
		}
		if errors.Is(err, vk.ErrLost) {
			e.broken = vk.ErrLost
		}
		return cmp.Or(e.instance.Complaint(), err)
	})
}

// discard frees garbage when the device is next idle. Any goroutine may call it.
func (e *Engine) discard(garbage any) { e.garbage.Store(garbage, nil) }

// discardWith discards garbage some time after its owner becomes unreachable.
func discardWith[T any](e *Engine, owner *T, garbage any) runtime.Cleanup {
	return runtime.AddCleanup(owner, e.discard, garbage)
}

func (e *Engine) sweep() {
	for garbage := range e.garbage.Range {
		e.garbage.Delete(garbage)
		switch garbage := garbage.(type) {
		case *vk.Group:
			garbage.Destroy()
		case *vk.Buffer:
			e.spare = append(e.spare, garbage)
		}
	}
	e.trimSpare(maxSpare)
}

func (e *Engine) pipeline(kernel shader.Kernel) (vk.Pipeline, error) {
	key := fmt.Sprint(kernel)
	if pipeline, compiled := e.pipelines[key]; compiled {
		return pipeline, nil
	}
	code, err := kernel.Code()
	if err != nil {
		return 0, err
	}
	pipeline, err := e.device.Compile(code, kernel.Constants)
	if err == nil {
		e.pipelines[key] = pipeline
	}
	return pipeline, err
}
