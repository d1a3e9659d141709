package shape

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var setValueBounds = boundNames{steps: "steps", dropped: "decrease_axes"}

var setValue = declare.Op{
	Signature: "set_value(Tensor x, IntArray starts, IntArray ends, IntArray steps, int64[] axes, " +
		"int64[] decrease_axes = {}, int64[] none_axes = {}, int64[] shape = {}, Scalar[] values = {}) -> out",
	InPlace: op.Names{"out": "x"},
	Legacy: []declare.Legacy{{
		Type:   "set_value",
		Names:  setValueNames("values"),
		Import: importSetValue,
		Export: exportSetValue,
	}},
	InferMeta: inferSetValue,
	Symbolic:  dimsSetValue,
	Kernels:   setValueKernels,
	Gradient:  gradSetValue,
}

var gradSetValue = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.D("out"), "shape": []int{1}, "values": []float64{0}}))
})

var setValueWithTensor = declare.Op{
	Signature: "set_value_with_tensor(Tensor x, Tensor values, IntArray starts, IntArray ends, IntArray steps, int64[] axes, " +
		"int64[] decrease_axes = {}, int64[] none_axes = {}) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "set_value", WriteOnly: true, Names: setValueNames("ValueTensor"), Export: exportSetValue}},
	InferMeta: inferSetValue,
	Symbolic:  dimsSetValue,
	Kernels:   setValueKernels,
	Gradient:  gradOverwrite("values"),
}

func importSetValue(m *legacy.Import) {
	importOpenEnds(m, "steps")
	if values := m.Input("ValueTensor"); values != nil {
		delete(m.Args, "shape")
		m.Args["values"] = values
		m.SetOutput("Out", m.B.Value("set_value_with_tensor", m.Args))
		return
	}
	m.Args["values"] = m.Values()
}

func inferSetValue(m *op.Meta) error {
	m.SetLike("out", "x")
	_, err := assigned(m.Args, setValueBounds.peek(m.Args), strided.Over(m.Shape("x")))
	return err
}

func dimsSetValue(o *symbolic.Op) {
	o.Set("out", o.Dims("x")...)
	part, values := setValueBounds.dims(o, o.Dims("x"), o.Ints("none_axes")), o.Dims("values")
	if o.Type("values").Kind == ir.Absent {
		values = o.Sizes("shape")
	}
	o.Require(dim.Or(symbolic.Fills(values, part), dim.Not(dim.Product(part...))))
}

// assigned returns the part of x that is overwritten, and checks that the values fit it.
func assigned(in *op.Args, b bounds, x strided.Window) (strided.Window, error) {
	part, err := b.apply(x, in.Ints("none_axes"))
	if err != nil {
		return part, err
	}
	shape := in.Shape("values")
	if in.Type("values").Kind == ir.Absent {
		shape = in.Ints("shape")
	}
	if part.Shape.Len() != 0 && !infermeta.BroadcastsTo(shape, part.Shape) {
		return part, fmt.Errorf("values has the shape %v, want one that broadcasts to %v", shape, part.Shape)
	}
	return part, nil
}

// newValues returns the values, in the dtype of x, from an attribute or an operand whose contents are known.
func newValues(in *op.Args) (*tensor.Tensor, error) {
	if values := in.Tensor("values"); values != nil {
		return values.As(in.DType("x")), nil
	}
	return infermeta.Literal(ir.AsArray(in.Attr("values")), in.DType("x"), in.Ints("shape"))
}

var setValueKernels = []op.Kernel{
	lowering.Kernel(tensor.AllDTypes, lowerSetValue), lowering.Kernel(tensor.AllDTypes, lowerUpdate), op.OnHost(tensor.AllDTypes, runSetValue),
}

// valuesIn returns the values in a plan, in the dtype of x.
func valuesIn(l *lowering.Call) (driver.Tensor, error) {
	if values := l.InAs("values", l.DType("x")); values.Buffer != driver.None {
		return values, nil
	}
	literal, err := newValues(l.Args)
	if err != nil {
		return driver.Tensor{}, err
	}
	return l.Constant(literal), nil
}

func lowerSetValue(l *lowering.Call) error {
	b := setValueBounds.read(l.Args)
	out := strided.Of(l.Out("out"))
	part, err := assigned(l.Args, b, out)
	if err != nil {
		return err
	}
	values, err := valuesIn(l)
	if err != nil {
		return err
	}
	strided.Copy(l, out, strided.Of(l.In("x")))
	strided.Copy(l, part, strided.Of(values))
	return nil
}

func runSetValue(c *op.Call) error {
	part, err := assigned(c.Args, setValueBounds.read(c.Args), strided.Over(c.Shape("x")))
	if err != nil {
		return err
	}
	values, err := newValues(c.Args)
	if err != nil {
		return err
	}
	out := c.Result("out")
	copy(out.Bytes(), c.Tensor("x").Bytes())
	strided.Move(out, part, values, strided.Over(values.Shape()))
	return nil
}

func setValueNames(values string) op.Names {
	return op.Names{
		"x": "Input", "values": values,
		"starts": "StartsTensorList[]|starts", "ends": "EndsTensorList[]|ends", "steps": "StepsTensorList[]|steps",
	}
}

func exportSetValue(in *op.Args, m *legacy.Export) {
	exportOpenEnds("steps")(in, m)
	m.Attrs["dtype"] = ir.DataType(in.DType("x"))
}
