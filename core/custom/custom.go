// Package custom declares the user's own ops by the rules of Paddle's PD_BUILD_OP, so that models saved with them load,
// run and differentiate. The same declaration serves in process, through [Defs], and in a WebAssembly plug-in.
package custom

import (
	"context"
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Op declares a custom op.
type Op struct {
	// Name is the op's type in a ProgramDesc. In PIR it is custom_op.NAME, or custom_op.NAME_ if it has an InPlace map.
	// The gradient of an op is NAME_grad, and the gradient of that is NAME_grad_grad.
	Name string
	// Inputs and Outputs are in Paddle's order. A name may go on with @VECTOR, for a list of tensors, and @OPTIONAL.
	//
	// A gradient op takes any of the inputs and outputs of the op that it differentiates, and OUTPUT@GRAD.
	// It gives INPUT@GRAD, which is spelled INPUT@GRAD@NEW where the other op has an output of that name.
	Inputs, Outputs []string
	// Attrs each have a type and a name, as in "float gain" or "int[] axes".
	// The types are bool, int, int64, float, double, str, and lists of those.
	Attrs []string
	// InPlace maps inputs to the outputs that overwrite them. Such an output has its input's types, and is absent if that is.
	InPlace map[string]string
	// PyOp puts the op in the dialect py_op. It is then a function of the host, which is called on every run,
	// and which Paddle's files cannot hold.
	PyOp bool

	// Infer gives a type for each output that is not in place. Dimensions may be tensor.Unknown, in the inputs too;
	// the zero Type makes an @OPTIONAL output absent.
	//
	// It may be nil if the op has one input and one output, if all outputs are in place, or in a gradient op:
	// there INPUT@GRAD is like INPUT if the op takes that, and else like the only gradient that it takes.
	Infer func(m *Meta) ([]Type, error)
	// Kernel computes the outputs. Concurrent runs call it concurrently.
	Kernel func(c *Call) error
	// Shard says along which axes package shard may divide the op among ranks. It sees the types of the whole
	// tensors; Infer and Kernel then see a rank's pieces. Without it the op runs replicated.
	Shard func(m *Meta) (Sharding, error)
}

// Type is the dtype and shape of a tensor.
type Type struct {
	DType tensor.DType
	Shape tensor.Shape
}

// Meta is what an Infer or Shard function works on.
type Meta struct {
	Attrs
	// Inputs has, by declared name, one type for a tensor, one for each item of a vector, and none for an absent input.
	Inputs map[string][]Type
}

// In returns the type of an input, or of a vector's first item. That of an absent input is zero.
func (m *Meta) In(name string) Type { return first(m.Inputs, name) }

// Call is what a kernel works on. The kernel may change only its Outputs, and keep nothing of it after returning.
type Call struct {
	Attrs
	// Context is that of the run.
	Context context.Context
	// Inputs is laid out like [Meta.Inputs]. The kernel must not change these tensors.
	Inputs map[string][]*tensor.Tensor
	// Outputs starts with zeros of the inferred types, or the input's contents for an output that is in place.
	// The kernel fills or replaces them. It must add those whose shape Infer left unknown.
	Outputs map[string][]*tensor.Tensor
}

// In returns an input, or a vector's first item, or nil if it is absent.
func (c *Call) In(name string) *tensor.Tensor { return first(c.Inputs, name) }

// Out is like [Call.In] for an output.
func (c *Call) Out(name string) *tensor.Tensor { return first(c.Outputs, name) }

// Set replaces an output.
func (c *Call) Set(name string, tensors ...*tensor.Tensor) { c.Outputs[name] = tensors }

func first[T any](slots map[string][]T, name string) (item T) {
	items, declared := slots[name]
	if !declared {
		panic(name + " is not declared")
	}
	if len(items) == 0 {
		return item
	}
	return items[0]
}

// Attrs holds an op's attributes. Each is a bool, an int, a float64, a string, or a slice of one of those.
// Asking for one that is not declared with such a type ends the call with an error.
type Attrs map[string]any

// Bool returns a bool attribute.
func (a Attrs) Bool(name string) bool { return attr[bool](a, name) }

// Int returns an int or int64 attribute.
func (a Attrs) Int(name string) int { return attr[int](a, name) }

// Float returns a float or double attribute.
func (a Attrs) Float(name string) float64 { return attr[float64](a, name) }

// Str returns a str attribute.
func (a Attrs) Str(name string) string { return attr[string](a, name) }

// Bools returns a bool[] attribute.
func (a Attrs) Bools(name string) []bool { return attr[[]bool](a, name) }

// Ints returns an int[] or int64[] attribute.
func (a Attrs) Ints(name string) []int { return attr[[]int](a, name) }

// Floats returns a float[] or double[] attribute.
func (a Attrs) Floats(name string) []float64 { return attr[[]float64](a, name) }

// Strs returns a str[] attribute.
func (a Attrs) Strs(name string) []string { return attr[[]string](a, name) }

func attr[T any](a Attrs, name string) T {
	value, ok := a[name].(T)
	if !ok {
		panic(fmt.Sprintf("no attribute %s is declared that reads as %T", name, value))
	}
	return value
}
