//go:build js

package main

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"syscall/js"

	"github.com/pir/pir/core/tensor"
)

// A decoder is the inverse of encode. One that is strict refuses a property that its struct lacks.
type decoder struct{ strict bool }

// A misspelt option must not pass for its default. What a callback returns may have more than is needed.
var fromCaller, fromCallback = decoder{strict: true}, decoder{}

// decode leaves the target as it is for undefined and null, unless it wants a tensor.
func (d decoder) decode(source js.Value, target reflect.Value) (err error) {
	switch known := target.Addr().Interface().(type) {
	case *js.Value:
		*known = source
	case **tensor.Tensor:
		*known, err = decodeTensor(source)
	case *tensor.DType:
		*known, err = tensor.ParseDType(show(source))
	case *[]byte:
		*known = make([]byte, source.Length())
		js.CopyBytesToGo(*known, source)
	default:
		if !source.IsUndefined() && !source.IsNull() {
			err = d.decodeKind(source, target)
		}
	}
	return err
}

func (d decoder) decodeKind(source js.Value, target reflect.Value) error {
	kind := target.Kind()
	if kind == reflect.Pointer && target.Type().Implements(residentType) {
		return find(source.Int(), target)
	}
	switch found := kindOf(source); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.decode(source, target.Elem())
	case kind == reflect.Bool && found == "boolean":
		target.SetBool(source.Bool())
	case kind == reflect.String && found == "string":
		target.SetString(source.String())
	case target.CanFloat() && found == "number":
		target.SetFloat(source.Float())
	case target.CanInt() && found == "number" && math.Mod(source.Float(), 1) == 0 && math.Abs(source.Float()) < 1<<53:
		target.SetInt(int64(source.Float()))
	case kind == reflect.Slice && found == "array":
		target.Grow(source.Length()) // an empty one stays nil
		target.SetLen(source.Length())
		return d.decodeItems(source, target)
	case kind == reflect.Array && found == "array":
		return d.decodeItems(source, target)
	case kind == reflect.Map && found == "object":
		return d.decodeMap(source, target)
	case kind == reflect.Struct && found == "object":
		return d.decodeStruct(source, target)
	default:
		return fmt.Errorf("found %s %.40q, want %s", found, show(source), wanted[kind])
	}
	return nil
}

var (
	isArray       = js.Global().Get("Array").Get("isArray")
	unknownOption = js.Global().Get("unknownOption")
)

// kindOf is JavaScript's typeof, but tells an array from an object.
func kindOf(source js.Value) (kind string) {
	defer func() {
		if recover() != nil { // Go has no type for a BigInt
			kind = "bigint"
		}
	}()
	if known := source.Type(); known != js.TypeObject {
		return known.String()
	}
	if isArray.Invoke(source).Bool() {
		return "array"
	}
	return "object"
}

var wanted = map[reflect.Kind]string{
	reflect.Bool: "a boolean", reflect.String: "a string", reflect.Float64: "a number", reflect.Int: "a whole number",
	reflect.Int64: "a whole number", reflect.Slice: "an array", reflect.Array: "an array",
	reflect.Map: "an object", reflect.Struct: "an object",
}

func (d decoder) decodeItems(source js.Value, target reflect.Value) error {
	for i := range target.Len() {
		if err := d.decode(source.Index(i), target.Index(i)); err != nil {
			return within("item "+strconv.Itoa(i), err)
		}
	}
	return nil
}

// decodeMap takes maps whose keys are strings or ints.
func (d decoder) decodeMap(source js.Value, target reflect.Value) error {
	target.Set(reflect.MakeMap(target.Type()))
	names := js.Global().Get("Object").Call("keys", source)
	for i := range names.Length() {
		name := names.Index(i).String()
		key, item := reflect.ValueOf(name), reflect.New(target.Type().Elem()).Elem()
		if target.Type().Key().Kind() == reflect.Int {
			n, err := strconv.Atoi(name)
			if err != nil {
				return fmt.Errorf("found the key %q, want a whole number", name)
			}
			key = reflect.ValueOf(n)
		}
		if err := d.decode(source.Get(name), item); err != nil {
			return within(name, err)
		}
		target.SetMapIndex(key, item)
	}
	return nil
}

func (d decoder) decodeStruct(source js.Value, target reflect.Value) error {
	if d.strict {
		if problem := unknownOption.Invoke(source, namesOf(target.Type())); problem.Truthy() {
			return errors.New(problem.String())
		}
	}
	for _, p := range propertiesOf(target.Type()) {
		if err := d.decode(source.Get(p.name), target.FieldByIndex(p.index)); err != nil {
			return within(p.name, err)
		}
	}
	return nil
}

func within(place string, err error) error { return fmt.Errorf("%s: %w", place, err) }

func decodeTensor(source js.Value) (*tensor.Tensor, error) {
	var raw rawTensor
	if err := invoke(js.Global().Get("fromTensor"), &raw, source); err != nil {
		return nil, err
	}
	t, err := tensor.FromBytes(raw.DType, raw.Bytes, raw.Shape...)
	if err != nil || len(raw.LoD) == 0 {
		return t, err
	}
	return t.WithLoD(raw.LoD...)
}

// invoke calls a JavaScript function, and decodes what it returns into what result points at. A throw is an error.
func invoke(function js.Value, result any, args ...any) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case js.Error:
			err = errors.New(show(cause.Value))
		default:
			panic(cause)
		}
	}()
	return fromCallback.decode(function.Invoke(args...), reflect.ValueOf(result).Elem())
}

// show returns an Error's message, and any other value as text.
func show(v js.Value) string { return js.Global().Call("show", v).String() }
