package engine

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// blockSize is how many bytes of weights share an allocation: a device may allow only 4096 of those.
const blockSize = 64 << 20

// A weightBlock is such an allocation. It lasts for as long as a session holds it.
type weightBlock struct {
	buffer  *vk.Buffer
	weights []*deviceWeight
	holders int
}

func (b *weightBlock) release() {
	if b.holders--; b.holders == 0 {
		b.buffer.Destroy()
		for _, w := range b.weights {
			w.block = nil
		}
	}
}

// A deviceWeight is the device's form of a weight, which the sessions of a model share. The engine's lock guards it.
type deviceWeight struct {
	block *weightBlock // nil unless the weight is on the device
	place driver.Place
}

func (w *deviceWeight) contents() vk.Range { return within(w.block.buffer, w.place) }

// hold keeps a weight on the device for the session, and reports whether it is there.
func (a *accelerator) hold(w *deviceWeight) bool {
	if w.block != nil && !a.held.blocks[w.block] {
		a.held.blocks[w.block] = true
		w.block.holders++
	}
	return w.block != nil
}

// An upload is a weight on its way to the device.
type upload struct {
	shader.Weight
	form     *deviceWeight
	elements *tensor.Tensor
}

// loadWeights returns the forms of a program's weights, and uploads those that no session has yet.
// It must not be called during a turn, since reading a weight may download it.
func (a *accelerator) loadWeights(program *shader.Program) (map[driver.Buffer]*deviceWeight, error) {
	forms := map[driver.Buffer]*deviceWeight{}
	for id, weight := range program.Weights {
		if weight.Size() > 0 {
			forms[id], _ = weight.Form(weight.Layout(a.Engine), nil, func() any { return new(deviceWeight) }).(*deviceWeight)
		}
	}
	present := map[driver.Buffer]bool{}
	if err := a.alone(context.Background(), func() error {
		a.sessions[a.held] = true
		for id, form := range forms {
			present[id] = a.hold(form)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var pending []upload
	size := 0
	for _, id := range slices.Sorted(maps.Keys(forms)) {
		weight := program.Weights[id]
		if present[id] {
			weight.Release(download{a, weight, forms[id]})
			continue
		}
		if size+weight.Size() > blockSize {
			if err := a.uploadWeights(pending); err != nil {
				return nil, err
			}
			pending, size = nil, 0
		}
		pending, size = append(pending, upload{weight, forms[id], weight.Read()}), size+weight.Size()
	}
	return forms, a.uploadWeights(pending)
}

// uploadWeights sends up a block, and releases its originals.
func (a *accelerator) uploadWeights(uploads []upload) error {
	if err := a.alone(context.Background(), func() error { return a.uploadBlock(uploads) }); err != nil {
		return err
	}
	for i := range uploads {
		u := &uploads[i]
		u.elements = nil
		u.Release(download{a, u.Weight, u.form})
	}
	return nil
}

// uploadBlock has a source of its own, so that the staging buffer does not stay as large as a block.
func (a *accelerator) uploadBlock(uploads []upload) error {
	var space layout
	missing := map[*deviceWeight]upload{}
	for _, u := range uploads {
		if _, listed := missing[u.form]; !listed && !a.hold(u.form) { // another session may have been first
			missing[u.form], u.form.place = u, space.take(u.Size())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	source, err := a.allocate(space.end, true)
	if err != nil {
		return err
	}
	a.discard(source.Destroy)
	for form, u := range missing {
		u.Pack(source.Bytes[form.place.Offset:][:form.place.Size], u.elements.Bytes())
	}
	if err := source.Flush(); err != nil {
		return err
	}
	buffer, err := a.allocate(space.end, false)
	if err != nil {
		return err
	}
	if err := a.submit(context.Background(), []transfer{{own: whole(buffer), other: whole(source)}}, nil); err != nil {
		a.discard(buffer.Destroy)
		return err
	}
	block := &weightBlock{buffer: buffer, weights: slices.Collect(maps.Keys(missing))}
	for form := range missing {
		form.block = block
		a.hold(form)
	}
	a.sweep()
	return nil
}

// A download recovers a weight from the device, for a step that a new input size leaves to the CPU.
// It implements [driver.Unpacker].
type download struct {
	session *accelerator // which holds the form
	weight  shader.Weight
	form    *deviceWeight
}

func (download) Lossless() bool { return true }

// Unpack panics if the device is lost or closed, which fails the run.
func (d download) Unpack() *tensor.Tensor {
	packed := tensor.Must(tensor.Zeros(tensor.Uint8, d.weight.Size())).Bytes()
	if err := d.session.alone(context.Background(), func() error {
		return d.session.submit(context.Background(), nil, []transfer{{own: d.form.contents(), memory: packed}})
	}); err != nil {
		panic(err)
	}
	runtime.KeepAlive(d.session)
	return d.weight.Unpack(packed)
}
