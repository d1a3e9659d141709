package shader

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The largest formula that map.comp holds.
const (
	maxInputs       = 8
	maxInstructions = 64
)

// walk stores views as walk.glsl reads them, joining the axes that all of them run through as one.
func (p *Program) walk(shape tensor.Shape, views ...driver.View) (rank, at int) {
	var axes [][]int // an extent, then strides
	for d, extent := range slices.Backward(shape) {
		axis, joins := []int{extent}, len(axes) > 0
		for v, view := range views {
			axis = append(axis, view.Strides[d])
			joins = joins && view.Strides[d] == axes[len(axes)-1][0]*axes[len(axes)-1][1+v]
		}
		switch {
		case extent == 1:
		case joins:
			axes[len(axes)-1][0] *= extent
		default:
			axes = append(axes, axis)
		}
	}
	at = len(p.Table)
	for _, view := range views {
		p.store(view.Offset)
	}
	p.store(slices.Concat(axes...)...)
	return len(axes), at
}

// zip dispatches a thread for each index of a shape. Its push constants start with their count and the walk over the views.
func (p *Program) zip(kernel Kernel, shape tensor.Shape, views []driver.View, push ...int) {
	var buffers []driver.Buffer
	for _, view := range views {
		buffers = append(buffers, view.Buffer)
	}
	rank, at := p.walk(shape, views...)
	p.perElement(kernel, shape.Len(), buffers, append([]int{rank, at}, push...)...)
}

func (p *Program) compare(s *driver.Compare) bool {
	unordered := s.Results == [3]bool{true, false, true}
	p.zip(keyed("compare", s.DType), s.Shape, []driver.View{s.Out, s.X, s.Y}, bitSet(append(s.Results[:], unordered)...))
	return true
}

func (p *Program) integer(s *driver.Integer) bool {
	faultAt := 0
	if s.Op.Divides() {
		faultAt = p.check(func([3]int64) error { return driver.ErrDivisionByZero })
	}
	p.zip(Kernel{Shader: "integer"}, s.Shape, []driver.View{s.Out, s.X, s.Y}, s.DType.Size(), int(s.Op), faultAt)
	return true
}

func (p *Program) formula(s *driver.Map) bool {
	if len(s.Inputs) > maxInputs || len(s.Expr) > maxInstructions {
		return false
	}
	views := append([]driver.View{s.Out}, s.Inputs...)
	kernel, numbersAt := Kernel{"map", words(len(views), len(s.Expr))}, len(p.Table)
	for _, in := range s.Expr {
		code, number := encode(in)
		kernel.Constants = append(kernel.Constants, code)
		p.store(float(number), float(in.Activation.Beta))
	}
	p.zip(kernel, s.Shape, views, numbersAt)
	return true
}

// encode returns an instruction as map.comp reads it, and the first of its two numbers.
func encode(in driver.Instruction) (code int32, number float64) {
	a, b, number := int(in.A), int(in.B), in.Value
	switch in.Opcode {
	case driver.Input:
		a = in.Index
	case driver.Activate:
		b, number = int(in.Activation.Kind), in.Activation.Alpha
	}
	return int32(int(in.Opcode) | a<<8 | b<<16 | int(in.C)<<24), number
}
