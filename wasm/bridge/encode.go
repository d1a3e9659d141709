//go:build js

package main

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"
	"syscall/js"

	"github.com/pir/pir/core/tensor"
)

// Values cross by reflection, and not as JSON, since that would be a tenth of the download.

var (
	jsArray      = js.Global().Get("Array")
	jsObject     = js.Global().Get("Object")
	jsUint8Array = js.Global().Get("Uint8Array")
)

// encode copies a Go value. Structs and maps become objects, slices arrays, and a nil pointer undefined.
func encode(value any) js.Value { return encodeValue(reflect.ValueOf(value)) }

func encodeValue(v reflect.Value) js.Value {
	switch {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return js.Undefined()
	case v.Type().Implements(residentType):
		return js.ValueOf(keep(v))
	}
	switch known := v.Interface().(type) {
	case js.Value:
		return known
	case *tensor.Tensor:
		return js.Global().Call("toTensor", encode(rawTensor{known.DType(), known.Shape(), known.LoD(), known.Bytes()}))
	case tensor.DType:
		return js.ValueOf(known.String())
	case []byte:
		bytes := jsUint8Array.New(len(known))
		js.CopyBytesToJS(bytes, known)
		return bytes
	}
	return encodeKind(v)
}

func encodeKind(v reflect.Value) js.Value {
	switch v.Kind() {
	case reflect.Bool:
		return js.ValueOf(v.Bool())
	case reflect.Int, reflect.Int64:
		return js.ValueOf(v.Int())
	case reflect.Float32, reflect.Float64:
		return js.ValueOf(v.Float())
	case reflect.String:
		return js.ValueOf(v.String())
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = encodeValue(v.Index(i))
		}
		return js.ValueOf(items)
	case reflect.Map:
		return encodeMap(v)
	case reflect.Struct:
		object := jsObject.New()
		for name, field := range properties(v) {
			if !field.omitZero || !field.IsZero() {
				object.Set(name, encodeValue(field.Value))
			}
		}
		return object
	}
	return encodeValue(v.Elem())
}

// encodeMap defines properties in place of setting them, since a model may call anything __proto__.
func encodeMap(v reflect.Value) js.Value {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	entries := make([]any, len(keys))
	for i, key := range keys {
		entries[i] = jsArray.New(key.String(), encodeValue(v.MapIndex(key)))
	}
	return jsObject.Call("fromEntries", entries)
}

// rawTensor is what toTensor takes and fromTensor gives, in js/src/tensor.ts.
type rawTensor struct {
	DType tensor.DType
	Shape []int
	LoD   [][]int `json:"lod,omitzero"`
	Bytes []byte
}

type property struct {
	reflect.Value
	omitZero bool
}

// properties visits the fields of a struct, and of those that it embeds, as its json tags say.
// One without a tag has its own name, in JavaScript's spelling.
func properties(v reflect.Value) iter.Seq2[string, property] {
	return func(yield func(string, property) bool) {
		for _, field := range layoutOf(v.Type()) {
			if !yield(field.name, property{v.FieldByIndex(field.index), field.omitZero}) {
				return
			}
		}
	}
}

type fieldLayout struct {
	name     string
	index    []int
	omitZero bool
}

var layouts = map[reflect.Type][]fieldLayout{}

func layoutOf(t reflect.Type) []fieldLayout {
	if layouts[t] == nil {
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.Anonymous && name != "-" {
				name = cmp.Or(name, lowerFirst(field.Name))
				layouts[t] = append(layouts[t], fieldLayout{name, field.Index, options == "omitzero"})
			}
		}
	}
	return layouts[t]
}

// lowerFirst turns TimeoutMs into timeoutMs, and the likes of ID and DType into id and dtype.
func lowerFirst(name string) string {
	if len(name) > 1 && name[1] < 'a' {
		return strings.ToLower(name)
	}
	return strings.ToLower(name[:1]) + name[1:]
}
