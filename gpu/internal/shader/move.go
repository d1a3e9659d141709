package shader

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// maxElement is the size of the widest element of element.glsl. Wider ones move in parts.
const maxElement = 8

// inParts returns the size of the parts in which an element moves, and their number.
func inParts(dtype tensor.DType) (size, parts int) {
	size = min(dtype.Size(), maxElement)
	return size, dtype.Size() / size
}

// walkCopy stores the views of a copy as those of its elements' parts, and returns how many it moves.
func (p *Program) walkCopy(s *driver.Copy) (count, rank, at int) {
	_, parts := inParts(s.DType)
	ofParts := func(view driver.View) driver.View {
		scaled := driver.View{Offset: view.Offset * parts}
		for _, stride := range view.Strides[:len(s.Shape)] {
			scaled.Strides = append(scaled.Strides, stride*parts)
		}
		scaled.Strides = append(scaled.Strides, 1)
		return scaled
	}
	shape := append(slices.Clone(s.Shape), parts)
	rank, at = p.walk(shape, ofParts(s.To), ofParts(s.From))
	return shape.Len(), rank, at
}

func (p *Program) copy(s *driver.Copy) bool {
	size, _ := inParts(s.DType)
	count, rank, at := p.walkCopy(s)
	p.perElement(Kernel{"copy", words(size)}, count, []driver.Buffer{s.To.Buffer, s.From.Buffer}, rank, at)
	return true
}

func (p *Program) where(s *driver.Where) bool {
	p.zip(Kernel{"where", words(s.DType.Size())}, s.Shape, []driver.View{s.Out, s.Condition, s.X, s.Y})
	return true
}

// numberKind is how cast.comp reads the bits of an element.
type numberKind int

const (
	boolKind numberKind = iota
	unsignedKind
	signedKind
	floatKind
	bfloatKind
)

var numberKinds = map[tensor.DType]numberKind{
	tensor.Bool: boolKind, tensor.Uint8: unsignedKind,
	tensor.Int8: signedKind, tensor.Int16: signedKind, tensor.Int32: signedKind, tensor.Int64: signedKind,
	tensor.Float16: floatKind, tensor.Float32: floatKind, tensor.BFloat16: bfloatKind,
}

func (p *Program) cast(s *driver.Cast) bool {
	from, readable := numberKinds[s.From]
	to, writable := numberKinds[s.To]
	p.perElement(Kernel{Shader: "cast"}, s.Len, []driver.Buffer{s.Out, s.X}, int(from), s.From.Size(), int(to), s.To.Size())
	return readable && writable
}

func (p *Program) gather(s *driver.Gather) bool {
	size, parts := inParts(s.DType)
	count := s.Outer * s.Count * s.Inner * parts
	x, stored := p.asStored(s.X)
	faultAt := p.check(func(index [3]int64) error {
		_, err := s.Position(index[0])
		return err
	})
	p.perElement(Kernel{"gather", words(size, stored)}, count, []driver.Buffer{s.Out, x, s.Indices},
		s.Extent, s.Inner*parts, s.Count, flag(s.Wraps), flag(s.Padded), int(s.Padding), int(s.Padding>>32), faultAt)
	return count > 0 || s.Count == 0 // without threads, nothing would check the indices
}

func (p *Program) take(s *driver.Take) bool {
	size, parts := inParts(s.DType)
	count := s.Shape.Len() * s.Inner * parts
	rank, viewsAt := p.walk(s.Shape, s.X)
	axesAt := len(p.Table)
	for _, axis := range s.Axes {
		p.store(axis.Extent, axis.Stride)
	}
	faultAt := p.check(func(indexAndAxis [3]int64) error {
		_, err := s.Position(int(indexAndAxis[1]), indexAndAxis[0])
		return err
	})
	p.perElement(Kernel{"take", words(size)}, count, []driver.Buffer{s.Out, s.X.Buffer, s.Indices},
		s.Inner*parts, parts, rank, viewsAt, len(s.Axes), axesAt, flag(s.Wraps), faultAt)
	return count > 0 || s.Shape.Len() == 0 // as for a gather
}

// maxRepeats is the most times that one thread writes its element of a patch.
const maxRepeats = 1024

func (p *Program) update(s *driver.Update) bool {
	dtype, out := s.Patch.DType, s.Patch.To.Buffer
	if whole := (tensor.Shape{s.Len}); s.X != out {
		p.copy(&driver.Copy{DType: dtype, Shape: whole, From: driver.Dense(s.X, whole), To: driver.Dense(out, whole)})
	}
	size, parts := inParts(dtype)
	elements, rank, viewsAt := p.walkCopy(&s.Patch)
	threads := elements
	if s.Count == 1 && !s.Single && !s.Appends {
		threads *= ceilDiv(s.Extent, maxRepeats)
	}
	faultAt := p.check(func(bounds [3]int64) error {
		_, _, err := s.Range(bounds[0], bounds[1])
		return err
	})
	// Even an empty patch needs a thread, to check its bounds.
	p.perElement(Kernel{"update", words(size)}, max(threads, 1), []driver.Buffer{out, s.Patch.From.Buffer, s.Start, s.End},
		elements, rank, viewsAt, s.Count, s.Extent, s.Stride*parts, flag(s.Single), flag(s.Appends), faultAt)
	return true
}
