// Package lowering is how the device kernel of a built-in op turns it into steps.
package lowering

import (
	"errors"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

type function func(l *Call) error

// Kernel returns a kernel that lowers the op to steps once its shapes are known. It may return
// errors.ErrUnsupported to leave these arguments to the next kernel, as reading unknown contents also does.
func Kernel(dtypes tensor.DTypes, lower func(l *Call) error) op.Kernel {
	return op.Kernel{Backend: op.Device, DTypes: dtypes, Lowering: function(lower)}
}

// Run calls a device kernel. Operands and results have a buffer for each tensor in them; a result that the
// kernel did not write has none.
func Run(k op.Kernel, memory driver.Allocator, args *op.Args, operands [][]driver.Buffer, resultTypes []ir.Type) (steps []driver.Step, results [][]driver.Buffer, err error) {
	lower, ok := k.Lowering.(function)
	if !ok {
		return nil, nil, errors.New("its device kernel has no steps: make the kernel with op.OnHost")
	}
	l := &Call{Args: args, memory: memory, operands: operands, resultTypes: resultTypes, results: make([][]driver.Buffer, len(resultTypes))}
	if err := abort.Guard(func() error { return lower(l) }); err != nil {
		return nil, nil, err
	}
	return append(l.steps, l.narrowings...), l.results, nil
}

// View is the kernel of an op whose first result is its first operand under another shape. It moves nothing.
var View = Kernel(tensor.AllDTypes, func(l *Call) error {
	l.Forward(l.Schema.Results[0].Name, l.In(l.Schema.Params[0].Name))
	return nil
})

// ByFormula is the first kernel of every op that has a Formula.
var ByFormula = Kernel(tensor.Floats, func(l *Call) error {
	dtype := l.resultTypes[0].DType
	var inputs []driver.Tensor
	for _, name := range TensorOperands(l.Args) {
		if l.DType(name) != dtype {
			return errors.ErrUnsupported
		}
		inputs = append(inputs, l.In(name))
	}
	return l.Evaluate(dtype, declare.Of(l.Schema).Formula, inputs...)
})

// TensorOperands returns the names of the op's single tensors that are there. They are the inputs of its formula.
func TensorOperands(in *op.Args) []string {
	var names []string
	for _, p := range in.Schema.Params {
		if p.Role == op.OneTensor && in.Has(p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

// ComputeType returns the dtype in which steps do arithmetic on the given one.
func ComputeType(dtype tensor.DType) tensor.DType {
	switch {
	case tensor.Halves.Has(dtype):
		return tensor.Float32
	case tensor.Floats.Has(dtype):
		return dtype
	case tensor.Complexes.Has(dtype):
		return tensor.Complex128
	}
	return tensor.Int64
}

// NumberType is like [ComputeType] for the steps that also have int32.
func NumberType(dtype tensor.DType) tensor.DType {
	if wide := ComputeType(dtype); wide != tensor.Int64 || dtype == wide {
		return wide
	}
	return tensor.Int32
}
