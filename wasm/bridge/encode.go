//go:build js

package main

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"syscall/js"

	"github.com/pir/pir/core/tensor"
)

// encode copies a Go value. Structs and maps become objects, slices arrays, and a nil pointer null.
// It goes as JSON, since a call into JavaScript for each part would be many times slower. It does without
// encoding/json, which would be a tenth of the download.
func encode(value any) js.Value {
	var e encoder
	e.value(reflect.ValueOf(value))
	return js.Global().Call("revive", string(e.text), e.others)
}

type encoder struct {
	text []byte
	// others holds what JSON cannot. In the text, {"$":i} stands for each.
	others []any
}

// rawTensor is what toTensor takes and fromTensor gives, in js/src/tensor.ts.
type rawTensor struct {
	DType tensor.DType
	Shape []int
	LoD   [][]int `json:"lod,omitzero"`
	Bytes []byte
}

var (
	tensorType = reflect.TypeFor[*tensor.Tensor]()
	dtypeType  = reflect.TypeFor[tensor.DType]()
	bytesType  = reflect.TypeFor[[]byte]()
)

func (e *encoder) value(v reflect.Value) {
	switch v.Type() {
	case tensorType:
		t := v.Interface().(*tensor.Tensor)
		e.other(js.Global().Call("toTensor", encode(rawTensor{t.DType(), t.Shape(), t.LoD(), t.Bytes()})))
	case dtypeType:
		e.string(v.Interface().(tensor.DType).String())
	case bytesType:
		array := js.Global().Get("Uint8Array").New(v.Len())
		js.CopyBytesToJS(array, v.Bytes())
		e.other(array)
	default:
		e.byKind(v)
	}
}

func (e *encoder) byKind(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		e.text = strconv.AppendBool(e.text, v.Bool())
	case reflect.Int, reflect.Int64:
		e.text = strconv.AppendInt(e.text, v.Int(), 10)
	case reflect.Float32, reflect.Float64:
		e.float(v.Float())
	case reflect.String:
		e.string(v.String())
	case reflect.Slice, reflect.Array:
		e.array(v)
	case reflect.Map:
		e.mapping(v)
	case reflect.Struct:
		e.structure(v)
	default:
		e.pointer(v)
	}
}

func (e *encoder) other(value any) {
	e.text = fmt.Appendf(e.text, `{"$":%d}`, len(e.others))
	e.others = append(e.others, value)
}

func (e *encoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.other(f)
	} else {
		e.text = strconv.AppendFloat(e.text, f, 'g', -1, 64)
	}
}

func (e *encoder) string(s string) {
	e.text = append(e.text, '"')
	for _, c := range []byte(s) {
		switch {
		case c == '\n':
			e.text = append(e.text, `\n`...)
		case c < ' ':
			e.text = fmt.Appendf(e.text, `\u%04x`, c)
		case c == '"' || c == '\\':
			e.text = append(e.text, '\\', c)
		default:
			e.text = append(e.text, c)
		}
	}
	e.text = append(e.text, '"')
}

func (e *encoder) pointer(v reflect.Value) {
	switch {
	case v.IsNil():
		e.text = append(e.text, "null"...)
	case v.Type().Implements(residentType):
		e.value(reflect.ValueOf(keep(v)))
	default:
		e.value(v.Elem())
	}
}

func (e *encoder) array(v reflect.Value) {
	e.text = append(e.text, '[')
	for i := range v.Len() {
		e.item(v.Index(i))
	}
	e.close(']')
}

func (e *encoder) mapping(v reflect.Value) {
	var names []string
	for _, key := range v.MapKeys() {
		names = append(names, key.String())
	}
	slices.Sort(names)
	e.text = append(e.text, '{')
	for _, name := range names {
		e.member(name, v.MapIndex(reflect.ValueOf(name)))
	}
	e.close('}')
}

func (e *encoder) structure(v reflect.Value) {
	e.text = append(e.text, '{')
	for _, p := range propertiesOf(v.Type()) {
		if field := v.FieldByIndex(p.index); !p.omitZero || !field.IsZero() {
			e.member(p.name, field)
		}
	}
	e.close('}')
}

func (e *encoder) member(name string, v reflect.Value) {
	e.string(name)
	e.text = append(e.text, ':')
	e.item(v)
}

func (e *encoder) item(v reflect.Value) {
	e.value(v)
	e.text = append(e.text, ',')
}

// close takes the place of the last item's comma.
func (e *encoder) close(bracket byte) {
	e.text = append(bytes.TrimSuffix(e.text, []byte(",")), bracket)
}
