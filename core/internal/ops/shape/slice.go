package shape

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	startSlots = "StartsTensor|StartsTensorList[]|starts"
	endSlots   = "EndsTensor|EndsTensorList[]|ends"
)

var sliceBounds = boundNames{dropped: "decrease_axis"}

var slice = declare.Op{
	Signature: "slice(Tensor input, int64[] axes, IntArray starts, IntArray ends, int64[] infer_flags = {}, " +
		"int64[] decrease_axis = {}) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "slice", Export: exportSlice, Names: op.Names{"starts": startSlots, "ends": endSlots}, Import: importArraySlice}},
	InferMeta: inferSlice("input", sliceBounds),
	Symbolic:  dimsSlice("input", sliceBounds),
	Kernels:   sliceKernels("input", sliceBounds),
	Gradient:  gradSlice,
	Shard:     shardSlice(sliceBounds),
}

// importArraySlice serves the legacy op's other use: taking one item of a tensor array, or several.
func importArraySlice(m *legacy.Import) {
	switch array := m.Array("Input"); {
	case array == nil:
	case len(m.Ints("decrease_axis")) > 0:
		m.SetOutput("Out", m.B.Value("slice_array_dense", array, m.Args["starts"]))
	default:
		m.SetOutput("Out", m.B.Value("slice_array", array, m.Args["starts"], m.Args["ends"]))
	}
}

var stridedBounds = boundNames{steps: "strides"}

// exportSlice moves an end that lies before its start, which Paddle 2.6.2 refuses.
func exportSlice(in *op.Args, m *legacy.Export) {
	isConstant := m.Constant(in.Value("starts")) && m.Constant(in.Value("ends"))
	if !isConstant || len(in.Ints("infer_flags")) != len(in.Ints("axes")) {
		m.Attrs["infer_flags"] = inferFlags(in, m, "starts", "ends")
	}
	if !isConstant {
		return
	}
	ends := in.Ints("ends")
	for i, start := range in.Ints("starts") {
		if (start < 0) == (ends[i] < 0) {
			ends[i] = max(ends[i], start)
		}
	}
	m.Attrs["ends"] = ir.IntArray(ends)
}

// gradSlice writes the gradient into zeros.
var gradSlice = adjoint.Of(func(r adjoint.Rule) {
	x, axes := r.In("input"), r.Ints("axes")
	for i, axis := range axes {
		axes[i] = x.Axis(axis)
	}
	steps := slices.Repeat([]int{1}, len(axes))
	r.Give("input", x.Zeros().Apply("set_value_with_tensor", r.D("out"), r.Arg("starts"), r.Arg("ends"), steps, axes, r.Ints("decrease_axis")))
})

var stridedSlice = declare.Op{
	Signature: "strided_slice(Tensor x, int[] axes, IntArray starts, IntArray ends, IntArray strides) -> out",
	Legacy: []declare.Legacy{{
		Type:   "strided_slice",
		Names:  op.Names{"x": "Input", "starts": startSlots, "ends": endSlots, "strides": "StridesTensor|StridesTensorList[]|strides"},
		Import: importStridedSlice,
		Export: exportStridedSlice,
	}},
	InferMeta: inferSlice("x", stridedBounds),
	Symbolic:  dimsSlice("x", stridedBounds),
	Kernels:   sliceKernels("x", stridedBounds),
	Gradient:  adjoint.Picking,
	Shard:     shardSlice(stridedBounds),
}

func importStridedSlice(m *legacy.Import) {
	clampAtFirst(m, "starts")
	clampAtFirst(m, "ends")
	importOpenEnds(m, "strides")
	if dropped := m.Ints("decrease_axis"); m.Emit() != nil && len(dropped) > 0 {
		m.SetOutput("Out", m.B.Value("squeeze", m.Output("Out"), dropped))
	}
}

// clampAtFirst moves a bound that lies before the first element onto it, as Paddle 2 does also on the way down.
func clampAtFirst(m *legacy.Import, name string) {
	list, steps := m.Ints(name), m.Ints("strides")
	if _, isAttr := m.Args[name].(ir.Attr); !isAttr || len(list) != len(steps) {
		return
	}
	for i, bound := range list {
		if bound < -1 && steps[i] < 0 {
			sizes := m.B.Value("gather", m.B.Value("shape64", m.Input("Input")), m.B.Value("full_int_array", m.Ints("axes")))
			m.Args[name] = m.B.Value("maximum", m.B.Value("full_int_array", list), m.B.Value("scale", sizes, -1))
			return
		}
	}
}

func inferSlice(operand string, names boundNames) func(*op.Meta) error {
	return func(m *op.Meta) error {
		x, b := m.Type(operand), names.peek(m.Args)
		part, err := b.apply(strided.Over(x.Shape), nil)
		// A dropped axis has no size to wait for, so x[i] has its shape before i is known.
		if err == nil && !part.Shape.Known() && names.known(m.Args) {
			b = names.read(m.Args)
			part, err = b.apply(strided.Over(x.Shape), nil)
		}
		if err != nil {
			return err
		}
		m.Set("out", x.DType, part.Shape)
		if contents, ok := infermeta.Contents(x); ok && b.settled() {
			picked := part.Offsets()
			for i, offset := range picked {
				picked[i] = contents[offset]
			}
			m.SetInts("out", picked)
		}
		return nil
	}
}

func dimsSlice(operand string, names boundNames) symbolic.Rule {
	return func(o *symbolic.Op) {
		out := symbolic.Tensor(names.dims(o, o.Dims(operand), nil)...)
		if contents, ok := o.Operand(operand).Contents(); ok && names.peek(o.Args).settled() {
			part, _ := names.peek(o.Args).apply(strided.Over(o.Shape(operand)), nil) // infer-meta has refused bad bounds
			out = out.Holding(symbolic.Pick(contents, part.Offsets()))
		}
		o.SetValue("out", out)
	}
}

func sliceKernels(operand string, names boundNames) []op.Kernel {
	return []op.Kernel{
		lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
			part, err := names.read(l.Args).apply(strided.Of(l.In(operand)), nil)
			if err == nil {
				strided.Yield(l, "out", l.In(operand), part)
			}
			return err
		}),
		op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
			part, err := names.read(c.Args).apply(strided.Over(c.Shape(operand)), nil)
			if err == nil {
				strided.Move(c.Result("out"), strided.Over(part.Shape), c.Tensor(operand), part)
			}
			return err
		}),
	}
}

func exportStridedSlice(in *op.Args, m *legacy.Export) {
	refuseFarStarts(in, m)
	exportOpenEnds("strides")(in, m)
	exportFarEnds(in, m)
	m.Attrs["infer_flags"] = inferFlags(in, m, "starts", "ends", "strides")
}

// inferFlags has 1 for each axis if the bounds are attributes, and otherwise -1.
func inferFlags(in *op.Args, m *legacy.Export, bounds ...string) ir.IntArray {
	flag := 1
	if slices.ContainsFunc(bounds, func(name string) bool { return !m.Constant(in.Value(name)) }) {
		flag = -1
	}
	return slices.Repeat(ir.IntArray{flag}, len(in.Ints("axes")))
}

func shardSlice(names boundNames) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		b := names.peek(in)
		x := firstAxes(in).Keeping(slices.Concat(b.axes, b.dropped)...)
		moving(in, r, x, x.Dropping(b.dropped...))
	}
}

// exportFarEnds writes -1 for the end of a backward step that lies before the first element:
// given any other, the strided_slice of Paddle 2.6.2 stops one element short.
func exportFarEnds(in *op.Args, m *legacy.Export) {
	if !m.Constant(in.Value("ends")) {
		return
	}
	x, ends, fixedSteps := in.Shape("x"), in.Ints("ends"), m.Constant(in.Value("strides"))
	for i, axis := range in.Ints("axes") {
		switch size := x[wrap(axis, len(x))]; {
		case ends[i] >= -1, ends[i] >= -size, fixedSteps && in.Ints("strides")[i] > 0:
		case fixedSteps && (size != tensor.Unknown || ends[i] <= -math.MaxInt32):
			ends[i] = -1
			m.Attrs["ends"] = ir.IntArray(ends)
		default:
			m.Refuse("it may step backward past the first element, which it would leave out there")
		}
	}
}

// refuseFarStarts knows that Paddle 2.6.2 moves a start that lies before the first element onto it.
func refuseFarStarts(in *op.Args, m *legacy.Export) {
	if !m.Constant(in.Value("starts")) || !m.Constant(in.Value("strides")) {
		return
	}
	x, starts, steps := in.Shape("x"), in.Ints("starts"), in.Ints("strides")
	for i, axis := range in.Ints("axes") {
		if size := x[wrap(axis, len(x))]; steps[i] < 0 && size != tensor.Unknown && starts[i] < -size {
			m.Refuse("it steps backward from before the first element, which it would take there")
		}
	}
}

var crop = declare.Op{
	Signature: "crop(Tensor x, IntArray shape = {}, IntArray offsets = {}) -> out",
	Legacy: []declare.Legacy{
		{Type: "crop_tensor", Names: op.Names{"shape": "ShapeTensor[]|Shape|shape", "offsets": "OffsetsTensor[]|Offsets|offsets"}},
		{Type: "crop", Names: op.Names{"shape": "shape", "offsets": "Offsets|offsets"}, Import: func(m *legacy.Import) {
			if y := m.Input("Y"); y != nil {
				m.Args["shape"] = m.B.Value("shape", y)
			}
		}},
	},
	InferMeta: func(m *op.Meta) error {
		m.Known("shape", "offsets") // the op waits for them, and meanwhile takes what is known
		rank := m.Type("x").Rank()
		part, err := cropped(strided.Over(m.Shape("x")), peek(m.Args, "shape", rank), peek(m.Args, "offsets", rank))
		m.Set("out", m.DType("x"), part.Shape)
		return err
	},
	Kernels: lowered(func(l *lowering.Call) error {
		part, err := cropped(strided.Of(l.In("x")), l.Ints("shape"), l.Ints("offsets"))
		if err == nil {
			strided.Yield(l, "out", l.In("x"), part)
		}
		return err
	}),
	Gradient: gradCrop,
}

var gradCrop = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	if offsets := r.Type("offsets").Const; x.Rank() == 0 || offsets == nil || offsets.Len() != x.Rank() {
		r.GivePicked("x", nil)
		return
	}
	starts := x.Sizes(r.Ints("offsets")...)
	r.Give("x", x.Zeros().Apply("set_value_with_tensor", d, starts, starts.Add(d.Shape()), slices.Repeat([]int{1}, x.Rank()), x.Axes()))
})

// cropped returns the box of the given sizes at the given offsets. A size of -1 reaches to the end.
func cropped(x strided.Window, sizes, offsets []int) (strided.Window, error) {
	whole := x.Shape
	if len(sizes) == 0 {
		sizes = slices.Repeat([]int{-1}, len(whole))
	}
	if len(offsets) == 0 {
		offsets = make([]int, len(whole))
	}
	if len(sizes) != len(whole) || len(offsets) != len(whole) {
		return x, fmt.Errorf("there are %d sizes and %d offsets for the shape %v", len(sizes), len(offsets), whole)
	}
	for axis, d := range whole {
		size, offset := sizes[axis], offsets[axis]
		if d == tensor.Unknown || size == ir.UnknownInt || offset == ir.UnknownInt {
			x = x.Narrow(axis, 0, max(size, tensor.Unknown))
			continue
		}
		if size == -1 {
			size = d - offset
		}
		if offset < 0 || size < 0 || size > d-offset {
			return x, fmt.Errorf("a box of %v at %v does not lie within the shape %v", tensor.Shape(sizes), tensor.Shape(offsets), whole)
		}
		x = x.Narrow(axis, offset, size)
	}
	return x, nil
}
