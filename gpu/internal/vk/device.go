package vk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"
)

// PushWords is the number of 32-bit push constants that every device offers.
const PushWords = 32

// Device is an open adapter with one queue. Its pipelines all have the same layout.
type Device struct {
	*api
	Adapter
	device, queue, fence  handle
	setLayout, layout     handle
	cache                 handle // may be null
	bindings, allocations int
	memory                memoryProperties
	// busy says that the last submit may still be running.
	busy   bool
	own    *Group
	groups map[*Group]bool
}

// Group is objects that are destroyed together.
type Group struct {
	device  *Device
	objects []object
}

type object struct {
	destructor string
	handle     handle
}

func (d *Device) newGroup() *Group {
	g := &Group{device: d}
	d.groups[g] = true
	return g
}

// create calls a function of the usual form, and notes how to undo it.
func (g *Group) create(constructor, destructor string, made *handle, args ...any) error {
	d := g.device
	err := d.try(constructor, slices.Concat([]any{d.device}, args, []any{0, ref(made)})...)
	if err != nil {
		*made = 0 // which a failure leaves undefined
		return err
	}
	g.objects = append(g.objects, object{destructor, *made})
	return nil
}

// Destroy frees the objects, which the device must not be using.
func (g *Group) Destroy() {
	g.destroyFrom(0)
	delete(g.device.groups, g)
}

func (g *Group) destroyFrom(first int) {
	for _, o := range slices.Backward(g.objects[first:]) {
		g.device.do(o.destructor, g.device.device, o.handle, 0)
		if o.destructor == freeMemory {
			g.device.allocations--
		}
	}
	g.objects = g.objects[:first]
}

// Open returns a device whose shaders have that many storage buffers, and then a texel buffer.
func (in *Instance) Open(adapter Adapter, bindings int) (*Device, error) {
	if adapter.MaxBindings < bindings {
		return nil, fmt.Errorf("%s allows %d storage buffers in a shader, want %d", adapter.Name, adapter.MaxBindings, bindings)
	}
	d := &Device{api: &in.api, Adapter: adapter, bindings: bindings, groups: map[*Group]bool{}}
	extensions := d.offered([]string{"VK_KHR_portability_subset"}, "vkEnumerateDeviceExtensionProperties", adapter.handle, 0)
	info := &deviceCreateInfo{
		header: ofDevice, queueCount: 1, queues: &queueCreateInfo{header: ofQueue, family: adapter.family, count: 1, priorities: new(float32(1))},
		extensionCount: uint32(len(extensions)), extensions: unsafe.SliceData(extensions),
	}
	if err := d.try("vkCreateDevice", adapter.handle, ref(info), 0, ref(&d.device)); err != nil {
		return nil, err
	}
	d.do("vkGetDeviceQueue", d.device, int(adapter.family), 0, ref(&d.queue))
	d.do("vkGetPhysicalDeviceMemoryProperties", adapter.handle, ref(&d.memory))
	d.own = d.newGroup()
	if err := errors.Join(d.own.create("vkCreateFence", "vkDestroyFence", &d.fence, ref(&flagsInfo{header: ofFence})), d.createLayouts()); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Device) createLayouts() error {
	bindings := make([]descriptorSetLayoutBinding, d.bindings+1)
	for i := range bindings {
		bindings[i] = descriptorSetLayoutBinding{binding: uint32(i), kind: storageBufferDescriptor, count: 1, stages: computeShader}
	}
	bindings[d.bindings].kind = texelBufferDescriptor
	set := &descriptorSetLayoutCreateInfo{header: ofDescriptorSetLayout, count: uint32(len(bindings)), bindings: &bindings[0]}
	if err := d.own.create("vkCreateDescriptorSetLayout", "vkDestroyDescriptorSetLayout", &d.setLayout, ref(set)); err != nil {
		return err
	}
	return d.own.create("vkCreatePipelineLayout", "vkDestroyPipelineLayout", &d.layout, ref(&pipelineLayoutCreateInfo{
		header: ofPipelineLayout, setCount: 1, sets: &d.setLayout, rangeCount: 1, ranges: &pushConstantRange{stages: computeShader, size: 4 * PushWords},
	}))
}

// Close waits for the device, and frees it with all that was made on it.
func (d *Device) Close() {
	d.do("vkDeviceWaitIdle", d.device) // a lost device is freed all the same
	for g := range d.groups {
		g.Destroy()
	}
	d.do("vkDestroyDevice", d.device, 0)
}

// Run gives an idle device commands, in one submit, and waits for them as [Device.Wait] does.
func (d *Device) Run(ctx context.Context, commands ...*Commands) error {
	buffers := make([]handle, len(commands))
	for i, c := range commands {
		buffers[i] = c.buffer
	}
	if err := d.try("vkResetFences", d.device, 1, ref(&d.fence)); err != nil {
		return err
	}
	if err := d.try("vkQueueSubmit", d.queue, 1, ref(&submitInfo{header: ofSubmit, count: uint32(len(buffers)), buffers: &buffers[0]}), d.fence); err != nil {
		return err
	}
	d.busy = true
	return d.Wait(ctx)
}

// Wait returns nil once the device is idle. If the context ends first, the work goes on.
func (d *Device) Wait(ctx context.Context) error {
	const patience = 2 * time.Millisecond
	for d.busy {
		switch err := d.try("vkWaitForFences", d.device, 1, ref(&d.fence), 1, int(patience)); {
		case err == nil:
			d.busy = false
		case !errors.Is(err, timedOut):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
	return nil
}
