package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// maxSpare is the most spare buffers. Allocating one takes a driver longer than many a run.
const maxSpare = 16

// allocate gives up the spare buffers before it gives up.
func (e *Engine) allocate(size int, visible bool) (*vk.Buffer, error) {
	buffer, err := e.device.NewBuffer(size, visible)
	if errors.Is(err, vk.ErrOutOfMemory) && len(e.spare) > 0 {
		e.trimSpare(0)
		return e.device.NewBuffer(size, visible)
	}
	return buffer, err
}

// recycle returns a buffer for a remote.
func (e *Engine) recycle(size int) (*vk.Buffer, error) {
	i := slices.IndexFunc(e.spare, func(b *vk.Buffer) bool { return b.Size == size })
	if i < 0 {
		return e.allocate(size, false)
	}
	buffer := e.spare[i]
	e.spare = slices.Delete(e.spare, i, i+1)
	return buffer, nil
}

func (e *Engine) trimSpare(count int) {
	for ; len(e.spare) > count; e.spare = e.spare[1:] {
		e.spare[0].Destroy()
	}
}

// grow replaces the arena or the staging buffer if it is smaller than size.
func (e *Engine) grow(buffer **vk.Buffer, size int) (err error) {
	if old := *buffer; old != nil {
		if old.Size >= size {
			return nil
		}
		old.Destroy()
	}
	*buffer, err = e.allocate(size, buffer == &e.staging)
	return err
}

// transfer is a copy between a range of the device's own memory and an operand.
type transfer struct {
	own vk.Range
	// other is a remote's buffer, or else becomes a part of the staging buffer, which passes memory on.
	other  vk.Range
	memory []byte
}

// submit runs the copies in, the commands and the copies out.
func (e *Engine) submit(ctx context.Context, in, out []transfer, commands ...*vk.Commands) error {
	if err := e.stage(in, out); err != nil {
		return err
	}
	for _, t := range in {
		copy(t.staged(), t.memory)
	}
	err := errors.Join(e.staging.Flush(), e.copiesIn.Record(func() {
		for _, t := range in {
			e.copiesIn.Copy(t.own, t.other)
		}
	}), e.copiesOut.Record(func() {
		for _, t := range out {
			e.copiesOut.Copy(t.other, t.own)
		}
	}))
	if err != nil {
		return err
	}
	if err := e.device.Run(ctx, slices.Concat([]*vk.Commands{e.copiesIn}, commands, []*vk.Commands{e.copiesOut})...); err != nil {
		return err
	}
	if err := e.staging.Invalidate(); err != nil {
		return err
	}
	for _, t := range out {
		copy(t.memory, t.staged())
	}
	return nil
}

// stage gives a part of the staging buffer to each transfer that has no remote.
func (e *Engine) stage(lists ...[]transfer) error {
	var space layout
	var staged []*vk.Range
	for _, transfers := range lists {
		for i := range transfers {
			if t := &transfers[i]; t.other.Buffer == nil {
				t.other = within(nil, space.take(t.own.Size))
				staged = append(staged, &t.other)
			}
		}
	}
	err := e.grow(&e.staging, max(space.end, driver.BatchAlignment))
	for _, r := range staged {
		r.Buffer = e.staging
	}
	return err
}

// staged returns the transfer's part of the staging buffer, if it has one.
func (t transfer) staged() []byte {
	if t.other.Buffer.Bytes == nil {
		return nil
	}
	return t.other.Buffer.Bytes[t.other.Offset:][:t.other.Size]
}

// layout places ranges one after another.
type layout struct{ end int }

func (l *layout) take(size int) driver.Place {
	place := driver.Place{Offset: l.end, Size: size}
	l.end += (size + driver.BatchAlignment - 1) &^ (driver.BatchAlignment - 1)
	return place
}

func within(buffer *vk.Buffer, place driver.Place) vk.Range {
	return vk.Range{Buffer: buffer, Offset: place.Offset, Size: place.Size}
}

func whole(buffer *vk.Buffer) vk.Range { return vk.Range{Buffer: buffer, Size: buffer.Size} }

// padded returns a range of a layout as a shader needs it.
func padded(r vk.Range) vk.Range {
	r.Size = (r.Size + shader.Quad - 1) &^ (shader.Quad - 1)
	return r
}
