package onnx

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/tensor"
)

// The field numbers in this file are those of onnx.proto.

// maxFileSize is the most that protobuf reads as one message.
const maxFileSize = math.MaxInt32

// maxInlineSize is the largest tensor that stays with the graph, where shape inference can read it.
const maxInlineSize = 1024

// dataAlignment lets a reader map each external tensor into memory.
const dataAlignment = 4096

var elementTypes = map[tensor.DType]int{
	tensor.Float32: 1, tensor.Uint8: 2, tensor.Int8: 3, tensor.Int16: 5, tensor.Int32: 6, tensor.Int64: 7,
	tensor.Bool: 9, tensor.Float16: 10, tensor.Float64: 11, tensor.BFloat16: 16,
}

// A message is protobuf in pieces, so that weights are not copied on their way to the file.
type message [][]byte

func (m message) size() int64 {
	var total int64
	for _, piece := range m {
		total += int64(len(piece))
	}
	return total
}

func (m message) write(w io.Writer) error {
	for _, piece := range m {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (m message) integer(field protowire.Number, n int) message {
	return append(m, protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(n)))
}

func (m message) float(field protowire.Number, x float64) message {
	return append(m, protowire.AppendFixed32(protowire.AppendTag(nil, field, protowire.Fixed32Type), math.Float32bits(float32(x))))
}

func (m message) nested(field protowire.Number, inner message) message {
	header := protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(inner.size()))
	if inner.size() <= maxInlineSize {
		return append(m, append(header, slices.Concat(inner...)...))
	}
	return append(append(m, header), inner...)
}

func (m message) text(field protowire.Number, s string) message {
	return m.nested(field, message{[]byte(s)})
}

func repeated[T any](m message, field protowire.Number, items []T, put func(message, protowire.Number, T) message) message {
	for _, item := range items {
		m = put(m, field, item)
	}
	return m
}

// encode returns the ModelProto. If a location is given, the larger tensors are in data, the file of that name.
func (b *builder) encode(location string) (model, data message) {
	graph, offset := b.graph.encode(), int64(0)
	for _, constant := range b.initializers {
		t := constant.contents
		proto := repeated(nil, 1, t.Shape(), message.integer).integer(2, elementTypes[t.DType()]).text(8, constant.name)
		if size := int64(len(t.Bytes())); location == "" || size <= maxInlineSize {
			proto = proto.nested(9, message{t.Bytes()})
		} else {
			gap := -offset & (dataAlignment - 1)
			for _, entry := range [][2]string{{"location", location}, {"offset", fmt.Sprint(offset + gap)}, {"length", fmt.Sprint(size)}} {
				proto = proto.nested(13, message{}.text(1, entry[0]).text(2, entry[1]))
			}
			proto, data, offset = proto.integer(14, 1), append(data, make([]byte, gap), t.Bytes()), offset+gap+size
		}
		graph = graph.nested(5, proto)
	}
	opset := message{}.text(1, "").integer(2, b.opset)
	return message{}.integer(1, irVersion(b.opset)).text(2, "pir").nested(7, graph).nested(8, opset), data
}

// irVersion returns the version of the file format that came out with an opset.
func irVersion(opset int) int {
	switch {
	case opset < 15:
		return 7
	case opset < 19:
		return 8
	case opset < 21:
		return 9
	}
	return 10
}

func (g *graph) encode() message {
	var m message
	for _, n := range g.nodes {
		m = m.nested(1, n.encode())
	}
	put := func(m message, field protowire.Number, p port) message { return m.nested(field, p.encode()) }
	return repeated(repeated(m.text(2, g.name), 11, g.inputs, put), 12, g.outputs, put)
}

func (n *node) encode() message {
	m := repeated(repeated(nil, 1, n.inputs, message.text), 2, n.outputs, message.text).text(3, n.outputs[0]).text(4, n.kind)
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		m = m.nested(5, encodeAttr(message{}.text(1, name), n.attrs[name]))
	}
	return m
}

func encodeAttr(m message, attr any) message {
	const kind = 20
	switch a := attr.(type) {
	case float64:
		return m.float(2, a).integer(kind, 1)
	case int:
		return m.integer(3, a).integer(kind, 2)
	case bool:
		return encodeAttr(m, int(protowire.EncodeBool(a)))
	case tensor.DType:
		return encodeAttr(m, elementTypes[a])
	case string:
		return m.text(4, a).integer(kind, 3)
	case *graph:
		return m.nested(6, a.encode()).integer(kind, 5)
	case []int:
		return repeated(m, 8, a, message.integer).integer(kind, 7)
	case []string:
		return repeated(m, 9, a, message.text).integer(kind, 8)
	}
	panic(fmt.Sprintf("an attribute is a %T", attr))
}

func (p port) encode() message {
	element := message{}.integer(1, elementTypes[p.dtype])
	if p.dims != nil {
		var shape message
		for _, dim := range p.dims {
			if size, err := strconv.Atoi(dim); err == nil {
				shape = shape.nested(1, message{}.integer(1, size))
			} else {
				shape = shape.nested(1, message{}.text(2, dim))
			}
		}
		element = element.nested(2, shape)
	}
	t := message{}.nested(1, element)
	if p.sequence {
		t = message{}.nested(4, message{}.nested(1, t))
	}
	return message{}.text(1, p.name).nested(2, t)
}
