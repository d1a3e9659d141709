package wasmfile

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
)

// ErrMalformed is the error of bytes that break the binary format.
var ErrMalformed = errors.New("it is cut short or malformed")

// Reader walks WebAssembly's binary format. After a failure it is at the end, and gives zeros.
type Reader struct {
	Data []byte
	At   int
	Err  error
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return r.At < len(r.Data) }

// Fail keeps the first error.
func (r *Reader) Fail(err error) {
	if r.At = len(r.Data); r.Err == nil {
		r.Err = err
	}
}

// Byte reads one.
func (r *Reader) Byte() byte {
	if !r.More() {
		r.Fail(ErrMalformed)
		return 0
	}
	r.At++
	return r.Data[r.At-1]
}

// Take reads n bytes.
func (r *Reader) Take(n int) []byte {
	if n > len(r.Data)-r.At {
		r.Fail(ErrMalformed)
		return nil
	}
	r.At += n
	return r.Data[r.At-n : r.At]
}

// Number reads a count, a size or an index. One that is too large for any of those reads as math.MaxInt32.
func (r *Reader) Number() int {
	n, size := binary.Uvarint(r.Data[r.At:])
	if size <= 0 {
		r.Fail(ErrMalformed)
		return 0
	}
	r.At += size
	return int(min(n, math.MaxInt32))
}

// Sized reads bytes that follow their count.
func (r *Reader) Sized() []byte { return r.Take(r.Number()) }

// Count reads the length of a list, and fails if the bytes that are left cannot hold it.
func (r *Reader) Count() int {
	n := r.Number()
	if n > len(r.Data)-r.At {
		r.Fail(ErrMalformed)
		return 0
	}
	return n
}

// Items reads the length of a list, and then yields once for each item, until there is a failure.
func (r *Reader) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range r.Count() {
			if r.Err != nil || !yield(i) {
				return
			}
		}
	}
}

// ValueType reads one. It refuses the types that came after WebAssembly 2.0, which take more than a byte.
func (r *Reader) ValueType() byte {
	const externRef, i32 = 0x6f, 0x7f
	kind := r.Byte()
	if kind < externRef || kind > i32 {
		r.Fail(ErrMalformed)
	}
	return kind
}

// SkipNumbers passes n numbers of any width and sign.
func (r *Reader) SkipNumbers(n int) {
	for n > 0 && r.Err == nil {
		if r.Byte() < 0x80 {
			n--
		}
	}
}
