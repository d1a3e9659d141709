package vk

import "time"

// maxGroups is the most workgroups along one axis that every device allows.
const maxGroups = 65535

// Commands is a command buffer, which is recorded once and may run many times.
type Commands struct {
	*Group
	buffer, descriptors, queries handle
	stamps                       int
	// err is the first failure while recording.
	err error
}

// Record returns the commands that record gives, among which are at most that many dispatches and stamps.
func (d *Device) Record(dispatches, stamps int, record func(*Commands)) (*Commands, error) {
	c := &Commands{Group: d.newGroup()}
	if c.err = c.begin(max(dispatches, 1), stamps); c.err == nil {
		c.Barrier() // against what ran before
		record(c)
		c.barrier(hostStage, hostReads)
	}
	if c.err == nil {
		c.err = d.try("vkEndCommandBuffer", c.buffer)
	}
	if c.err != nil {
		c.Destroy()
		return nil, c.err
	}
	return c, nil
}

func (c *Commands) begin(dispatches, stamps int) error {
	d := c.device
	sets := &descriptorPoolCreateInfo{
		header: ofDescriptorPool, maxSets: uint32(dispatches), sizeCount: 1, sizes: &descriptorPoolSize{storageBufferDescriptor, uint32(dispatches * d.bindings)},
	}
	if err := c.create("vkCreateDescriptorPool", "vkDestroyDescriptorPool", &c.descriptors, ref(sets)); err != nil {
		return err
	}
	info := &commandBufferAllocateInfo{header: ofCommandBuffer, count: 1}
	if err := c.create("vkCreateCommandPool", "vkDestroyCommandPool", &info.pool, ref(&commandPoolCreateInfo{header: ofCommandPool, family: d.family})); err != nil {
		return err
	}
	if err := d.try("vkAllocateCommandBuffers", d.device, ref(info), ref(&c.buffer)); err != nil {
		return err
	}
	if err := d.try("vkBeginCommandBuffer", c.buffer, ref(&flagsInfo{header: ofBegin})); err != nil || stamps == 0 || d.timestampBits == 0 {
		return err
	}
	queries := &queryPoolCreateInfo{header: ofQueryPool, kind: timestampQuery, count: uint32(stamps)}
	if err := c.create("vkCreateQueryPool", "vkDestroyQueryPool", &c.queries, ref(queries)); err != nil {
		return err
	}
	d.do("vkCmdResetQueryPool", c.buffer, c.queries, 0, stamps)
	return nil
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

// Dispatch runs at least that many workgroups, in rows. Bindings has a range for each of the device's.
func (c *Commands) Dispatch(pipeline Pipeline, bindings []Range, push [PushWords]int32, groups int) {
	d := c.device
	var set handle
	if c.err == nil {
		c.err = d.try("vkAllocateDescriptorSets", d.device, ref(&descriptorSetAllocateInfo{ofDescriptorSet, c.descriptors, 1, &d.setLayout}), ref(&set))
	}
	if c.err != nil {
		return
	}
	buffers := make([]descriptorBufferInfo, len(bindings))
	for i, r := range bindings {
		buffers[i] = descriptorBufferInfo{r.Buffer.handle, uint64(r.Offset), uint64(r.Size)}
	}
	write := &writeDescriptorSet{header: ofDescriptorWrite, set: set, count: uint32(len(buffers)), kind: storageBufferDescriptor, buffers: &buffers[0]}
	d.do("vkUpdateDescriptorSets", d.device, 1, ref(write), 0, 0)
	d.do("vkCmdBindPipeline", c.buffer, computeBindPoint, handle(pipeline))
	d.do("vkCmdBindDescriptorSets", c.buffer, computeBindPoint, d.layout, 0, 1, ref(&set), 0, 0)
	d.do("vkCmdPushConstants", c.buffer, d.layout, computeShader, 0, 4*PushWords, ref(&push))
	rows := (groups + maxGroups - 1) / maxGroups
	d.do("vkCmdDispatch", c.buffer, (groups+rows-1)/rows, rows, 1)
}

// Stamp notes the time at which the earlier commands are done, if the commands have room for stamps.
func (c *Commands) Stamp() {
	if c.queries != 0 {
		c.device.do("vkCmdWriteTimestamp", c.buffer, bottomStage, c.queries, c.stamps)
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
