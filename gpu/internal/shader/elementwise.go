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

func (p *Program) formula(s *driver.Map) bool {
	unknown := slices.ContainsFunc(s.Expr, func(in driver.Instruction) bool { return in.Opcode > driver.Select })
	if unknown || len(s.Inputs) > maxInputs || len(s.Expr) > maxInstructions {
		return false
	}
	views := append([]driver.View{s.Out}, s.Inputs...)
	var buffers []driver.Buffer
	for _, view := range views {
		buffers = append(buffers, view.Buffer)
	}
	rank, viewsAt := p.walk(s.Shape, views...)
	kernel, numbersAt := Kernel{"map", words(len(views), len(s.Expr))}, len(p.Table)
	for _, in := range s.Expr {
		code, number := encode(in)
		kernel.Constants = append(kernel.Constants, code)
		p.store(float(number), float(in.Activation.Beta))
	}
	p.perElement(kernel, s.Shape.Len(), buffers, rank, viewsAt, numbersAt)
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
