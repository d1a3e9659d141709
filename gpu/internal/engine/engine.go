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
)

// ErrClosed is the error of work on a closed engine.
var ErrClosed = errors.New("the GPU is closed")

// Engine owns a device. One batch runs at a time, so all share one arena and one staging buffer.
type Engine struct {
	maxRange int

	// turn is a lock that a context can interrupt. It guards the fields below, and every call to Vulkan.
	turn           chan struct{}
	instance       *vk.Instance
	device         *vk.Device // nil once closed
	pipelines      map[string]vk.Pipeline
	arena, staging *vk.Buffer

	// garbage holds the *vk.Group of each thing that Go has collected, until the device is idle.
	garbage sync.Map
}

// Open opens an adapter. If it succeeds, the engine owns the instance.
func Open(instance *vk.Instance, adapter vk.Adapter) (*Engine, error) {
	device, err := instance.Open(adapter, shader.Bindings)
	if err != nil {
		return nil, err
	}
	return &Engine{
		maxRange: min(adapter.MaxRange, shader.MaxBytes), turn: make(chan struct{}, 1),
		instance: instance, device: device, pipelines: map[string]vk.Pipeline{},
	}, nil
}

// Close frees the device and the instance.
func (e *Engine) Close() error {
	e.turn <- struct{}{}
	defer func() { <-e.turn }()
	if e.device == nil {
		return nil
	}
	e.device.Close()
	e.device = nil
	return e.instance.Close()
}

// alone does work while the device is idle and nobody else uses it.
func (e *Engine) alone(ctx context.Context, work func() error) error {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if e.device == nil {
		return ErrClosed
	}
	if err := e.device.Wait(ctx); err != nil { // for a run that was cancelled
		return err
	}
	for group := range e.garbage.Range {
		e.garbage.Delete(group)
		group.(*vk.Group).Destroy()
	}
	return cmp.Or(work(), e.instance.Complaint())
}

// freeWith frees a group some time after its owner becomes unreachable.
func freeWith[T any](e *Engine, owner *T, group *vk.Group) runtime.Cleanup {
	return runtime.AddCleanup(owner, func(g *vk.Group) { e.garbage.Store(g, nil) }, group)
}

func (e *Engine) pipeline(d shader.Dispatch) (vk.Pipeline, error) {
	key := fmt.Sprint(d.Shader, d.Constants)
	if pipeline, compiled := e.pipelines[key]; compiled {
		return pipeline, nil
	}
	code, err := shader.Code(d.Shader)
	if err != nil {
		return 0, err
	}
	pipeline, err := e.device.Compile(code, d.Constants)
	if err == nil {
		e.pipelines[key] = pipeline
	}
	return pipeline, err
}

// grow replaces the arena or the staging buffer if it is smaller than size.
func (e *Engine) grow(buffer **vk.Buffer, size int) (err error) {
	if old := *buffer; old != nil {
		if old.Size >= size {
			return nil
		}
		old.Destroy()
	}
	*buffer, err = e.device.NewBuffer(size, buffer == &e.staging)
	return err
}
