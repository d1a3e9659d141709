package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A part of a [driver.Sample] takes so many points in so many channels, whose pixels then stay in the cache.
const (
	samplePoints   = 2048
	sampleChannels = 8
)

func sampleTask[T kernel.Float](d *Backend, step *driver.Sample) (driver.Task, error) {
	points, pixels, mover := max(1, min(step.Points, samplePoints)), step.Input.Len(), kernel.MoverOf[T](d.set)
	tiles, blocks := ceilDiv(step.Points, points), ceilDiv(step.Channels, sampleChannels)
	work := stage{step.Batch * blocks * tiles, func(frame *driver.Frame, scratch []byte, part int) {
		image, channel, first := part/tiles/blocks, part/tiles%blocks*sampleChannels, part%tiles*points
		count, plane, coordinates := min(points, step.Points-first), image*step.Channels+channel, elements[T](scratch)
		mover.Transpose(coordinates, buffer[T](frame, step.At)[(image*step.Points+first)*step.Axes:], count, step.Axes, count, step.Axes)
		s := kernel.Sampling[T]{
			X: buffer[T](frame, step.X)[plane*pixels:], Out: buffer[T](frame, step.Out)[plane*step.Points+first:],
			Channels: min(sampleChannels, step.Channels-channel), Stride: step.Points, Size: step.Input,
		}
		for axis := range step.Axes {
			s.At[2-axis] = coordinates[axis*count:][:count]
		}
		kernel.Sample(d.set, s)
	}}
	return d.newTask(0, points*step.Axes*sizeOf[T](), work), nil
}
