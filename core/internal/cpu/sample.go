package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A part of a [driver.Sample] finds the pixels around so many points once, and reads them in so many channels.
const (
	samplePoints   = 2048
	sampleChannels = 32
)

// A quad is a square of four pixels that all lie inside the image. Its weights go along the top, then the bottom.
type quad[T kernel.Float] struct {
	point, pixel int
	weights      [4]T
}

// A tap is one pixel's share in a point, along the edges or where there is no interpolation.
type tap[T kernel.Float] struct {
	point, pixel int
	weight       T
}

// A stencil is what some points read in any one channel.
type stencil[T kernel.Float] struct {
	*driver.Sample
	quads []quad[T]
	taps  []tap[T]
}

func sampleTask[T kernel.Float](d *Backend, step *driver.Sample) (driver.Task, error) {
	points, pixels := max(1, min(step.Points, samplePoints)), step.Input.Len()
	tiles, blocks := ceilDiv(step.Points, points), ceilDiv(step.Channels, sampleChannels)
	// Each layer of a point is a quad, or else has at most two pixels inside.
	layers := points * (step.Axes - 1)
	quadBytes := layers * sizeOf[quad[T]]()
	work := stage{step.Batch * blocks * tiles, func(frame *driver.Frame, scratch []byte, part int) {
		x, out := buffer[T](frame, step.X), buffer[T](frame, step.Out)
		image, block, first := part/tiles/blocks, part/tiles%blocks, part%tiles*points
		count := min(points, step.Points-first)
		s := stencil[T]{step, elements[quad[T]](scratch)[:0], elements[tap[T]](scratch[quadBytes:])[:0]}
		s.find(buffer[T](frame, step.At)[(image*step.Points+first)*step.Axes:], count)
		for c := block * sampleChannels; c < min(step.Channels, (block+1)*sampleChannels); c++ {
			channel := image*step.Channels + c
			s.apply(out[channel*step.Points+first:][:count], x[channel*pixels:][:pixels])
		}
	}}
	return d.newTask(0, quadBytes+2*layers*sizeOf[tap[T]](), work), nil
}

func (s *stencil[T]) find(at []T, count int) {
	depth, area := s.Input[0], s.Input[1]*s.Input[2]
	for point := range count {
		p := at[point*s.Axes:][:s.Axes]
		if len(p) == 2 {
			s.addLayer(point, p[0], p[1], 0, 1)
			continue
		}
		z, far, ok := between(p[2], depth)
		if ok && z >= 0 {
			s.addLayer(point, p[0], p[1], z*area, 1-far)
		}
		if ok && z+1 < depth && !s.Whole {
			s.addLayer(point, p[0], p[1], (z+1)*area, far)
		}
	}
}

// between returns the pixel before a coordinate, the weight of the next, and whether either lies inside the image.
func between[T kernel.Float](at T, size int) (before int, next T, ok bool) {
	if before = int(at); at < 0 {
		before = -1
	}
	return before, at - T(before), at > -1 && at < T(size) && before < size
}

// addLayer adds the pixels around a point in the layer that starts at the given pixel.
func (s *stencil[T]) addLayer(point int, x, y T, start int, weight T) {
	height, width := s.Input[1], s.Input[2]
	column, right, okX := between(x, width)
	row, down, okY := between(y, height)
	if !okX || !okY {
		return
	}
	pixel := start + row*width + column
	if s.Whole {
		s.taps = append(s.taps, tap[T]{point, pixel, 1})
		return
	}
	top, bottom := weight*(1-down), weight*down
	if column >= 0 && column+1 < width && row >= 0 && row+1 < height {
		s.quads = s.quads[:len(s.quads)+1]
		q := &s.quads[len(s.quads)-1]
		q.point, q.pixel = point, pixel
		q.weights[0], q.weights[1], q.weights[2], q.weights[3] = top*(1-right), top*right, bottom*(1-right), bottom*right
		return
	}
	for corner, share := range [...]T{top * (1 - right), top * right, bottom * (1 - right), bottom * right} {
		if c, r := column+corner&1, row+corner>>1; c >= 0 && c < width && r >= 0 && r < height {
			s.taps = append(s.taps, tap[T]{point, start + r*width + c, share})
		}
	}
}

func (s *stencil[T]) apply(out, channel []T) {
	clear(out)
	quads, width := s.quads, s.Input[2]
	for i := range quads {
		q := &quads[i]
		top, bottom := channel[q.pixel:q.pixel+2:q.pixel+2], channel[q.pixel+width:q.pixel+width+2:q.pixel+width+2]
		out[q.point] += top[0]*q.weights[0] + top[1]*q.weights[1] + (bottom[0]*q.weights[2] + bottom[1]*q.weights[3])
	}
	for _, t := range s.taps {
		out[t.point] += channel[t.pixel] * t.weight
	}
}
