package kernel

import "github.com/pir/pir/internal/driver"

// Sampling is some points in some channels of an image.
type Sampling[T Float] struct {
	// X holds the Channels, each of Size pixels. A row of Out, for each of them, starts Stride after the last.
	X, Out           []T
	Channels, Stride int
	Size             driver.Extent
	// At has a list of coordinates for depth, which is nil for a flat image, for height and for width.
	At [3][]T
}

// Sample interpolates linearly. A pixel counts as 0 if it lies outside the image, or has no weight.
func Sample[T Float](set Set, s Sampling[T]) {
	// A float32 counts pixels exactly up to here.
	const mostPixels = 1 << 24
	pixels := s.Size.Len()
	x, single := any(&s).(*Sampling[float32])
	if !single || !set.gathers() || s.At[0] != nil || pixels == 0 || pixels > mostPixels {
		s.portable()
		return
	}
	points := len(x.At[2])
	args := &bilinearArgs{
		dst: x.Out[:(x.Channels-1)*x.Stride+points], x: x.X[:x.Channels*pixels], rows: x.At[1][:points], columns: x.At[2],
		channels: x.Channels, pixels: pixels, stride: x.Stride, height: float32(x.Size[1]), width: float32(x.Size[2]),
	}
	args.run(set)
}

type bilinearArgs struct {
	variant                  int
	dst, x, rows, columns    []float32
	channels, pixels, stride int
	height, width            float32
}

func (args *bilinearArgs) portable() {
	size, at := driver.Extent{1, int(args.height), int(args.width)}, [3][]float32{nil, args.rows, args.columns}
	(&Sampling[float32]{args.x, args.dst, args.channels, args.stride, size, at}).portable()
}

// A corner is a pixel's share in a point between pixels.
type corner[T Float] struct {
	pixel  int
	weight T
}

func (s *Sampling[T]) portable() {
	var corners [8]corner[T]
	pixels := s.Size.Len()
	for point := range s.At[2] {
		around := s.surround(&corners, point)
		for c := range s.Channels {
			var sum T
			for _, corner := range around {
				sum += s.X[c*pixels+corner.pixel] * corner.weight
			}
			s.Out[c*s.Stride+point] = sum
		}
	}
}

// surround lists the pixels that have a share in a point. Each axis splits those that it has so far in two.
func (s *Sampling[T]) surround(corners *[8]corner[T], point int) []corner[T] {
	count := 1
	corners[0] = corner[T]{weight: 1}
	for axis, coordinates := range &s.At {
		if coordinates == nil {
			continue
		}
		at, size := coordinates[point], s.Size[axis]
		if !(at > -1 && float64(at) < float64(size)) || size == 0 {
			return nil
		}
		pixel := int(at)
		fraction := at - T(pixel)
		weight, split := 1-max(fraction, -fraction), fraction > 0 && pixel+1 < size
		for i := range count {
			c := &corners[i]
			c.pixel = c.pixel*size + pixel
			if split {
				corners[count+i] = corner[T]{c.pixel + 1, c.weight * fraction}
			}
			c.weight *= weight
		}
		if split {
			count *= 2
		}
	}
	return corners[:count]
}
