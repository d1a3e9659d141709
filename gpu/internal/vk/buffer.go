package vk

import (
	"fmt"
	"unsafe"
)

const freeMemory = "vkFreeMemory"

// Buffer is a buffer with an allocation of its own.
type Buffer struct {
	*Group
	Size int
	// Bytes is the memory of a buffer that the host can see. See [Buffer.Flush] and [Buffer.Invalidate].
	Bytes          []byte
	handle, memory handle
}

// Range is a part of a buffer.
type Range struct {
	Buffer       *Buffer
	Offset, Size int
}

// NewBuffer allocates size bytes, which the host can see or else are the device's own.
func (d *Device) NewBuffer(size int, visible bool) (*Buffer, error) {
	b := &Buffer{Group: d.newGroup(), Size: size}
	if err := b.allocate(visible); err != nil {
		b.Destroy()
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	return b, nil
}

func (b *Buffer) allocate(visible bool) error {
	d := b.device
	if b.Size > d.MaxAllocation || d.allocations >= d.MaxAllocations {
		return ErrOutOfMemory
	}
	info := &bufferCreateInfo{header: ofBuffer, size: uint64(b.Size), usage: transferTexelAndStorageUsage}
	if err := b.create("vkCreateBuffer", "vkDestroyBuffer", &b.handle, ref(info)); err != nil {
		return err
	}
	var needs memoryRequirements
	d.do("vkGetBufferMemoryRequirements", d.device, b.handle, ref(&needs))
	choices := []uint32{deviceLocal}
	if visible {
		choices = []uint32{hostVisible | hostCached, hostVisible} // the host reads uncached memory very slowly
	}
	index, found := d.memoryType(needs, choices)
	if !found {
		return ErrOutOfMemory
	}
	if err := b.create("vkAllocateMemory", freeMemory, &b.memory, ref(&memoryAllocateInfo{ofMemory, needs.size, index})); err != nil {
		return err
	}
	d.allocations++
	if err := d.try("vkBindBufferMemory", d.device, b.handle, b.memory, 0); err != nil || !visible {
		return err
	}
	var start *byte
	if err := d.try("vkMapMemory", d.device, b.memory, 0, ^handle(0), 0, ref(&start)); err != nil {
		return err
	}
	b.Bytes = unsafe.Slice(start, b.Size)
	return nil
}

// Flush lets the device see what the host has written, even if the memory is not coherent.
func (b *Buffer) Flush() error { return b.synchronize("vkFlushMappedMemoryRanges") }

// Invalidate lets the host see what the device has written.
func (b *Buffer) Invalidate() error { return b.synchronize("vkInvalidateMappedMemoryRanges") }

func (b *Buffer) synchronize(function string) error {
	return b.device.try(function, b.device.device, 1, ref(&mappedMemoryRange{header: ofMappedRange, memory: b.memory, size: wholeSize}))
}

// memoryType finds memory that is large enough, with the first of the sets of flags that has any.
func (d *Device) memoryType(needs memoryRequirements, choices []uint32) (index uint32, found bool) {
	for _, flags := range choices {
		for i, t := range d.memory.types[:d.memory.typeCount] {
			if needs.types>>i&1 != 0 && t.flags&flags == flags && needs.size <= d.memory.heaps[t.heap].size {
				return uint32(i), true
			}
		}
	}
	return 0, false
}
