package shader

import (
	"encoding/binary"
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

func (p *Program) copy(s *driver.Copy) bool {
	size, parts := inParts(s.DType)
	ofParts := func(view driver.View) driver.View {
		scaled := driver.View{Offset: view.Offset * parts}
		for _, stride := range view.Strides[:len(s.Shape)] {
			scaled.Strides = append(scaled.Strides, stride*parts)
		}
		scaled.Strides = append(scaled.Strides, 1)
		return scaled
	}
	shape := append(slices.Clone(s.Shape), parts)
	rank, at := p.walk(shape, ofParts(s.To), ofParts(s.From))
	p.perElement(Kernel{"copy", words(size)}, shape.Len(), []driver.Buffer{s.To.Buffer, s.From.Buffer}, rank, at)
	return true
}

func (p *Program) compare(s *driver.Compare) bool {
	rank, at := p.walk(s.Shape, s.Out, s.X, s.Y)
	p.perElement(Kernel{Shader: "compare"}, s.Shape.Len(), []driver.Buffer{s.Out.Buffer, s.X.Buffer, s.Y.Buffer}, rank, at, bitSet(s.Results[:]...))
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

// faultWords is the size of each gather's part of Faults.
const faultWords = 3

type numberedGather struct {
	*driver.Gather
	step int
}

func (p *Program) gather(s *driver.Gather) bool {
	size, parts := inParts(s.DType)
	count, faultAt := s.Outer*s.Count*s.Inner*parts, faultWords*len(p.gathers)
	p.gathers = append(p.gathers, numberedGather{s, len(p.Ends)})
	p.reserve(Faults, faultAt+faultWords)
	p.perElement(Kernel{"gather", words(size)}, count, []driver.Buffer{s.Out, s.X, s.Indices, Faults},
		s.Extent, s.Inner*parts, s.Count, flag(s.Wraps), flag(s.Padded), int(s.Padding), int(s.Padding>>32), faultAt)
	return count > 0 || s.Count == 0 // without threads, nothing would check the indices
}

// Fault returns the error of the first step that has left one in the contents of Faults.
func (p *Program) Fault(faults []byte) error {
	for i, gather := range p.gathers {
		if fault := faults[i*faultWords*word:]; binary.LittleEndian.Uint32(fault) != 0 {
			_, err := gather.Position(int64(binary.LittleEndian.Uint64(fault[word:])))
			return &driver.StepError{Step: gather.step, Err: err}
		}
	}
	return nil
}
