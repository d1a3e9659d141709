package autodiff

import (
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// CutOff finds the values that the outputs depend on only through a stop_gradient, and gives for each an op whose flag
// is in the way. The stops must be settled.
func CutOff(registry *op.Registry, outputs []*ir.Value) map[*ir.Value]*ir.Op {
	// The first walk goes as far as the stops, and gives nil to what it reaches. Each later one starts behind a stop.
	stopOf := map[*ir.Value]*ir.Op{}
	var stopped []*ir.Value
	walk := func(pending []*ir.Value, stop *ir.Op) {
		for len(pending) > 0 {
			v := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if _, seen := stopOf[v]; seen || v == nil || !Continuous(v.Type) {
				continue
			}
			if stopOf[v] = stop; stop == nil && isStopped(v) {
				stopped = append(stopped, v)
			} else {
				pending = append(pending, origins(registry, v)...)
			}
		}
	}
	walk(outputs, nil)
	for _, v := range stopped {
		walk(origins(registry, v), v.Op())
	}
	return stopOf
}

// origins returns the values to which the gradient of v goes next.
func origins(registry *op.Registry, v *ir.Value) []*ir.Value {
	o, i := v.Op(), v.Index()
	switch {
	case o == nil: // only the body of a loop has arguments
		return []*ir.Value{v.Block().Parent().Operand(1 + i), v.Block().Yielded()[1+i]}
	case o.Name == control.WhileOp:
		return []*ir.Value{o.Regions()[0].Block().Args()[i]}
	case o.Name == control.IfOp:
		return []*ir.Value{o.Regions()[0].Block().Yielded()[i], o.Regions()[1].Block().Yielded()[i]}
	}
	return activity{registry: registry}.inputs(o)
}
