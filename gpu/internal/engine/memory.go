package engine

import (
	"errors"
	"math/bits"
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

// recycle returns a buffer for a remote. Buffers come in eight sizes for each doubling, so that values which grow can share them.
func (e *Engine) recycle(size int) (*vk.Buffer, error) {
	step := max(driver.BatchAlignment, 1<<bits.Len(uint(size))>>4)
	size = (size + step - 1) &^ (step - 1)
	i := slices.IndexFunc(e.spare, func(b *vk.Buffer) bool { return b.Size == size })
	if i < 0 {
		return e.allocate(size, false)
	}
	buffer := e.spare[i]
	e.spare = slices.Delete(e.spare, i, i+1)
	return buffer, nil
}

// retire returns the function that makes a remote's buffer a spare one.
func (e *Engine) retire(buffer *vk.Buffer) func() {
	return func() { e.spare = append(e.spare, buffer) }
}

func (e *Engine) trimSpare(count int) {
	for ; len(e.spare) > count; e.spare = e.spare[1:] {
		e.spare[0].Destroy()
	}
}

// layout places ranges one after another.
type layout struct{ end int }

func (l *layout) take(size int) driver.Place {
	place := driver.Place{Offset: l.end, Size: size}
	l.end += aligned(size)
	return place
}

func aligned(size int) int { return (size + driver.BatchAlignment - 1) &^ (driver.BatchAlignment - 1) }

func within(buffer *vk.Buffer, place driver.Place) vk.Range {
	return vk.Range{Buffer: buffer, Offset: place.Offset, Size: place.Size}
}

func whole(buffer *vk.Buffer) vk.Range { return vk.Range{Buffer: buffer, Size: buffer.Size} }

// padded returns a range of a layout as a shader needs it.
func padded(r vk.Range) vk.Range {
	r.Size = (r.Size + shader.Quad - 1) &^ (shader.Quad - 1)
	return r
}
