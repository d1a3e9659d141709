// Package params reads and writes Paddle's weights files: .pdiparams, __params__, and the files of single parameters.
// Such a file holds tensors back to back, with no names and no count.
package params

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Declared is what a program says of one of its parameters.
type Declared struct {
	Name string
	Type ir.Type
}

var errCutOff = errors.New("the file is cut off")

// quotedBytes is how much of a file of another kind is shown. Often it is a server's complaint.
const quotedBytes = 40

// Read returns the given parameters, which a file of size bytes holds in that order.
// Each is read straight into its tensor, once its header is seen to fit both the declaration and the file.
func Read(r io.Reader, size int64, declared []Declared) ([]*tensor.Tensor, error) {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(quotedBytes); len(head) > 0 && head[0] != 0 { // a failure to read shows again below
		return nil, fmt.Errorf("this is not a Paddle weights file: it starts with %q", head)
	}
	in := &input{r: buffered, left: size}
	tensors := make([]*tensor.Tensor, len(declared))
	for i, param := range declared {
		if in.left == 0 {
			return nil, fmt.Errorf("the file ends after %d of the program's %d parameters: it is cut off, or holds another model's weights", i, len(declared))
		}
		var err error
		if tensors[i], err = in.tensor(param.Type); err != nil {
			return nil, fmt.Errorf("parameter %s: %w", param.Name, err)
		}
	}
	if in.left > 0 {
		return nil, fmt.Errorf("%d bytes follow the last of the program's %d parameters: are these another model's weights?", in.left, len(declared))
	}
	return tensors, nil
}

// input is the part of a file that is not read yet. After its first error it gives only zeros.
type input struct {
	r    io.Reader
	left int64
	err  error
}

func (in *input) tensor(want ir.Type) (*tensor.Tensor, error) {
	in.version()
	lod := in.lod()
	in.version()
	desc := in.bytes(uint64(in.uint32()))
	if in.err != nil {
		return nil, in.err
	}
	found, err := parseDesc(desc)
	if err != nil {
		return nil, err
	}
	if !fits(want, found) {
		return nil, fmt.Errorf("the file has %v, the program wants %v: are these another model's weights?", found, want)
	}
	t, err := in.elements(found)
	if err == nil && quantised(want, found) {
		t, err = widened(t, want.DType)
	}
	if err != nil {
		return nil, err
	}
	return t.WithLoD(lod...)
}

// elements reads those of a tensor whose header has been read.
func (in *input) elements(found ir.Type) (*tensor.Tensor, error) {
	size, err := found.Shape.Bytes(found.DType)
	if err != nil {
		return nil, err
	}
	if int64(size) > in.left {
		return nil, fmt.Errorf("%w: %v takes %d bytes, and %d are left", errCutOff, found, size, in.left)
	}
	t, err := tensor.Zeros(found.DType, found.Shape...)
	if err != nil {
		return nil, err
	}
	if in.fill(t.Bytes()); in.err != nil {
		return nil, in.err
	}
	if t.DType() == tensor.Bool && slices.ContainsFunc(t.Bytes(), func(b byte) bool { return b > 1 }) {
		return nil, errors.New("a bool is neither 0 nor 1")
	}
	return t, nil
}

// fits is lenient about dimensions of 1. Paddle never compares a weight with its declaration, and files from before
// it had 0-D tensors, or from its quantisers, differ in those.
func fits(want, found ir.Type) bool {
	if quantised(want, found) {
		found.DType = want.DType
	}
	return want.Admits(found) || want.DType == found.DType && slices.Equal(squeezed(want.Shape), squeezed(found.Shape))
}

func squeezed(shape tensor.Shape) tensor.Shape {
	return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
}

// quantised reports whether the file has int8 for a weight that is declared as floats. Paddle's quantisation-aware
// training saves weights so.
func quantised(want, found ir.Type) bool {
	return found.DType == tensor.Int8 && tensor.Floats.Has(want.DType)
}

// widened is like [tensor.Tensor.As], which would panic for want of memory.
func widened(t *tensor.Tensor, dtype tensor.DType) (*tensor.Tensor, error) {
	wide, err := tensor.Zeros(dtype, t.Shape()...)
	if err != nil {
		return nil, err
	}
	return wide, wide.CopyFrom(t)
}

func (in *input) version() {
	if version := in.uint32(); version != 0 && in.err == nil {
		in.err = fmt.Errorf("the file is damaged: a tensor has the version %d, want 0", version)
	}
}

// maxLevels is far above the two levels of sequences that models have.
const maxLevels = 32

func (in *input) lod() [][]int {
	count := in.uint64()
	if count > maxLevels {
		in.err = fmt.Errorf("%d LoD levels are past the limit of %d", count, maxLevels)
		return nil
	}
	var levels [][]int
	for range count {
		var level []int
		for data := in.bytes(in.uint64()); len(data) >= 8; data = data[8:] {
			level = append(level, int(binary.LittleEndian.Uint64(data)))
		}
		levels = append(levels, level)
	}
	return levels
}

func (in *input) uint32() uint32 {
	var field [4]byte
	in.fill(field[:])
	return binary.LittleEndian.Uint32(field[:])
}

func (in *input) uint64() uint64 {
	var field [8]byte
	in.fill(field[:])
	return binary.LittleEndian.Uint64(field[:])
}

func (in *input) bytes(size uint64) []byte {
	if in.err == nil && size > uint64(in.left) {
		in.err = errCutOff
	}
	if in.err != nil {
		return nil
	}
	var data []byte
	data, in.err = memory.Allocate(int(size))
	in.fill(data)
	return data
}

func (in *input) fill(data []byte) {
	if in.err != nil {
		return
	}
	_, in.err = io.ReadFull(in.r, data)
	in.left -= int64(len(data))
	if in.left < 0 || errors.Is(in.err, io.EOF) || errors.Is(in.err, io.ErrUnexpectedEOF) {
		in.err = errCutOff
	}
	if in.err != nil {
		clear(data)
	}
}

// Write writes tensors in the order given.
func Write(w io.Writer, tensors []*tensor.Tensor) error {
	for _, t := range tensors {
		if _, err := w.Write(header(t)); err != nil {
			return err
		}
		if _, err := w.Write(t.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func header(t *tensor.Tensor) []byte {
	const version = 0
	order := binary.LittleEndian
	out := order.AppendUint32(nil, version)
	out = order.AppendUint64(out, uint64(len(t.LoD())))
	for _, level := range t.LoD() {
		out = order.AppendUint64(out, uint64(8*len(level)))
		for _, offset := range level {
			out = order.AppendUint64(out, uint64(offset))
		}
	}
	desc := formatDesc(t)
	out = order.AppendUint32(out, version)
	out = order.AppendUint32(out, uint32(len(desc)))
	return append(out, desc...)
}
