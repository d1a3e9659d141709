package control

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// MaxArrayLen is the most elements that a tensor array may have.
const MaxArrayLen = 1 << 24

// gap fills the places of an array that a write past its end skipped.
var gap = tensor.Vector[float32]()

var createArray = declare.Op{
	Signature: "create_array(DataType dtype) -> Any out",
	// A legacy array starts out empty.
	Legacy: []declare.Legacy{{WriteOnly: true, Export: legacy.AsNamed}},
	InferMeta: func(m *op.Meta) error {
		declared := m.Declared("out")
		dtype := cmp.Or(m.DataType("dtype"), declared.DType)
		if dtype != m.DataType("dtype") { // for a Python list, only the saved type says it; loading settles that
			m.Op.Attrs["dtype"] = ir.DataType(dtype)
		}
		m.SetType("out", ir.Type{Kind: ir.TensorArray, DType: dtype, Shape: declared.Shape})
		return nil
	},
	Symbolic: symbolic.NewArray,
	Kernels:  onHost(func(*op.Call) error { return nil }),
}

var assignArray = declare.Op{
	Signature: "assign_array(Any array) -> Any out",
	InPlace:   op.Names{"out": "array"},
	Legacy:    []declare.Legacy{{Type: "assign", WriteOnly: true, Names: op.Names{"array": "X"}}},
	InferMeta: inferSameArray,
	Symbolic:  symbolic.Copy,
	Kernels: onHost(func(c *op.Call) error {
		c.SetList("out", c.Tensors("array"))
		return nil
	}),
	Gradient: adjoint.Identity,
}

var arrayLength = declare.Op{
	Signature: "array_length(Any array) -> out",
	Legacy:    []declare.Legacy{{Type: "lod_array_length", Names: op.Names{"array": "X"}}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Int64, tensor.Shape{1})
		return wantArray(m)
	},
	Symbolic: symbolic.Inferred,
	Kernels: onHost(func(c *op.Call) error {
		op.Out[int64](c, "out")[0] = int64(len(c.Tensors("array")))
		return nil
	}),
}

var arrayRead = declare.Op{
	Signature: "array_read(Any array, Scalar(int64) i) -> out",
	Legacy:    []declare.Legacy{{Type: "read_from_array", Names: op.Names{"array": "X"}}},
	Takes:     declare.Takes{"i": declare.Int64},
	InferMeta: inferElement,
	Symbolic:  symbolic.Unchanged,
	Kernels:   onHost(func(c *op.Call) error { return readElement(c, c.Int("i")) }),
	Gradient:  gradArrayRead,
}

var arrayWrite = declare.Op{
	Signature: "array_write_(Any array, Tensor x, Tensor i) -> Any out",
	InPlace:   op.Names{"out": "array"},
	Legacy: []declare.Legacy{{Type: "write_to_array", Names: op.Names{"array": "-"}, Import: func(m *legacy.Import) {
		m.Args["array"] = m.Previous("Out")
	}, Export: func(in *op.Args, m *legacy.Export) {
		m.Previous["Out"] = in.Value("array")
		m.Handle("array")
	}}},
	Takes: declare.Takes{"i": declare.Int64},
	InferMeta: func(m *op.Meta) error {
		written := ir.Type{Kind: ir.TensorArray, DType: m.DType("x"), Shape: m.Shape("x")}
		m.SetType("out", join(written, m.Type("array")))
		return errors.Join(wantArray(m), wantOne("i", m.Type("i")))
	},
	Symbolic: dimsWrite,
	Kernels: onHost(func(c *op.Call) error {
		i := c.Int("i")
		if i < 0 || i >= MaxArrayLen {
			return fmt.Errorf("i is %d, want 0 to %d", i, MaxArrayLen-1)
		}
		array, x := c.Tensors("array"), c.Tensor("x")
		if other := otherElement(array, i); other != nil && other.DType() != x.DType() {
			return fmt.Errorf("x is %v, but the array holds %v", x.DType(), other.DType())
		}
		c.SetList("out", withElement(array, i, x))
		return nil
	}),
	Gradient: gradArrayWrite,
}

// otherElement returns an element that a write at i leaves in place, or nil. It is the elements that say what an array
// holds: Paddle 2 declares float32 for an empty list, whatever is then appended.
func otherElement(array []*tensor.Tensor, i int) *tensor.Tensor {
	for at, element := range slices.Backward(array) {
		if at != i && element != gap {
			return element
		}
	}
	return nil
}

// withElement returns an array with x at i, and leaves the given one as it is. Appending takes constant time
// as a rule: the new array uses the old one's spare room, unless another has taken it.
func withElement(array []*tensor.Tensor, i int, x *tensor.Tensor) []*tensor.Tensor {
	if i < len(array) || len(array) < cap(array) && array[:len(array)+1][len(array)] != nil {
		array = slices.Clone(array)
	}
	for len(array) <= i {
		array = append(array, gap)
	}
	array[i] = x
	return array
}

var arrayPop = declare.Op{
	Signature: "array_pop(Any array, int index = -1) -> Any array_out, out",
	InPlace:   op.Names{"array_out": "array"},
	Traits:    op.Mutates,
	InferMeta: func(m *op.Meta) error {
		m.SetLike("array_out", "array")
		return inferElement(m)
	},
	Symbolic: symbolic.Unchanged,
	Kernels: onHost(func(c *op.Call) error {
		array := c.Tensors("array")
		i := fromEnd(c.Int("index"), len(array))
		if err := readElement(c, i); err != nil {
			return err
		}
		c.SetList("array_out", slices.Concat(array[:i], array[i+1:]))
		return nil
	}),
}

var sliceArray = declare.Op{
	Signature: "slice_array(Any array, IntArray starts, IntArray ends) -> Any out",
	Legacy:    legacySlice(legacy.AsNamed),
	InferMeta: inferSameArray,
	Symbolic:  symbolic.Copy,
	Kernels: onHost(func(c *op.Call) error {
		array := c.Tensors("array")
		clamped := func(name string) int { return min(position(c, name), len(array)) }
		start := clamped("starts")
		c.SetList("out", array[start:max(start, clamped("ends"))])
		return nil
	}),
}

var sliceArrayDense = declare.Op{
	Signature: "slice_array_dense(Any array, IntArray starts) -> out",
	Legacy: legacySlice(func(_ *op.Args, m *legacy.Export) {
		m.Attrs["decrease_axis"] = ir.IntArray{0}
		m.Attrs["ends"] = ir.IntArray{MaxArrayLen} // into a tensor, Paddle takes only the first element
	}),
	InferMeta: inferElement,
	Symbolic:  symbolic.Unchanged,
	Kernels: onHost(func(c *op.Call) error {
		return readElement(c, position(c, "starts"))
	}),
	Gradient: gradSliceArrayDense,
}

// position reads a slice's start or end: the first of a list, which may count from the array's end.
func position(c *op.Call, name string) int {
	list := c.Ints(name)
	if len(list) == 0 {
		abort.With("%s is empty, want one position", name)
	}
	return max(fromEnd(list[0], len(c.Tensors("array"))), 0)
}

func legacySlice(adjust func(*op.Args, *legacy.Export)) []declare.Legacy {
	return []declare.Legacy{{
		Type: "slice", WriteOnly: true,
		Names: op.Names{"array": "Input", "starts": "StartsTensor|StartsTensorList[]|starts", "ends": "EndsTensor|EndsTensorList[]|ends"},
		Export: func(in *op.Args, m *legacy.Export) {
			m.Attrs["axes"], m.Attrs["infer_flags"] = ir.IntArray{0}, ir.IntArray{-1}
			adjust(in, m)
		},
	}}
}

func fromEnd(i, length int) int {
	if i < 0 {
		return i + length
	}
	return i
}

func wantArray(m *op.Meta) error {
	if t := m.Type("array"); t.Kind != ir.TensorArray {
		return fmt.Errorf("array is %v, want a tensor array", t)
	}
	return nil
}

func inferSameArray(m *op.Meta) error {
	m.SetLike("out", "array")
	return wantArray(m)
}

func inferElement(m *op.Meta) error {
	shape := m.Shape("array")
	if len(shape) == 0 {
		shape = infermeta.UnknownShape(m.Declared("out").Rank())
	}
	m.Set("out", m.DType("array"), shape)
	return wantArray(m)
}

func readElement(c *op.Call, i int) error {
	array := c.Tensors("array")
	switch {
	case i < 0 || i >= len(array):
		return fmt.Errorf("index %d is out of range for an array of %d", i, len(array))
	case array[i] == gap:
		return fmt.Errorf("element %d of the array was never written", i)
	}
	return setElements(c, array[i])
}

// setElements makes what was taken from an array the result out, which must not convert it.
func setElements(c *op.Call, taken *tensor.Tensor) error {
	if want := c.ResultType("out").DType; taken.DType() != want {
		return fmt.Errorf("the array holds %v, but is read as %v", taken.DType(), want)
	}
	c.Set("out", taken)
	return nil
}

// array_to_tensor joins the elements, and gives the size of each along the axis.
var arrayToTensor = declare.Op{
	Signature: "array_to_tensor(Any array, int axis = 0, bool use_stack = false) -> out, out_index",
	Legacy: []declare.Legacy{{Type: "tensor_array_to_tensor", Names: op.Names{"array": "X"}, Export: func(in *op.Args, m *legacy.Export) {
		if in.Op.Result(1).NumUses() > 0 {
			m.Refuse("it never writes the sizes")
		}
	}}},
	InferMeta: inferJoined,
	Symbolic:  dimsJoined,
	Kernels:   onHost(joinElements),
	Gradient:  gradArrayToTensor,
}

func inferJoined(m *op.Meta) error {
	shape, added := slices.Clone(m.Shape("array")), 0
	if m.Bool("use_stack") {
		added = 1
	}
	if len(shape) == 0 {
		shape = infermeta.UnknownShape(max(m.Declared("out").Rank(), 1) - added)
	}
	axis, err := infermeta.Axis(m.Int("axis"), len(shape)+added)
	if err != nil {
		return err
	}
	m.Set("out", m.DType("array"), slices.Replace(shape, axis, axis+1-added, tensor.Unknown))
	m.Set("out_index", tensor.Int32, tensor.Shape{tensor.Unknown})
	return wantArray(m)
}

func joinElements(c *op.Call) error {
	array, axis := c.Tensors("array"), c.Int("axis")
	if len(array) == 0 || slices.Contains(array, gap) {
		return errors.New("the array is empty, or has elements that were never written")
	}
	join := "concat"
	if c.Bool("use_stack") {
		join = "stack"
	}
	if err := setElements(c, c.Eval(join, array, axis)); err != nil {
		return err
	}
	sizes := tensor.Values[int32](c.Allocate("out_index", len(array)))
	for i, element := range array {
		sizes[i] = 1
		if shape := element.Shape(); axis < len(shape) && axis >= -len(shape) {
			sizes[i] = int32(shape[fromEnd(axis, len(shape))])
		}
	}
	return nil
}

func dimsWrite(o *symbolic.Op) {
	o.SetValue("out", symbolic.Either(dim.Expr{}, symbolic.Tensor(o.Dims("x")...), o.Operand("array")))
}

func dimsJoined(o *symbolic.Op) {
	dims, added := o.Dims("array"), o.Int("use_stack")
	if rank := o.Inferred("out").Rank(); len(dims)+added == rank {
		axis := o.Axis("axis", rank)
		o.Set("out", slices.Replace(dims, axis, axis+1-added, dim.Expr{})...)
	}
}
