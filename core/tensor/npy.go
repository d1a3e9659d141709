package tensor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/memory"
)

const (
	npyMagic = "\x93NUMPY"
	// npyAlignment is the multiple of bytes at which NumPy starts the data.
	npyAlignment = 64
	// maxNPYHeader is far above what the longest shape needs.
	maxNPYHeader = 1 << 16
	// firstRead is the most memory that a header can claim before any data has arrived.
	firstRead = 16 << 20
)

var errCutOff = errors.New("the .npy data is cut off")

// ReadNPY reads one array in NumPy's .npy format, in either byte order and either C or Fortran order.
// NumPy has no bfloat16: as in Paddle, a uint16 array holds its bits.
func ReadNPY(r io.Reader) (*Tensor, error) {
	text, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	header, err := parseNPYHeader(text)
	if err != nil {
		return nil, err
	}
	size, err := header.shape.Bytes(header.dtype)
	if err != nil {
		return nil, err
	}
	data, err := readGrowing(r, size)
	if err != nil {
		return nil, err
	}
	t := &Tensor{dtype: header.dtype, shape: header.shape, data: data}
	if header.bigEndian {
		t.swapBytes()
	}
	if header.fortranOrder {
		if t.data, err = t.fromColumnMajor(); err != nil {
			return nil, err
		}
	}
	if t.dtype == Bool {
		for i, b := range t.data {
			t.data[i] = min(b, 1)
		}
	}
	return t, nil
}

// WriteNPY writes a tensor in NumPy's .npy format. A bfloat16 tensor is written as its bits, in uint16.
func WriteNPY(w io.Writer, t *Tensor) error {
	const preamble = len(npyMagic) + 4 // the version, and the header's length
	text := npyHeader{dtype: t.dtype, shape: t.shape}.String()
	text += strings.Repeat(" ", npyAlignment-1-(preamble+len(text))%npyAlignment) + "\n"
	header := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text)))
	if _, err := w.Write(append(header, text...)); err != nil {
		return err
	}
	_, err := w.Write(t.data)
	return err
}

func readNPYHeader(r io.Reader) (string, error) {
	start := make([]byte, len(npyMagic)+2)
	n, err := io.ReadFull(r, start)
	switch {
	case errors.Is(err, io.EOF):
		return "", errors.New("the .npy data is empty")
	case n > 0 && start[0] == 0x80:
		return "", errors.New("this is a Python pickle, not a .npy array: save it with numpy.save")
	case !strings.HasPrefix(npyMagic, string(start[:min(n, len(npyMagic))])):
		return "", fmt.Errorf("this is not a .npy array: it starts with %q", start[:n])
	case err != nil:
		return "", cutOff(err)
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("the .npy version is %d, want 1 to 3", version)
	}
	var field [4]byte // version 1 has only two bytes of length
	if _, err := io.ReadFull(r, field[:min(2*version, 4)]); err != nil {
		return "", cutOff(err)
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxNPYHeader {
		return "", fmt.Errorf("a .npy header of %d bytes is past the limit of %d", length, maxNPYHeader)
	}
	text, err := readGrowing(r, int(length))
	return string(text), err
}

// readGrowing reads size bytes. Memory follows the data that arrives, since a short file can claim any size.
func readGrowing(r io.Reader, size int) ([]byte, error) {
	var data []byte
	for len(data) < size {
		larger, err := memory.Allocate(min(size, max(firstRead, 4*len(data))))
		if err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(r, larger[copy(larger, data):]); err != nil {
			return nil, cutOff(err)
		}
		if data = larger; len(data) < size {
			if err := memory.Check(size); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return err
}

func (t *Tensor) swapBytes() {
	width := t.dtype.Size()
	if Complexes.Has(t.dtype) {
		width /= 2
	}
	for number := range slices.Chunk(t.data, width) {
		slices.Reverse(number)
	}
}

// fromColumnMajor returns the data in row-major order, given that its first index varies fastest.
func (t *Tensor) fromColumnMajor() ([]byte, error) {
	width, strides := t.dtype.Size(), t.shape.Strides()
	data, err := memory.Allocate(len(t.data))
	if err != nil {
		return nil, err
	}
	index := make([]int, len(t.shape))
	offset := 0
	for element := range slices.Chunk(t.data, width) {
		copy(data[offset*width:], element)
		for axis, size := range t.shape {
			index[axis]++
			offset += strides[axis]
			if index[axis] < size {
				break
			}
			index[axis] = 0
			offset -= size * strides[axis]
		}
	}
	return data, nil
}
