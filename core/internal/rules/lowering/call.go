package lowering

import (
	"errors"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Call is what a device kernel works on. Every shape is known. The kernel emits steps that write each
// result that is wanted; the memory of results and temporaries starts out with anything in it.
type Call struct {
	*op.Args
	memory      driver.Allocator
	operands    [][]driver.Buffer
	resultTypes []ir.Type
	results     [][]driver.Buffer
	steps       []driver.Step
	narrowings  []driver.Step
}

// In returns an operand, whose Buffer is None if it is absent.
func (l *Call) In(operand string) driver.Tensor {
	if t := l.Type(operand); t.Kind == ir.Tensor {
		return l.Ins(operand)[0]
	}
	return driver.Tensor{}
}

// Ins returns the tensors of a Tensor[] operand.
func (l *Call) Ins(operand string) []driver.Tensor {
	if t := l.Type(operand); t.Kind != ir.Absent {
		return tensorsOf(t, l.operands[l.Schema.Param(operand).Operand])
	}
	return nil
}

// Variadic returns the tensors of an operand that takes any number.
func (l *Call) Variadic(operand string) (tensors []driver.Tensor) {
	for i, t := range l.Types(operand) {
		tensors = append(tensors, tensorsOf(t, l.operands[l.Schema.Param(operand).Operand+i])...)
	}
	return tensors
}

// InAs is like [Call.In], and converts the operand if it has another dtype.
func (l *Call) InAs(operand string, dtype tensor.DType) driver.Tensor {
	return l.Cast(l.In(operand), dtype)
}

// Cast returns x, converted if it is there and has another dtype.
func (l *Call) Cast(x driver.Tensor, dtype tensor.DType) driver.Tensor {
	if x.Buffer == driver.None || x.DType == dtype {
		return x
	}
	converted := l.Temp(dtype, x.Shape)
	l.Emit(castStep(converted, x))
	return converted
}

// Wanted reports whether anything reads a result. The kernel need not write the others.
func (l *Call) Wanted(result string) bool {
	i := l.resultIndex(result)
	v := l.Op.Result(i)
	detached := !l.Op.Used()
	return l.resultTypes[i].Kind != ir.Absent && (detached || v != nil && v.NumUses() > 0)
}

// ResultType returns the type that infer-meta gave a result.
func (l *Call) ResultType(result string) ir.Type { return l.resultTypes[l.resultIndex(result)] }

// ResultTypeAt is like [Call.ResultType] for one of any number of results.
func (l *Call) ResultTypeAt(position int) ir.Type { return l.resultTypes[position] }

// Out returns the memory of a result.
func (l *Call) Out(result string) driver.Tensor { return l.Outs(result)[0] }

// Outs returns the memory of a Tensor[] result.
func (l *Call) Outs(result string) []driver.Tensor {
	i := l.resultIndex(result)
	if l.results[i] == nil {
		for _, t := range l.resultTypes[i].Tensors() {
			l.results[i] = append(l.results[i], l.Temp(t.DType, t.Shape).Buffer)
		}
	}
	return tensorsOf(l.resultTypes[i], l.results[i])
}

// OutAs is like [Call.Out]. If the result has another dtype it returns a temporary, which is converted after the last step.
func (l *Call) OutAs(result string, dtype tensor.DType) driver.Tensor {
	out := l.Out(result)
	if out.DType == dtype {
		return out
	}
	wide := l.Temp(dtype, out.Shape)
	l.narrowings = append(l.narrowings, castStep(out, wide))
	return wide
}

// Forward makes x a result, under the result's shape. Nothing is moved unless the dtypes differ.
func (l *Call) Forward(result string, x driver.Tensor) {
	i := l.resultIndex(result)
	t := l.resultTypes[i]
	if t.Shape.Len() != x.Shape.Len() {
		abort.With("%s is %v, and cannot be made of the shape %v", result, t, x.Shape)
	}
	l.results[i] = []driver.Buffer{l.Cast(x, t.DType).Buffer}
}

// ForwardAt makes x one of any number of results. It has that result's type.
func (l *Call) ForwardAt(position int, x driver.Tensor) {
	l.results[position] = []driver.Buffer{x.Buffer}
}

// Temp returns memory for the kernel's own use.
func (l *Call) Temp(dtype tensor.DType, shape tensor.Shape) driver.Tensor {
	size, err := shape.Bytes(dtype)
	if err != nil {
		abort.With("%w", err)
	}
	return driver.Tensor{Buffer: l.memory.Temp(size), DType: dtype, Shape: shape}
}

// Constant returns memory that holds t.
func (l *Call) Constant(t *tensor.Tensor) driver.Tensor {
	return driver.Tensor{Buffer: l.memory.Constant(t), DType: t.DType(), Shape: t.Shape()}
}

// Emit adds a step.
func (l *Call) Emit(step driver.Step) { l.steps = append(l.steps, step) }

// Transpose writes x with its dimensions permuted: dimension i of out is dimension perm[i] of x.
func (l *Call) Transpose(out, x driver.Tensor, perm []int) {
	shape, from := x.Permuted(perm)
	l.Emit(&driver.Copy{DType: x.DType, Shape: shape, From: from, To: driver.Dense(out.Buffer, shape)})
}

// Transposed is like [Call.Transpose] into a temporary. If no element would move, it returns x under the new shape.
func (l *Call) Transposed(x driver.Tensor, perm []int) driver.Tensor {
	shape, view := x.Permuted(perm)
	if view.IsDense(shape) {
		return x.Reshaped(shape...)
	}
	out := l.Temp(x.DType, shape)
	l.Transpose(out, x, perm)
	return out
}

// Map writes a formula of inputs, which are broadcast to out.
func (l *Call) Map(out driver.Tensor, formula driver.Expr, inputs ...driver.Tensor) {
	views := make([]driver.View, len(inputs))
	for i, input := range inputs {
		views[i] = input.Broadcast(len(out.Shape))
	}
	l.Emit(&driver.Map{DType: out.DType, Shape: out.Shape, Expr: formula, Inputs: views, Out: out.Dense()})
}

// Compute is like [Call.Map] for the formula that build makes of a term for each input. It returns out.
func (l *Call) Compute(out driver.Tensor, build func(e *driver.Expr, x []driver.Term), inputs ...driver.Tensor) driver.Tensor {
	formula, terms := NewFormula(len(inputs))
	build(formula, terms)
	l.Map(out, *formula, inputs...)
	return out
}

// Evaluate writes to the first result a formula of inputs, which are converted to a float type.
// It returns errors.ErrUnsupported if the op's attributes have no formula.
func (l *Call) Evaluate(dtype tensor.DType, build func(*op.Args, *driver.Expr, []driver.Term) bool, inputs ...driver.Tensor) error {
	formula, terms := NewFormula(len(inputs))
	if !tensor.Floats.Has(dtype) || !build(l.Args, formula, terms) {
		return errors.ErrUnsupported
	}
	dtype = ComputeType(dtype)
	converted := make([]driver.Tensor, len(inputs))
	for i, input := range inputs {
		converted[i] = l.Cast(input, dtype)
	}
	l.Map(l.OutAs(l.Schema.Results[0].Name, dtype), *formula, converted...)
	return nil
}

// NewFormula starts a formula, and returns a term for each of its inputs.
func NewFormula(inputs int) (*driver.Expr, []driver.Term) {
	formula, terms := new(driver.Expr), make([]driver.Term, inputs)
	for i := range terms {
		terms[i] = formula.Input(i)
	}
	return formula, terms
}

func (l *Call) resultIndex(name string) int {
	i := l.Schema.ResultIndex(name)
	if i < 0 {
		abort.With("its signature has no result %s", name)
	}
	return i
}

func castStep(out, x driver.Tensor) driver.Step {
	return &driver.Cast{From: x.DType, To: out.DType, Len: x.Shape.Len(), X: x.Buffer, Out: out.Buffer}
}

func tensorsOf(t ir.Type, buffers []driver.Buffer) []driver.Tensor {
	tensors := make([]driver.Tensor, len(buffers))
	for i, leaf := range t.Tensors() {
		tensors[i] = driver.Tensor{Buffer: buffers[i], DType: leaf.DType, Shape: leaf.Shape}
	}
	return tensors
}
