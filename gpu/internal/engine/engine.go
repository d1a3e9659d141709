// Package engine runs batches of steps on a Vulkan device.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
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
	adapter vk.Adapter
	target  shader.Target
	// maxRange is the most bytes in a binding, and maxPiece in an allocation.
	maxRange, maxPiece int

	// lock guards the fields below, and every call to Vulkan.
	lock     ctxlock.Lock
	instance *vk.Instance
	device   *vk.Device // nil once closed
	// broken is the error of all further work, once the device is closed or lost.
	broken         error
	pipelines      map[string]vk.Pipeline
	arena, staging arena
	// sessions holds what each has, from its first batch until it is closed.
	sessions map[*holdings]bool
	cache    *cache // may be nil
	// copiesIn and copiesOut are recorded anew for each submit.
	copiesIn, copiesOut *vk.Commands
	pace                pace
	// spare holds the buffers of freed remotes for later ones, oldest first.
	spare []*vk.Buffer

	// garbage holds the *func() that each free something, until the device is idle.
	garbage sync.Map
}

// Open opens an adapter. If it succeeds, the engine owns the instance.
func Open(instance *vk.Instance, adapter vk.Adapter) (*Engine, error) {
	device, err := instance.Open(adapter, shader.Bindings)
	if err != nil {
		return nil, err
	}
	// A driver may round an allocation up, and may have a lower limit for buffers, but of no less than 2 GiB in practice.
	maxPiece := min(adapter.MaxAllocation&^(1<<16-1), shader.MaxBytes)
	e := &Engine{
		target:   shader.Target{Subgroups: adapter.Subgroups, Breadth: cmp.Or(breadths[adapter.Kind], breadths["integrated"]), Tiles: shader.DefaultTiles},
		maxRange: min(adapter.MaxRange, maxPiece) &^ (shader.Quad - 1), maxPiece: maxPiece,
		adapter: adapter, staging: arena{visible: true}, sessions: map[*holdings]bool{},
		lock: ctxlock.New(), instance: instance, device: device, pipelines: map[string]vk.Pipeline{},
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

// Describe returns lines about the device, for a bug report.
func (e *Engine) Describe() []string {
	a, origin := e.adapter, "the defaults"
	if e.cache != nil && e.cache.Tiles != nil {
		origin = "timed, and kept in " + e.cache.path
	}
	var tiles []string
	for _, t := range e.target.Tiles {
		tiles = append(tiles, t.String())
	}
	return []string{
		fmt.Sprintf("driver: device %s, %s", a.Model, a.Driver),
		fmt.Sprintf("limits: %d MiB in a binding, %d MiB in an allocation, %d threads and %d KiB in a workgroup, subgroup arithmetic %t",
			a.MaxRange>>20, a.MaxAllocation>>20, a.MaxThreads, a.MaxShared>>10, a.Subgroups),
		fmt.Sprintf("tiles: %s (%s)", strings.Join(tiles, ", "), origin),
	}
}

// Close saves the cache, and frees the device and the instance.
func (e *Engine) Close() error {
	return e.lock.Do(context.Background(), func() error {
		if e.device == nil {
			return nil
		}
		if e.broken == nil {
			_ = e.saveCache() // a cache that cannot be written is done without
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

// discard calls free when the device is next idle. Any goroutine may call it.
func (e *Engine) discard(free func()) { e.garbage.Store(&free, nil) }

// discardWith discards some time after an owner becomes unreachable, which free must not prevent.
func discardWith[T any](e *Engine, owner *T, free func()) runtime.Cleanup {
	return runtime.AddCleanup(owner, e.discard, free)
}

func (e *Engine) sweep() {
	for garbage := range e.garbage.Range {
		e.garbage.Delete(garbage)
		if free, ok := garbage.(*func()); ok {
			(*free)()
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
