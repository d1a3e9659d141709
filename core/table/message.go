package table

import (
	"encoding/binary"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The transport's channels that tables use.
const (
	requests driver.Channel = iota + 1
	replies
	meetings
)

// kind says what a request asks for.
type kind int64

const (
	push kind = iota
	pull
)

// message is a request or its reply. Every request gets one reply, in order; that to a push says only that it is applied.
type message struct {
	kind    kind
	table   int
	version int64
	parts   []int
}

// encode writes the message in 64-bit words, and then the values of its parts.
func (m message) encode(values ...[]float32) []byte {
	words := []int64{int64(m.kind), int64(m.table), m.version, int64(len(m.parts))}
	for _, part := range m.parts {
		words = append(words, int64(part))
	}
	pieces := [][]byte{tensor.Must(tensor.New(words, len(words))).Bytes()}
	for _, piece := range values {
		pieces = append(pieces, tensor.Must(tensor.New(piece, len(piece))).Bytes())
	}
	return slices.Concat(pieces...)
}

// decode reads what encode wrote. The values share the memory of data.
func decode(data []byte) (message, []float32) {
	word := func() int64 {
		value := binary.NativeEndian.Uint64(data)
		data = data[8:]
		return int64(value)
	}
	m := message{kind: kind(word()), table: int(word()), version: word(), parts: make([]int, word())}
	for i := range m.parts {
		m.parts[i] = int(word())
	}
	return m, tensor.Values[float32](tensor.Must(tensor.FromBytes(tensor.Float32, data, len(data)/4)))
}
