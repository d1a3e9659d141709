package exec

import (
	"encoding/binary"
	"unsafe"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// appendKey adds all that [run.typeOf] tells of the value.
func (v *value) appendKey(key []byte) []byte {
	switch {
	case v.from != nil:
		return append(key, v.from.key...)
	case v.Tensor != nil:
		return appendTensor(key, v.Tensor)
	}
	key = appendInt(append(key, byte(ir.Vector)), len(v.List))
	for _, item := range v.List {
		key = appendTensor(key, item)
	}
	return key
}

// appendTensor gives the key of the tensor's type without its contents.
func appendTensor(key []byte, t *tensor.Tensor) []byte {
	if t == nil {
		return append(key, byte(ir.Absent))
	}
	return appendType(key, ir.Type{Kind: ir.Tensor, DType: t.DType(), Shape: t.Shape(), LoD: t.LoD()})
}

// The ways in which a key tells a tensor's contents.
const (
	noContents = iota
	byValue
	byAddress
)

func appendType(key []byte, t ir.Type) []byte {
	key = append(key, byte(t.Kind))
	if t.Kind == ir.Vector {
		key = appendInt(key, len(t.Items))
		for _, item := range t.Items {
			key = appendType(key, item)
		}
	}
	if t.Kind != ir.Tensor {
		return key
	}
	key = appendInts(appendInts(append(key, byte(t.DType)), t.Shape), t.Partial)
	key = appendInt(key, len(t.LoD))
	for _, level := range t.LoD {
		key = appendInts(key, level)
	}
	switch {
	case t.Const == nil:
		return append(key, noContents)
	case t.Const.Len() <= foldLimit:
		return append(append(key, byValue), t.Const.Bytes()...)
	}
	return binary.AppendUvarint(append(key, byAddress), uint64(uintptr(unsafe.Pointer(t.Const))))
}

func appendInt(key []byte, n int) []byte { return binary.AppendVarint(key, int64(n)) }

func appendInts(key []byte, ints []int) []byte {
	key = appendInt(key, len(ints))
	for _, n := range ints {
		key = appendInt(key, n)
	}
	return key
}
