package engine

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// blockSize is how many bytes of weights share an allocation: a device may allow only 4096 of those.
const blockSize = 64 << 20

// A weightBlock is such an allocation. It lasts for as long as one of its weights is reachable.
type weightBlock struct{ buffer *vk.Buffer }

// A deviceWeight is the device's form of a weight, which the sessions of a model share.
type deviceWeight struct {
	// block is nil until the weight is uploaded, and place is set before it.
	block atomic.Pointer[weightBlock]
	place driver.Place
}

func (w *deviceWeight) contents() vk.Range { return within(w.block.Load().buffer, w.place) }

// An upload is a weight on its way to the device.
type upload struct {
	shader.Weight
	form     *deviceWeight
	elements *tensor.Tensor
}

// loadWeights returns the forms of a program's weights, and uploads those that no session has yet.
// It must not be called during a turn, since reading a weight may download it.
func (e *Engine) loadWeights(program *shader.Program) (map[driver.Buffer]*deviceWeight, error) {
	forms := map[driver.Buffer]*deviceWeight{}
	var pending []upload
	size := 0
	for _, id := range slices.Sorted(maps.Keys(program.Weights)) {
		weight := program.Weights[id]
		if weight.Size() == 0 {
			continue
		}
		form, _ := weight.Form(weight.Layout(e), nil, func() any { return new(deviceWeight) }).(*deviceWeight)
		if forms[id] = form; form.block.Load() != nil {
			weight.Release(download{e, weight, form})
			continue
		}
		if size+weight.Size() > blockSize {
			if err := e.uploadWeights(pending); err != nil {
				return nil, err
			}
			pending, size = nil, 0
		}
		pending, size = append(pending, upload{weight, form, weight.Read()}), size+weight.Size()
	}
	return forms, e.uploadWeights(pending)
}

// uploadWeights sends up a block, and releases its originals.
func (e *Engine) uploadWeights(uploads []upload) error {
	if err := e.alone(context.Background(), func() error { return e.uploadBlock(uploads) }); err != nil {
		return err
	}
	for i := range uploads {
		u := &uploads[i]
		u.elements = nil
		u.Release(download{e, u.Weight, u.form})
	}
	return nil
}

// uploadBlock has a source of its own, so that the staging buffer does not stay as large as a block.
func (e *Engine) uploadBlock(uploads []upload) error {
	var space layout
	missing := map[*deviceWeight]upload{}
	for _, u := range uploads {
		if _, listed := missing[u.form]; !listed && u.form.block.Load() == nil { // another session may have been first
			missing[u.form], u.form.place = u, space.take(u.Size())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	source, err := e.allocate(space.end, true)
	if err != nil {
		return err
	}
	e.discard(source.Group)
	for form, u := range missing {
		u.Pack(source.Bytes[form.place.Offset:][:form.place.Size], u.elements.Bytes())
	}
	if err := source.Flush(); err != nil {
		return err
	}
	buffer, err := e.allocate(space.end, false)
	if err != nil {
		return err
	}
	if err := e.submit(context.Background(), []transfer{{own: whole(buffer), other: whole(source)}}, nil); err != nil {
		e.discard(buffer.Group)
		return err
	}
	block := &weightBlock{buffer}
	discardWith(e, block, buffer.Group)
	for form := range missing {
		form.block.Store(block)
	}
	e.sweep()
	return nil
}

// A download recovers a weight from the device, for a step that a new input size leaves to the CPU.
// It implements [driver.Unpacker].
type download struct {
	engine *Engine
	weight shader.Weight
	form   *deviceWeight
}

func (download) Lossless() bool { return true }

// Unpack panics if the device is lost or closed, which fails the run.
func (d download) Unpack() *tensor.Tensor {
	packed := tensor.Must(tensor.Zeros(tensor.Uint8, d.weight.Size())).Bytes()
	if err := d.engine.alone(context.Background(), func() error {
		return d.engine.submit(context.Background(), nil, []transfer{{own: d.form.contents(), memory: packed}})
	}); err != nil {
		panic(err)
	}
	runtime.KeepAlive(d.form)
	return d.weight.Unpack(packed)
}
