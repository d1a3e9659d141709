// Package compact turns the small messages between ranks into bytes and back. It stands in for encoding/json,
// which would be a tenth of the browser's download. Both sides must use the same types.
package compact

import (
	"encoding/binary"
	"errors"
	"reflect"
)

// Marshal takes integers, booleans, strings, and slices, maps, pointers and structs of those.
// Fields must be exported. An empty slice or map comes back as nil.
func Marshal(value any) []byte { return appendValue(nil, reflect.ValueOf(value)) }

func appendValue(data []byte, v reflect.Value) []byte {
	data = binary.AppendVarint(data, head(v))
	switch v.Kind() {
	case reflect.String:
		data = append(data, v.String()...)
	case reflect.Pointer:
		if !v.IsNil() {
			data = appendValue(data, v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			data = appendValue(data, v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			data = appendValue(appendValue(data, entry.Key()), entry.Value())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			data = appendValue(data, v.Field(i))
		}
	}
	return data
}

// head returns the number that every value starts with: itself, or how many parts follow.
func head(v reflect.Value) int64 {
	switch kind := v.Kind(); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case kind == reflect.Struct:
		return int64(v.NumField())
	case kind != reflect.Bool && kind != reflect.Pointer:
		return int64(v.Len())
	case v.IsZero():
		return 0
	}
	return 1
}

var errMalformed = errors.New("the message is cut off, or of another type")

// Unmarshal fills in the zero value that target points at.
func Unmarshal(data []byte, target any) error {
	r := reader{data: data}
	r.read(reflect.ValueOf(target).Elem())
	if r.failed || len(r.data) > 0 {
		return errMalformed
	}
	return nil
}

type reader struct {
	data   []byte
	failed bool
}

func (r *reader) read(v reflect.Value) {
	n, size := binary.Varint(r.data)
	r.data = r.data[max(size, 0):]
	switch {
	case size <= 0:
		r.failed = true
	case v.CanInt():
		v.SetInt(n)
	case v.CanUint():
		v.SetUint(uint64(n))
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	case n < 0, n > int64(len(r.data)), v.Kind() == reflect.Struct && n != head(v):
		r.failed = true
	case n > 0:
		r.readParts(v, int(n))
	}
}

func (r *reader) readParts(v reflect.Value, n int) {
	switch t := v.Type(); v.Kind() {
	case reflect.String:
		v.SetString(string(r.data[:n]))
		r.data = r.data[n:]
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.read(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, n, n))
		for i := 0; i < n && !r.failed; i++ {
			r.read(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for i := 0; i < n && !r.failed; i++ {
			key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			r.read(key)
			r.read(item)
			v.SetMapIndex(key, item)
		}
	default:
		for i := range n {
			r.read(v.Field(i))
		}
	}
}
