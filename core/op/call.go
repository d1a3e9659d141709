package op

import (
	"context"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Runtime is what an executor offers a host kernel.
type Runtime interface {
	Context() context.Context
	Threads() int
	// Eval runs one op on the arguments of [Registry.Detached].
	Eval(name string, args ...any) ([]Datum, error)
	// RunRegion runs a region of the op being called, and returns what it yields.
	RunRegion(region int, args []Datum) ([]Datum, error)
}

// Call is what a host kernel works on. Its operands' contents are all known, and must not be changed.
type Call struct {
	*Args
	runtime     Runtime
	resultTypes []ir.Type
	results     []Datum
	conversions [][2]*tensor.Tensor // to and from
}

// Run calls a host kernel on operands of the types in args. Results that hold tensors are written in place,
// and must be zeroed; the others are set by the kernel.
func (k *Kernel) Run(runtime Runtime, args Args, operands []Datum, resultTypes []ir.Type, results []Datum) error {
	args.data = append(make([]Datum, 0, len(operands)), operands...)
	c := &Call{Args: &args, runtime: runtime, resultTypes: resultTypes, results: results}
	return abort.Guard(func() error {
		memory.Need(c.extent(), scratchPerElement)
		if err := k.host(c); err != nil {
			return err
		}
		for _, pair := range c.conversions {
			if err := pair[0].CopyFrom(pair[1]); err != nil {
				return err
			}
		}
		return nil
	})
}

// In returns an operand's elements as T, converted if it has another dtype, or nil if it is absent.
// One kernel over float64 or int64 can thus serve a whole family of dtypes.
func In[T tensor.Element](c *Call, operand string) []T {
	if t := c.Tensor(operand); t != nil {
		memory.Need(t.Len(), scratchPerElement)
		return tensor.Values[T](t)
	}
	return nil
}

// Out returns a result's zeroed elements as T, to be filled. If the result has another dtype they are converted
// when the kernel returns. Call it once for a result.
func Out[T tensor.Element](c *Call, result string) []T { return Into[T](c, c.Result(result)) }

// Into is like [Out] for a tensor that [Call.Results] or [Call.Allocate] returned.
func Into[T tensor.Element](c *Call, t *tensor.Tensor) []T {
	if dtype := tensor.DTypeOf[T](); dtype != t.DType() {
		staged := zeros(dtype, t.Shape())
		c.conversions = append(c.conversions, [2]*tensor.Tensor{t, staged})
		t = staged
	}
	return tensor.Values[T](t)
}

// ResultType returns the type that infer-meta gave a result.
func (c *Call) ResultType(result string) ir.Type { return c.resultTypes[c.resultIndex(result)] }

// Result returns a result's zeroed tensor, to be filled. Infer-meta must have settled its shape.
func (c *Call) Result(result string) *tensor.Tensor {
	i := c.resultIndex(result)
	if c.results[i].Tensor == nil {
		c.results[i].Tensor = zeros(c.resultTypes[i].DType, c.resultTypes[i].Shape)
	}
	return c.results[i].Tensor
}

// Results is like [Call.Result] for a Tensor[] result.
func (c *Call) Results(result string) []*tensor.Tensor {
	i := c.resultIndex(result)
	if c.results[i].List == nil {
		for _, item := range c.resultTypes[i].Items {
			c.results[i].List = append(c.results[i].List, zeros(item.DType, item.Shape))
		}
	}
	return c.results[i].List
}

// Allocate is like [Call.Result] for a result whose shape depends on the data.
func (c *Call) Allocate(result string, shape ...int) *tensor.Tensor {
	c.Set(result, zeros(c.ResultType(result).DType, shape))
	memory.Need(tensor.Shape(shape).Len(), scratchPerElement)
	return c.Result(result)
}

// Set makes t, converted to the result's dtype, a result. Nothing may change t afterwards but this kernel.
func (c *Call) Set(result string, t *tensor.Tensor) {
	i := c.resultIndex(result)
	c.results[i].Tensor = place(c.results[i].Tensor, t, c.resultTypes[i].DType)
}

// SetList is like [Call.Set] for a Tensor[] result or a tensor array.
func (c *Call) SetList(result string, list []*tensor.Tensor) {
	planned := &c.results[c.resultIndex(result)]
	if planned.List == nil {
		planned.List = list
		return
	}
	for i, t := range list {
		place(planned.List[i], t, t.DType())
	}
}

// place copies t into the memory that was planned for it, if any was.
func place(planned, t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	if planned == nil {
		return t.As(dtype)
	}
	if err := planned.CopyFrom(t); err != nil {
		abort.With("%w", err)
	}
	return planned
}

// Data returns what an Any... operand holds.
func (c *Call) Data(operand string) []Datum { return slices.Clone(c.data[c.param(operand).Operand:]) }

// SetData sets an Any... result.
func (c *Call) SetData(result string, data []Datum) {
	results := c.results[c.resultIndex(result):]
	for i, d := range data[:min(len(data), len(results))] {
		if planned := results[i].Tensor; planned != nil && d.Tensor != nil {
			d.Tensor = place(planned, d.Tensor, planned.DType())
		}
		results[i] = d
	}
}

// RunRegion runs one of the op's regions, and returns what it yields.
func (c *Call) RunRegion(region int, args ...Datum) ([]Datum, error) {
	return c.runtime.RunRegion(region, args)
}

// Eval runs another op, with tensors in place of the values of [ir.Builder.Op], and returns its first result,
// which may share an argument's memory. A rare op can be written with it as a few common ones.
func (c *Call) Eval(name string, args ...any) *tensor.Tensor {
	return c.EvalAll(name, args...)[0].Tensor
}

// EvalAll is like [Call.Eval], and returns every result.
func (c *Call) EvalAll(name string, args ...any) []Datum {
	results, err := c.runtime.Eval(name, args...)
	if err != nil {
		abort.With("%w", err)
	}
	return results
}

// Context returns the context of the run.
func (c *Call) Context() context.Context { return c.runtime.Context() }

// Checkpoint ends the kernel if the run has been cancelled. A long loop calls it every few milliseconds.
func (c *Call) Checkpoint() {
	if err := parallel.Checkpoint(c.Context()); err != nil {
		abort.With("%w", err)
	}
}

// partCost is the work, in elements touched, that is worth a thread and can wait for a checkpoint.
const partCost = 1 << 15

// For covers the range from 0 to n with calls of body, on the session's threads, and passes checkpoints between them.
// Cost is about how many elements one index touches.
func (c *Call) For(n, cost int, body func(start, end int)) {
	size := max(partCost/max(cost, 1), 1)
	job := parallel.Func(func(_, part int) { body(part*size, min((part+1)*size, n)) })
	if err := parallel.Run(c.Context(), c.runtime.Threads(), (n+size-1)/size, job); err != nil {
		abort.With("%w", err)
	}
}

func zeros(dtype tensor.DType, shape tensor.Shape) *tensor.Tensor {
	t, err := tensor.Zeros(dtype, shape...)
	if err != nil {
		abort.With("%w", err)
	}
	return t
}
