package control

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// These ops make up the gradients of tensor arrays in the backward programs that Paddle saves.

var createArrayLike = declare.Op{
	Signature: "create_array_like(Any array, float val) -> Any out",
	InferMeta: inferSameArray,
	Symbolic:  symbolic.Copy,
	Kernels: onHost(func(c *op.Call) error {
		filled := slices.Clone(c.Tensors("array"))
		for i, element := range filled {
			if element != gap {
				filled[i] = c.Eval("full_like", element, c.Float("val"))
			}
		}
		c.SetList("out", filled)
		return nil
	}),
}

// tensorToArray cuts out_grad into the shapes of the array's elements, and so undoes array_to_tensor.
var tensorToArray = declare.Op{
	Signature: "tensor_to_array(Any array, Tensor out_grad, int axis = 0, bool use_stack = false) -> Any out",
	InferMeta: inferSameArray,
	Symbolic:  symbolic.Copy,
	Kernels: onHost(func(c *op.Call) error {
		array, whole := c.Tensors("array"), c.Tensor("out_grad")
		axis, err := infermeta.Axis(c.Int("axis"), len(whole.Shape()))
		if err != nil {
			return err
		}
		sections := slices.Repeat([]int{1}, len(array))
		for i, element := range array {
			if shape := element.Shape(); !c.Bool("use_stack") && axis < len(shape) {
				sections[i] = shape[axis]
			}
		}
		parts := slices.Clone(c.EvalAll("split", whole, sections, axis)[0].List)
		for i, element := range array {
			parts[i] = c.Eval("reshape", parts[i], []int(element.Shape()))
		}
		c.SetList("out", parts)
		return nil
	}),
}

// addNArray adds the arrays of a builtin.combine two at a time, since no value of a run is a vector of arrays.
var addNArray = declare.Op{
	Signature: "add_n_array(Any inputs) -> Any out",
	InferMeta: func(m *op.Meta) error {
		arrays := m.Type("inputs").Items
		if len(arrays) == 0 || slices.ContainsFunc(arrays, func(t ir.Type) bool { return t.Kind != ir.TensorArray }) {
			return fmt.Errorf("inputs is %v, want a vector of tensor arrays", m.Type("inputs"))
		}
		sum := arrays[0]
		for _, array := range arrays[1:] {
			sum = join(sum, array)
		}
		m.SetType("out", sum)
		return nil
	},
	Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
		arrays := b.Split(in.Value("inputs"))
		sum := b.Value("assign_array", arrays[0])
		for _, array := range arrays[1:] {
			sum = b.Value("gradient.add_arrays", sum, array)
		}
		return []*ir.Value{sum}
	},
}

// addArrays takes an element that is absent or empty for zeros.
var addArrays = declare.Op{
	Signature: "gradient.add_arrays(Any array, Any other) -> Any out",
	InferMeta: func(m *op.Meta) error {
		if m.Type("other").Kind != ir.TensorArray {
			return errors.New("other is not a tensor array")
		}
		m.SetType("out", join(m.Type("array"), m.Type("other")))
		return wantArray(m)
	},
	Kernels: onHost(func(c *op.Call) error {
		sums := slices.Clone(c.Tensors("array"))
		for i, element := range c.Tensors("other") {
			switch {
			case i == len(sums):
				sums = append(sums, element)
			case sums[i].Len() == 0:
				sums[i] = element
			case element.Len() > 0:
				sums[i] = c.Eval("add_n", []*tensor.Tensor{sums[i], element})
			}
		}
		c.SetList("out", sums)
		return nil
	}),
}
