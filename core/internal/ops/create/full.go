package create

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// maxInferred is the length up to which infer-meta works out the contents of a result.
const maxInferred = 128

var full = declare.Op{
	Signature: "full(const IntArray shape, double value, DataType dtype = float32, Place place = cpu) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "fill_constant", Defaults: ir.Attrs{"value": ir.Float32(0)}, Import: importFillConstant, Export: exportFull}},
	InferMeta: inferFull,
	Symbolic:  func(o *symbolic.Op) { setFilledDims(o, o.Extents("shape")) },
	Kernels:   fillKernels,
}

var fullInPlace = declare.Op{
	Signature: "full_(Tensor output, const IntArray shape, double value, DataType dtype = float32, Place place = cpu) -> out",
	InPlace:   op.Names{"out": "output"},
	Legacy:    asPlain("full", "shape", "value", "dtype"),
	InferMeta: inferFull,
	Symbolic:  func(o *symbolic.Op) { setFilledDims(o, o.Extents("shape")) },
	Kernels:   fillKernels,
	Gradient:  adjoint.Zero,
}

var fullWithTensor = declare.Op{
	Signature: "full_with_tensor(Tensor value, IntArray shape, DataType dtype = float32) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "fill_constant", WriteOnly: true, Names: op.Names{"value": "ValueTensor", "shape": shapeSlots}}},
	InferMeta: inferFull,
	Symbolic:  func(o *symbolic.Op) { setFilledDims(o, o.Extents("shape")) },
	Kernels:   fillKernels,
	Gradient:  gradFullWithTensor,
}

func inferFull(m *op.Meta) error {
	shape := infermeta.Sizes(m, "shape")
	return cmp.Or(infermeta.WantSizes("shape", shape...), setFilled(m, m.DataType("dtype"), shape))
}

var gradFullWithTensor = adjoint.Of(func(r adjoint.Rule) { r.Give("value", r.D("out").Apply("sum").Reshape(r.In("value").Shape())) })

var fullIntArray = declare.Op{
	Signature: "full_int_array(int64[] value, DataType dtype = int64, Place place = cpu) -> out",
	Traits:    op.Primitive,
	Legacy: declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		return b.Value("assign_value", []int{len(in.Ints("value"))}, in.Attr("dtype"), in.Attr("value"))
	}),
	InferMeta: func(m *op.Meta) error {
		count := len(m.Ints("value"))
		return setValues(m, ir.AsArray(m.Attr("value")), tensor.Shape{count})
	},
	Kernels: []op.Kernel{infermeta.Inferred},
}

var fullLike = declare.Op{
	Signature: "full_like(Tensor x, Scalar value, DataType dtype = undefined, Place place = any) -> out",
	Legacy: []declare.Legacy{
		{Type: "fill_any_like", Defaults: ir.Attrs{"value": ir.Float32(0)}, Export: exportFullLike},
		{Type: "fill_zeros_like", Defaults: ir.Attrs{"value": ir.Float32(0)}},
	},
	InferMeta: func(m *op.Meta) error {
		return setFilled(m, cmp.Or(m.DataType("dtype"), m.DType("x")), m.Shape("x"))
	},
	Symbolic:  func(o *symbolic.Op) { setFilledDims(o, o.Dims("x")) },
	Decompose: decomposeFullLike,
	Kernels:   fillKernels,
	Gradient:  adjoint.Zero,
	Shard:     spmd.Elementwise,
}

var decomposeFullLike = prim.One(func(in prim.Args) prim.Term {
	return in.In("x").Filled(in.Number("value", in.Out().DType))
})

// exportFullLike goes through fill_constant if a float attribute cannot hold the value.
func exportFullLike(in *op.Args, m *legacy.Export) {
	if m.Unwritten["value"] {
		m.Replace(m.B.Value("full_with_tensor", in.Value("value"), m.B.Value("shape", in.Value("x")), in.Op.Result(0).Type.DType))
	}
}

var fill = declare.Op{
	Signature: "fill(Tensor x, Scalar value = 0) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "fill_any"}},
	InferMeta: func(m *op.Meta) error { return setFilled(m, m.DType("x"), m.Shape("x")) },
	Symbolic:  func(o *symbolic.Op) { setFilledDims(o, o.Dims("x")) },
	Kernels:   fillKernels,
	Gradient:  adjoint.Zero,
}

var fullBatchSizeLike = declare.Op{
	Signature: "full_batch_size_like(Tensor input, int[] shape, DataType dtype = float32, double value = 0, " +
		"int input_dim_idx = 0, int output_dim_idx = 0, Place place = cpu) -> out",
	Legacy: []declare.Legacy{{Type: "fill_constant_batch_size_like", Import: importStrValue, Export: exportFull}},
	InferMeta: func(m *op.Meta) error {
		shape, err := batchSizeLike(m)
		return cmp.Or(err, setFilled(m, m.DataType("dtype"), shape))
	},
	Symbolic: dimsBatchSizeLike,
	Kernels:  fillKernels,
	Gradient: adjoint.Zero,
}

// batchSizeLike returns the attribute shape with one dimension taken from the input.
func batchSizeLike(m *op.Meta) (tensor.Shape, error) {
	input, shape := m.Type("input"), tensor.Shape(m.Ints("shape"))
	from, to := m.Int("input_dim_idx"), m.Int("output_dim_idx")
	if from < 0 || from >= input.Rank() || to < 0 || to >= len(shape) {
		return nil, fmt.Errorf("cannot put dimension %d of %v at %d in the shape %v", from, input.Shape, to, shape)
	}
	err := infermeta.WantSizes("shape", infermeta.With(shape, to, 0)...)
	shape[to] = input.Shape[from]
	if levels := len(input.LoD); levels > 0 && from == 0 {
		shape[to] = len(input.LoD[levels-1]) - 1 // a batch of sequences counts those, not its rows
	}
	return shape, err
}

// exportFull writes the value as text too, which keeps all its digits.
func exportFull(in *op.Args, m *legacy.Export) {
	m.Attrs["str_value"] = ir.String(strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(in.Float("value"), 'g', -1, 64)), "+"))
	m.Handle("value")
}

// The contents of an empty tensor are unspecified. Here they are zeros, so that a run can be repeated.
var empty = declare.Op{
	Signature: "empty(IntArray shape, DataType dtype = float32, Place place = cpu) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "empty", Names: op.Names{"shape": shapeSlots}}},
	InferMeta: inferShaped,
	Symbolic:  symbolic.Shaped("shape"),
	Kernels:   zeroKernels,
}

var emptyLike = declare.Op{
	Signature: "empty_like(Tensor x, DataType dtype = undefined, Place place = any) -> out",
	Legacy: declare.WrittenAs(func(b *ir.Builder, in *op.Args) *ir.Value {
		return b.Value("full_like", in.Value("x"), 0, in.Attr("dtype"))
	}),
	InferMeta: func(m *op.Meta) error {
		m.Set("out", cmp.Or(m.DataType("dtype"), m.DType("x")), m.Shape("x"))
		return nil
	},
	Symbolic: symbolic.Unchanged,
	Kernels:  zeroKernels,
	Gradient: adjoint.Zero,
}

// inferShaped serves the ops that are told their result's shape and dtype.
func inferShaped(m *op.Meta) error {
	shape := infermeta.Sizes(m, "shape")
	m.Set("out", m.DataType("dtype"), shape)
	return infermeta.WantSizes("shape", shape...)
}

// setFilled sets the type of a result that repeats the argument value, and its contents if they are short.
func setFilled(m *op.Meta, dtype tensor.DType, shape tensor.Shape) error {
	value := m.Type("value")
	if !infermeta.Agree(value.Shape.Len(), 1) {
		return fmt.Errorf("value has the shape %v, want a single number", value.Shape)
	}
	m.Set("out", dtype, shape)
	if !shape.Known() {
		return nil
	}
	size, err := shape.Bytes(dtype)
	if err != nil || size > maxInferred*dtype.Size() || value.Kind != ir.Absent && value.Const == nil {
		return err
	}
	contents, err := tensor.FromBytes(dtype, slices.Repeat(m.Scalar("value").As(dtype).Bytes(), shape.Len()), shape...)
	if err == nil {
		m.SetType("out", ir.ConstOf(contents))
	}
	return err
}

var fillKernels = []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
	out := strided.Of(l.Out("out"))
	strided.Copy(l, out, strided.Number(l, "value", out.DType))
	return nil
})}

var zeroKernels = []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
	strided.Fill(l, strided.Of(l.Out("out")), tensor.Scalar(false))
	return nil
})}

func setFilledDims(o *symbolic.Op, dims []dim.Expr) {
	o.Single("value")
	out := symbolic.Tensor(dims...)
	if t := o.Inferred("out"); t.Const == nil && t.Shape.Len() > 0 && t.Shape.Len() <= maxInferred {
		out = out.Holding(slices.Repeat([]symbolic.Number{o.Number("value")}, t.Shape.Len()))
	}
	o.SetValue("out", out)
}

// dimsBatchSizeLike takes the input to be a plain tensor. Of one with sequence offsets the op counts the sequences.
func dimsBatchSizeLike(o *symbolic.Op) {
	o.Set("out", symbolic.With(o.Sizes("shape"), o.Int("output_dim_idx"), o.Dims("input")[o.Int("input_dim_idx")])...)
}
