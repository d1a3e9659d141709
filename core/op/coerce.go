package op

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// attrTypes holds, for each type of a signature, the function that brings an attribute to the form Paddle saves.
var attrTypes = map[string]func(ir.Attr) (ir.Attr, bool){
	"bool": func(a ir.Attr) (ir.Attr, bool) { n, ok := attrconv.Int(a); return ir.Bool(n != 0), ok },
	"int": func(a ir.Attr) (ir.Attr, bool) {
		n, ok := attrconv.Int(a)
		return saturated(n), ok
	},
	"int64":    func(a ir.Attr) (ir.Attr, bool) { n, ok := attrconv.Int(a); return ir.Int64(n), ok },
	"float":    func(a ir.Attr) (ir.Attr, bool) { f, ok := attrconv.Float(a); return ir.Float32(f), ok },
	"double":   func(a ir.Attr) (ir.Attr, bool) { f, ok := attrconv.Float(a); return ir.Float64(f), ok },
	"IntArray": func(a ir.Attr) (ir.Attr, bool) { ints, ok := attrconv.Ints(a); return ir.IntArray(ints), ok },
	"Scalar":   func(a ir.Attr) (ir.Attr, bool) { return a, scalarTensor(a) != nil },
	"str":      exactly[ir.String],
	"DataType": exactly[ir.DataType],
	"Place":    exactly[ir.Place],
}

func exactly[T ir.Attr](a ir.Attr) (ir.Attr, bool) {
	_, ok := a.(T)
	return a, ok
}

// Coerce implements [ir.Dialects].
func (r *Registry) Coerce(opName, attrName string, attr ir.Attr) (ir.Attr, error) {
	s := r.Lookup(opName)
	if s == nil || s.Param(attrName) == nil {
		return attr, nil
	}
	p := s.Param(attrName)
	coerced, ok := p.coerce(attr)
	if ok && !strings.HasPrefix(p.Type, "float") && !strings.HasPrefix(p.Type, "double") && p.Type != "Scalar" {
		before, _ := attrconv.Floats(attr)
		after, _ := attrconv.Floats(coerced)
		ok = slices.Equal(before, after) // neither a fraction nor high bits were cut
	}
	if !ok {
		return nil, fmt.Errorf("the attribute %s cannot hold this: it is %s", attrName, p.Type)
	}
	return coerced, nil
}

// saturated returns the nearest number that an attribute of the type int can hold.
func saturated(n int) ir.Int32 { return ir.Int32(min(max(n, math.MinInt32), math.MaxInt32)) }

// Coerce turns an attribute, or a plain Go value, into an attribute of the parameter's type.
func (p *Param) Coerce(value any) (ir.Attr, error) {
	if attr := toAttr(value); attr != nil {
		if coerced, ok := p.coerce(attr); ok {
			return coerced, nil
		}
	}
	return nil, fmt.Errorf("%s is %T(%v), want %s", p.Name, value, value, p.Type)
}

func (p *Param) coerce(attr ir.Attr) (ir.Attr, bool) {
	element, isList := strings.CutSuffix(p.Type, "[]")
	coerce := attrTypes[element]
	if coerce == nil {
		return nil, false
	}
	if !isList {
		return coerce(attr)
	}
	items := ir.AsArray(attr)
	list := make(ir.Array, len(items))
	for i, item := range items {
		var ok bool
		if list[i], ok = coerce(item); !ok {
			return nil, false
		}
	}
	return list, true
}

func toAttr(value any) ir.Attr {
	switch v := value.(type) {
	case ir.Attr:
		return v
	case bool:
		return ir.Bool(v)
	case int:
		return ir.Int64(v)
	case float64:
		return ir.Float64(v)
	case complex128:
		return ir.Complex(v)
	case string:
		return ir.String(v)
	case tensor.DType:
		return ir.DataType(v)
	case tensor.Shape:
		return ir.IntArray(v)
	case []int:
		return ir.IntArray(v)
	case []bool:
		return toArray(v)
	case []float64:
		return toArray(v)
	case []string:
		return toArray(v)
	}
	return nil
}

func toArray[T any](values []T) ir.Array {
	list := make(ir.Array, len(values))
	for i, v := range values {
		list[i] = toAttr(v)
	}
	return list
}

// scalarTensor returns a number as a tensor of the widest type of its family, or nil if it is no number.
func scalarTensor(attr ir.Attr) *tensor.Tensor {
	switch a := attr.(type) {
	case ir.Complex:
		return tensor.Scalar(complex128(a))
	case ir.Float32:
		return tensor.Scalar(float64(a))
	case ir.Float64:
		return tensor.Scalar(float64(a))
	}
	if n, ok := attrconv.Int(attr); ok {
		return tensor.Scalar(int64(n))
	}
	return nil
}
