package formula

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// FromAttr returns an attribute as formulas hold it. One that they cannot compute with stays as it is.
func FromAttr(attr ir.Attr) any {
	switch a := attr.(type) {
	case nil:
		return Unknown
	case ir.Bool, ir.Int32, ir.Int64:
		n, _ := attrconv.Int(a)
		return Int(n)
	case ir.Float32:
		return float64(a)
	case ir.Float64:
		return float64(a)
	case ir.String:
		return string(a)
	case ir.DataType:
		return tensor.DType(a)
	case ir.Array, ir.IntArray:
		return List(ir.AsArray(a), FromAttr)
	}
	return attr
}

// ToAttr is the inverse of [FromAttr]. It reports false for what only a run can tell.
func ToAttr(value any) (ir.Attr, bool) {
	switch v := value.(type) {
	case dim.Expr:
		n, ok := v.Int()
		return ir.Int64(n), ok
	case float64:
		return ir.Float64(v), true
	case string:
		return ir.String(v), true
	case tensor.DType:
		return ir.DataType(v), true
	case []any:
		array := make(ir.Array, len(v))
		for i, item := range v {
			var ok bool
			if array[i], ok = ToAttr(item); !ok {
				return nil, false
			}
		}
		return array, true
	}
	return as[ir.Attr](value, "a number, a string, a dtype or a list"), true
}

// Text writes a value for a message.
func Text(value any) string {
	switch v := value.(type) {
	case string:
		return strconv.Quote(v)
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 32)
	case Tensor:
		return "a tensor"
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Text(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if isUnknown(value) {
		return "not known until the program runs"
	}
	return fmt.Sprint(value)
}
