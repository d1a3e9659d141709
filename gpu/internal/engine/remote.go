package engine

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

var errFreed = errors.New("the tensor is closed")

// remote implements [driver.Remote]. Whoever sees its buffer under the engine's lock may use it until it lets go.
type remote struct {
	engine  *Engine
	size    int
	buffer  atomic.Pointer[vk.Buffer] // nil once freed
	cleanup runtime.Cleanup
}

func (e *Engine) newRemote(buffer *vk.Buffer, size int) *remote {
	r := &remote{engine: e, size: size}
	r.buffer.Store(buffer)
	r.cleanup = discardWith(e, r, e.retire(buffer))
	return r
}

// Upload implements [driver.DeviceSession]. The contents must not be empty.
func (e *Engine) Upload(ctx context.Context, contents []byte) (uploaded driver.Remote, err error) {
	err = e.alone(ctx, func() error {
		uploaded, err = e.fillRemote(ctx, len(contents), transfer{memory: contents})
		return err
	})
	return uploaded, err
}

// fillRemote returns a new remote, which a transfer has brought its bytes to.
func (e *Engine) fillRemote(ctx context.Context, size int, in transfer) (driver.Remote, error) {
	buffer, err := e.recycle(size)
	if err != nil {
		return nil, err
	}
	in.own = vk.Range{Buffer: buffer, Size: size}
	if err := e.submit(ctx, []transfer{in}, nil); err != nil {
		e.discard(e.retire(buffer))
		return nil, err
	}
	return e.newRemote(buffer, size), nil
}

// Reaches implements [driver.DeviceSession].
func (e *Engine) Reaches(other driver.Remote) bool {
	r, ok := other.(*remote)
	return ok && r.engine == e
}

func (r *remote) contents() (vk.Range, error) {
	if buffer := r.buffer.Load(); buffer != nil {
		return vk.Range{Buffer: buffer, Size: r.size}, nil
	}
	return vk.Range{}, errFreed
}

func (r *remote) Download(ctx context.Context, memory []byte) error {
	return r.engine.alone(ctx, func() error {
		contents, err := r.contents()
		if err != nil {
			return err
		}
		return r.engine.submit(ctx, nil, []transfer{{own: contents, memory: memory}})
	})
}

func (r *remote) Clone(ctx context.Context) (clone driver.Remote, err error) {
	err = r.engine.alone(ctx, func() error {
		contents, err := r.contents()
		if err == nil {
			clone, err = r.engine.fillRemote(ctx, r.size, transfer{other: contents})
		}
		return err
	})
	return clone, err
}

func (r *remote) Free() {
	if buffer := r.buffer.Swap(nil); buffer != nil {
		r.cleanup.Stop()
		r.engine.discard(r.engine.retire(buffer))
	}
	runtime.KeepAlive(r) // or the cleanup could discard the buffer too
}
