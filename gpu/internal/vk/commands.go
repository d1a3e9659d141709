package vk

import (
	"cmp"
	"time"
)

// MaxGroups is the most workgroups along one axis that every device allows.
const MaxGroups = 65535

// Commands is a command buffer, which may run many times once it is recorded.
type Commands struct {
	*Group
	pool, buffer, descriptors, queries handle
	// lasting counts the objects that outlive a recording.
	lasting           int
	maxStamps, stamps int
	// err is the first failure while recording.
	err error
}

// NewCommands returns a command buffer with room for that many dispatches and stamps.
func (d *Device) NewCommands(dispatches, stamps int) (*Commands, error) {
	c := &Commands{Group: d.newGroup(), maxStamps: stamps}
	if err := c.allocate(dispatches); err != nil {
		c.Destroy()
		return nil, err
	}
	c.lasting = len(c.objects)
	return c, nil
}

func (c *Commands) allocate(dispatches int) error {
	d := c.device
	if err := c.create("vkCreateCommandPool", "vkDestroyCommandPool", &c.pool, ref(&commandPoolCreateInfo{header: ofCommandPool, family: d.family})); err != nil {
		return err
	}
	info := &commandBufferAllocateInfo{header: ofCommandBuffer, pool: c.pool, count: 1}
	if err := d.try("vkAllocateCommandBuffers", d.device, ref(info), ref(&c.buffer)); err != nil || dispatches == 0 {
		return err
	}
	sizes := []descriptorPoolSize{{storageBufferDescriptor, uint32(dispatches * d.bindings)}, {texelBufferDescriptor, uint32(dispatches)}}
	return c.create("vkCreateDescriptorPool", "vkDestroyDescriptorPool", &c.descriptors, ref(&descriptorPoolCreateInfo{
		header: ofDescriptorPool, maxSets: uint32(dispatches), sizeCount: uint32(len(sizes)), sizes: &sizes[0],
	}))
}

// Record replaces the commands with those that record gives. They wait for all earlier commands, and the host sees their results.
func (c *Commands) Record(record func()) error {
	d := c.device
	if err := d.try("vkResetCommandPool", d.device, c.pool, 0); err != nil {
		return err
	}
	if c.descriptors != 0 {
		d.do("vkResetDescriptorPool", d.device, c.descriptors, 0)
	}
	if err := d.try("vkBeginCommandBuffer", c.buffer, ref(&flagsInfo{header: ofBegin})); err != nil {
		return err
	}
	c.destroyFrom(c.lasting)
	c.queries, c.stamps, c.err = 0, 0, nil
	c.Barrier()
	record()
	c.barrier(hostStage, hostReads)
	return cmp.Or(c.err, d.try("vkEndCommandBuffer", c.buffer))
}

// Barrier makes later commands wait for the earlier ones, and see what they wrote.
func (c *Commands) Barrier() {
	c.barrier(computeAndTransferStages, shaderAndTransferReads|shaderAndTransferWrites)
}

func (c *Commands) barrier(stages int, accesses uint32) {
	barrier := &memoryBarrier{ofMemoryBarrier, shaderAndTransferWrites, accesses}
	c.device.do("vkCmdPipelineBarrier", c.buffer, computeAndTransferStages, stages, 0, 1, ref(barrier), 0, 0, 0, 0)
}

// Copy copies a range to another of the same size.
func (c *Commands) Copy(to, from Range) {
	if from.Size > 0 {
		region := &bufferCopy{uint64(from.Offset), uint64(to.Offset), uint64(from.Size)}
		c.device.do("vkCmdCopyBuffer", c.buffer, from.Buffer.handle, to.Buffer.handle, 1, ref(region))
	}
}

// Fill sets each 32-bit word of a range.
func (c *Commands) Fill(r Range, word int) {
	c.device.do("vkCmdFillBuffer", c.buffer, r.Buffer.handle, r.Offset, r.Size, word)
}

// Bindings is what a shader is given.
type Bindings struct {
	// Storage has a range for each of the device's storage buffers.
	Storage []Range
	// Texels, unless it is empty, is the texel buffer after those. It holds as many quads of floats as the device allows.
	Texels Range
	Push   [PushWords]int32
}

// Dispatch runs that many workgroups, which are at most [MaxGroups].
func (c *Commands) Dispatch(pipeline Pipeline, bindings Bindings, groups int) {
	d := c.device
	var set handle
	if c.err == nil {
		set, c.err = c.describe(bindings)
	}
	if c.err != nil {
		return
	}
	d.do("vkCmdBindPipeline", c.buffer, computeBindPoint, handle(pipeline))
	d.do("vkCmdBindDescriptorSets", c.buffer, computeBindPoint, d.layout, 0, 1, ref(&set), 0, 0)
	d.do("vkCmdPushConstants", c.buffer, d.layout, computeShader, 0, 4*PushWords, ref(&bindings.Push))
	d.do("vkCmdDispatch", c.buffer, groups, 1, 1)
}

// describe returns a descriptor set.
func (c *Commands) describe(bindings Bindings) (set handle, err error) {
	d := c.device
	if err := d.try("vkAllocateDescriptorSets", d.device, ref(&descriptorSetAllocateInfo{ofDescriptorSet, c.descriptors, 1, &d.setLayout}), ref(&set)); err != nil {
		return 0, err
	}
	buffers := make([]descriptorBufferInfo, len(bindings.Storage))
	for i, r := range bindings.Storage {
		buffers[i] = descriptorBufferInfo{r.Buffer.handle, uint64(r.Offset), uint64(r.Size)}
	}
	writes := []writeDescriptorSet{{header: ofDescriptorWrite, set: set, count: uint32(len(buffers)), kind: storageBufferDescriptor, buffers: &buffers[0]}}
	if r := bindings.Texels; r.Size > 0 {
		const texelSize = 16
		var view handle
		info := &bufferViewCreateInfo{
			header: ofBufferView, buffer: r.Buffer.handle, format: quadOfFloats, offset: uint64(r.Offset), size: uint64(min(r.Size, texelSize*d.maxTexels)),
		}
		if err := c.create("vkCreateBufferView", "vkDestroyBufferView", &view, ref(info)); err != nil {
			return 0, err
		}
		writes = append(writes, writeDescriptorSet{header: ofDescriptorWrite, set: set, binding: uint32(d.bindings), count: 1, kind: texelBufferDescriptor, views: &view})
	}
	d.do("vkUpdateDescriptorSets", d.device, len(writes), ref(&writes[0]), 0, 0)
	return set, nil
}

// Stamp notes the time at which the earlier commands are done, if the device has a clock.
func (c *Commands) Stamp() {
	d := c.device
	if c.queries == 0 && c.err == nil && d.timestampBits > 0 {
		info := &queryPoolCreateInfo{header: ofQueryPool, kind: timestampQuery, count: uint32(c.maxStamps)}
		c.err = c.create("vkCreateQueryPool", "vkDestroyQueryPool", &c.queries, ref(info))
	}
	if c.queries != 0 {
		d.do("vkCmdResetQueryPool", c.buffer, c.queries, c.stamps, 1)
		d.do("vkCmdWriteTimestamp", c.buffer, bottomStage, c.queries, c.stamps)
	}
	c.stamps++
}

// Intervals returns the times between the stamps of the last run. They are zero if the device has no clock.
func (c *Commands) Intervals() ([]time.Duration, error) {
	d, ticks := c.device, make([]uint64, c.stamps)
	if c.queries != 0 {
		if err := d.try("vkGetQueryPoolResults", d.device, c.queries, 0, c.stamps, 8*c.stamps, ref(&ticks[0]), 8, wideResultsWhenAvailable); err != nil {
			return nil, err
		}
	}
	intervals := make([]time.Duration, c.stamps-1)
	for i := range intervals {
		intervals[i] = time.Duration(float64((ticks[i+1]-ticks[i])&(1<<d.timestampBits-1)) * d.tick)
	}
	return intervals, nil
}
