package create

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
)

// shapeSlots are the ways in which a legacy op is told its result's shape.
const shapeSlots = "ShapeTensor|ShapeTensorList[]|shape"

// importFillConstant gives full, or full_with_tensor if the shape or the value is a tensor.
func importFillConstant(m *legacy.Import) {
	importStrValue(m)
	dtype, value := m.Args["dtype"], m.Input("ValueTensor")
	var shape any = m.Ints("shape")
	switch list := m.Inputs["ShapeTensorList"]; {
	case m.Input("ShapeTensor") != nil:
		shape = m.Input("ShapeTensor")
	case len(list) > 0:
		shape = list
		if !slices.ContainsFunc(list, func(size *ir.Value) bool { return !size.Type.Admits(list[0].Type) }) {
			shape = m.B.Value("stack", list)
		}
	case value == nil:
		m.Args["shape"] = shape
		return
	}
	if value == nil {
		value = m.B.Value("full", []int{1}, m.Args["value"], dtype)
	}
	m.SetOutput("Out", m.B.Value("full_with_tensor", value, shape, dtype))
}

// importStrValue prefers the value as text, since the attribute value has only 32 bits.
func importStrValue(m *legacy.Import) {
	text := m.Str("str_value")
	if text == "" {
		return
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		m.B.Fail(fmt.Errorf("str_value is %q, want a number", text))
	}
	m.Args["value"] = value
}
