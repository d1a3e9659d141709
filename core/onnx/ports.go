package onnx

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// declarePorts takes the names of the ports before any other value can.
func (c *converter) declarePorts(model *core.Model, names map[string][]string) error {
	shapes, err := model.Shapes(names)
	if err != nil {
		return err
	}
	for i, input := range model.Inputs() {
		v := value{b: c.builder, name: c.fresh(input.Name), dtype: input.DType}
		c.graph.inputs = append(c.graph.inputs, port{v, dimNames(v.name, input.Shape, shapes.Inputs[i])})
	}
	for i, output := range model.Outputs() {
		name := c.fresh(output.Name)
		c.graph.outputs = append(c.graph.outputs, port{value{name: name}, dimNames(name, output.Shape, shapes.Outputs[i])})
	}
	return nil
}

// dimNames names each unknown dimension by its formula, or failing that after its port and its axis.
func dimNames(name string, shape tensor.Shape, formulas []core.Expr) []string {
	dims := make([]string, len(shape))
	for axis, size := range shape {
		switch {
		case size != tensor.Unknown:
			dims[axis] = strconv.Itoa(size)
		case len(formulas) == len(shape):
			dims[axis] = formulas[axis].String()
		default:
			dims[axis] = name + "_" + strconv.Itoa(axis)
		}
	}
	return dims
}

func (c *converter) connectOutputs(model *core.Model) {
	var fetches []*ir.Op
	for o := range model.Body.Ops() {
		if in := model.Registry.Args(o); in != nil && in.Schema.Traits.Has(op.Fetch) {
			fetches = append(fetches, o)
		}
	}
	column := func(o *ir.Op) int { return model.Registry.Args(o).Int("col") }
	slices.SortStableFunc(fetches, func(a, b *ir.Op) int { return column(a) - column(b) })
	for i, fetch := range fetches {
		output, v := &c.graph.outputs[i], c.values[fetch.Result(0)].copied()
		c.graph.nodes[len(c.graph.nodes)-1].outputs[0] = output.name
		if output.dtype, output.sequence = v.dtype, v.sequence; v.sequence {
			output.dims = nil
		}
	}
}

// withDims returns a model whose inputs have the sizes that are given as numbers, and are open elsewhere.
func withDims(model *core.Model, dims map[string][]string) (*core.Model, error) {
	model = model.Clone()
	for _, name := range slices.Sorted(maps.Keys(dims)) {
		shape := make([]int, len(dims[name]))
		for axis, dim := range dims[name] {
			var err error
			if shape[axis], err = strconv.Atoi(dim); err != nil {
				shape[axis] = tensor.Unknown
			}
		}
		if err := model.FixInput(name, shape...); err != nil {
			return nil, err
		}
	}
	return model, nil
}

// withOpenImages returns a model whose batches of images may have any count, height and width that its ops can
// take, or nil if that changes nothing. ONNX holds an input to its declared sizes and Paddle does not, which
// PaddleOCR relies on.
func withOpenImages(model *core.Model) *core.Model {
	var opened *core.Model
	for _, input := range model.Inputs() {
		if !isImageBatch(input.Shape) || isFixed(model, input.Name) {
			continue
		}
		shape := slices.Clone(input.Shape)
		for _, axis := range []int{0, 2, 3} {
			if shape[axis] != tensor.Unknown && takesOtherSize(model, input, axis) {
				shape[axis] = tensor.Unknown
			}
		}
		if slices.Equal(shape, input.Shape) {
			continue
		}
		if opened == nil {
			opened = model.Clone()
		}
		if opened.FixInput(input.Name, shape...) != nil {
			return nil
		}
	}
	return opened
}

func isImageBatch(shape tensor.Shape) bool {
	return len(shape) == 4 && (shape[1] == 1 || shape[1] == 3)
}

// isFixed reports whether [core.Model.FixInput] has set an input's sizes.
func isFixed(model *core.Model, name string) bool {
	for o := range model.Body.Ops() {
		if o.Attrs["name"] == ir.String(name) && o.Attrs["fixed_shape"] == ir.Bool(true) {
			return true
		}
	}
	return false
}

// takesOtherSize tries a half more, as well as twice the size: that is what PaddleOCR's classifier is given.
func takesOtherSize(model *core.Model, input core.Port, axis int) bool {
	return slices.ContainsFunc([]int{input.Shape[axis] * 3 / 2, input.Shape[axis] * 2}, func(size int) bool {
		shape := slices.Clone(input.Shape)
		shape[axis] = size
		return size != input.Shape[axis] && model.Clone().FixInput(input.Name, shape...) == nil
	})
}
