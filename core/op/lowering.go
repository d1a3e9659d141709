package op

import (
	"errors"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Lowering is what a device kernel works on. Every shape is known. The kernel emits steps that write each
// result that is wanted; the memory of results and temporaries starts out with anything in it.
type Lowering struct {
	*Args
	memory      driver.Allocator
	operands    [][]driver.Buffer
	resultTypes []ir.Type
	results     [][]driver.Buffer
	steps       []driver.Step
	narrowings  []driver.Step
}

// Lower calls a device kernel. Operands and results have a buffer for each tensor in them; a result that the
// kernel did not write has none.
func (k Kernel) Lower(memory driver.Allocator, args *Args, operands [][]driver.Buffer, resultTypes []ir.Type) (steps []driver.Step, results [][]driver.Buffer, err error) {
	l := &Lowering{Args: args, memory: memory, operands: operands, resultTypes: resultTypes, results: make([][]driver.Buffer, len(resultTypes))}
	if err := Guard(func() error { return k.lower(l) }); err != nil {
		return nil, nil, err
	}
	return append(l.steps, l.narrowings...), l.results, nil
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

// In returns an operand, whose Buffer is None if it is absent.
func (l *Lowering) In(operand string) driver.Tensor {
	if t := l.Type(operand); t.Kind == ir.Tensor {
		return l.Ins(operand)[0]
	}
	return driver.Tensor{}
}

// Ins returns the tensors of a Tensor[] operand.
func (l *Lowering) Ins(operand string) []driver.Tensor {
	if t := l.Type(operand); t.Kind != ir.Absent {
		return tensorsOf(t, l.operands[l.param(operand).Operand])
	}
	return nil
}

// InAs is like [Lowering.In], and converts the operand if it has another dtype.
func (l *Lowering) InAs(operand string, dtype tensor.DType) driver.Tensor {
	return l.Cast(l.In(operand), dtype)
}

// Cast returns x, converted if it is there and has another dtype.
func (l *Lowering) Cast(x driver.Tensor, dtype tensor.DType) driver.Tensor {
	if x.Buffer == driver.None || x.DType == dtype {
		return x
	}
	converted := l.Temp(dtype, x.Shape)
	l.Emit(castStep(converted, x))
	return converted
}

// Wanted reports whether anything reads a result. The kernel need not write the others.
func (l *Lowering) Wanted(result string) bool {
	i := l.resultIndex(result)
	v := l.Op.Result(i)
	detached := !l.Op.Used()
	return l.resultTypes[i].Kind != ir.Absent && (detached || v != nil && v.NumUses() > 0)
}

// ResultType returns the type that infer-meta gave a result.
func (l *Lowering) ResultType(result string) ir.Type { return l.resultTypes[l.resultIndex(result)] }

// Out returns the memory of a result.
func (l *Lowering) Out(result string) driver.Tensor { return l.Outs(result)[0] }

// Outs returns the memory of a Tensor[] result.
func (l *Lowering) Outs(result string) []driver.Tensor {
	i := l.resultIndex(result)
	if l.results[i] == nil {
		for _, t := range leaves(l.resultTypes[i]) {
			l.results[i] = append(l.results[i], l.Temp(t.DType, t.Shape).Buffer)
		}
	}
	return tensorsOf(l.resultTypes[i], l.results[i])
}

// OutAs is like [Lowering.Out]. If the result has another dtype it returns a temporary, which is converted after the last step.
func (l *Lowering) OutAs(result string, dtype tensor.DType) driver.Tensor {
	out := l.Out(result)
	if out.DType == dtype {
		return out
	}
	wide := l.Temp(dtype, out.Shape)
	l.narrowings = append(l.narrowings, castStep(out, wide))
	return wide
}

// Forward makes x a result, under the result's shape. Nothing is moved unless the dtypes differ.
func (l *Lowering) Forward(result string, x driver.Tensor) {
	i := l.resultIndex(result)
	t := l.resultTypes[i]
	if t.Shape.Len() != x.Shape.Len() {
		fail("%s is %v, and cannot be made of the shape %v", result, t, x.Shape)
	}
	l.results[i] = []driver.Buffer{l.Cast(x, t.DType).Buffer}
}

// Temp returns memory for the kernel's own use.
func (l *Lowering) Temp(dtype tensor.DType, shape tensor.Shape) driver.Tensor {
	size, err := shape.Bytes(dtype)
	if err != nil {
		fail("%w", err)
	}
	return driver.Tensor{Buffer: l.memory.Temp(size), DType: dtype, Shape: shape}
}

// Constant returns memory that holds t.
func (l *Lowering) Constant(t *tensor.Tensor) driver.Tensor {
	return driver.Tensor{Buffer: l.memory.Constant(t), DType: t.DType(), Shape: t.Shape()}
}

// Emit adds a step.
func (l *Lowering) Emit(step driver.Step) { l.steps = append(l.steps, step) }

// Transpose writes x with its dimensions permuted: dimension i of out is dimension perm[i] of x.
func (l *Lowering) Transpose(out, x driver.Tensor, perm []int) {
	shape, from := x.Permuted(perm)
	l.Emit(&driver.Copy{DType: x.DType, Shape: shape, From: from, To: driver.Dense(out.Buffer, shape)})
}

// Transposed is like [Lowering.Transpose] into a temporary. If no element would move, it returns x under the new shape.
func (l *Lowering) Transposed(x driver.Tensor, perm []int) driver.Tensor {
	shape, view := x.Permuted(perm)
	if view.IsDense(shape) {
		return x.Reshaped(shape...)
	}
	out := l.Temp(x.DType, shape)
	l.Transpose(out, x, perm)
	return out
}

// Map writes a formula of inputs, which are broadcast to out.
func (l *Lowering) Map(out driver.Tensor, formula driver.Expr, inputs ...driver.Tensor) {
	views := make([]driver.View, len(inputs))
	for i, input := range inputs {
		views[i] = input.Broadcast(len(out.Shape))
	}
	l.Emit(&driver.Map{DType: out.DType, Shape: out.Shape, Expr: formula, Inputs: views, Out: out.Dense()})
}

// formulaKernel is the kernel of every op that has a Formula.
var formulaKernel = OnDevice(tensor.Floats, func(l *Lowering) error {
	dtype := l.resultTypes[0].DType
	var formula driver.Expr
	var inputs []driver.Tensor
	var terms []driver.Term
	for _, p := range l.Schema.Params {
		if p.Role != OneTensor || !l.Has(p.Name) {
			continue
		}
		if l.DType(p.Name) != dtype {
			return errors.ErrUnsupported
		}
		terms = append(terms, formula.Input(len(inputs)))
		inputs = append(inputs, l.InAs(p.Name, ComputeType(dtype)))
	}
	if !l.Schema.Formula(l.Args, &formula, terms) {
		return errors.ErrUnsupported
	}
	l.Map(l.OutAs(l.Schema.Results[0].Name, ComputeType(dtype)), formula, inputs...)
	return nil
})

func castStep(out, x driver.Tensor) driver.Step {
	return &driver.Cast{From: x.DType, To: out.DType, Len: x.Shape.Len(), X: x.Buffer, Out: out.Buffer}
}

// leaves returns the types of the tensors in a value.
func leaves(t ir.Type) []ir.Type {
	if t.Kind == ir.Tensor {
		return []ir.Type{t}
	}
	return t.Items
}

func tensorsOf(t ir.Type, buffers []driver.Buffer) []driver.Tensor {
	tensors := make([]driver.Tensor, len(buffers))
	for i, leaf := range leaves(t) {
		tensors[i] = driver.Tensor{Buffer: buffers[i], DType: leaf.DType, Shape: leaf.Shape}
	}
	return tensors
}
