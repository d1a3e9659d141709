package programdesc

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// reader takes messages apart. After its first error every message seems empty, so the error is checked once.
type reader struct {
	err error
	ops int
}

// field is one field of a message: a number in bits, or else bytes.
type field struct {
	number protowire.Number
	wire   protowire.Type
	bits   uint64
	bytes  []byte
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) fields(data []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(data) > 0 && r.err == nil {
			number, wire, size := protowire.ConsumeTag(data)
			data = r.skip(data, size)
			f := field{number: number, wire: wire}
			if data = r.value(&f, data); r.err != nil || !yield(f) {
				return
			}
		}
	}
}

// value reads a field's value, and returns the bytes after it.
func (r *reader) value(f *field, data []byte) []byte {
	var size int
	switch f.wire {
	case protowire.VarintType:
		f.bits, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		f.bits, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(data)
		f.bits = uint64(bits)
	case protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(data)
	default:
		r.fail("field %d has the wire type %d, which Paddle never writes", f.number, f.wire)
	}
	return r.skip(data, size)
}

// skip drops the bytes that protowire consumed. A negative size is its code for an error.
func (r *reader) skip(data []byte, size int) []byte {
	switch {
	case size >= 0:
		return data[size:]
	case errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF):
		r.fail("it ends in the middle of a field, as a file that was cut off does")
	default:
		r.fail("it has a field that is not protobuf")
	}
	return nil
}

func (r *reader) want(f field, wire protowire.Type) field {
	if f.wire != wire {
		r.fail("field %d has the wire type %d, want %d", f.number, f.wire, wire)
	}
	return f
}

func (r *reader) message(f field) iter.Seq[field] {
	return r.fields(r.want(f, protowire.BytesType).bytes)
}

func (r *reader) text(f field) string { return string(r.want(f, protowire.BytesType).bytes) }

func (r *reader) integer(f field) int { return int(r.want(f, protowire.VarintType).bits) }

func (r *reader) flag(f field) bool { return r.integer(f) != 0 }

// repeated visits the items in a repeated field: itself, or the numbers that are packed in it.
func (r *reader) repeated(f field, wire protowire.Type) iter.Seq[field] {
	return func(yield func(field) bool) {
		if f.wire != protowire.BytesType || wire == protowire.BytesType {
			yield(r.want(f, wire))
			return
		}
		for data := f.bytes; len(data) > 0; {
			item := field{number: f.number, wire: wire}
			if data = r.value(&item, data); r.err != nil || !yield(item) {
				return
			}
		}
	}
}

// message is a message that is being written.
type message []byte

func (m message) put(f field) message {
	m = protowire.AppendTag(m, f.number, f.wire)
	switch f.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(m, uint32(f.bits))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(m, f.bits)
	case protowire.BytesType:
		return protowire.AppendBytes(m, f.bytes)
	}
	return protowire.AppendVarint(m, f.bits)
}

func (m message) integer(number protowire.Number, n int) message {
	return m.put(field{number: number, wire: protowire.VarintType, bits: uint64(n)})
}

func (m message) flag(number protowire.Number, set bool) message {
	return m.put(field{number: number, wire: protowire.VarintType, bits: protowire.EncodeBool(set)})
}

func (m message) bytes(number protowire.Number, data []byte) message {
	return m.put(field{number: number, wire: protowire.BytesType, bytes: data})
}

func (m message) text(number protowire.Number, s string) message { return m.bytes(number, []byte(s)) }
