package params

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// ReadCheckpoint returns the arrays of a .pdparams or .pdopt file, which is a Python dictionary pickled with
// protocol 3 or later. It only takes the pickle apart: nothing that the file names is imported or called.
func ReadCheckpoint(data []byte) (map[string]*tensor.Tensor, error) {
	u := unpickler{rest: data, memo: map[uint64]*object{}}
	root, err := u.load()
	if err != nil {
		return nil, err
	}
	arrays := map[string]*tensor.Tensor{}
	for i := 0; i+1 < len(root.items); i += 2 {
		name, state := string(root.items[i].text), root.items[i+1].state
		if state == nil || len(state.items) != arrayFields {
			continue
		}
		if arrays[name], err = decodeArray(state.items); err != nil {
			return nil, fmt.Errorf("the array %s: %w", name, err)
		}
	}
	return arrays, nil
}

// arrayFields counts what NumPy pickles of an array: a version, the shape, the dtype, whether it is in Fortran order, and the bytes.
const arrayFields = 5

var numpyTypes = map[string]tensor.DType{
	"b1": tensor.Bool, "u1": tensor.Uint8, "i1": tensor.Int8, "i2": tensor.Int16, "i4": tensor.Int32, "i8": tensor.Int64,
	"f2": tensor.Float16, "f4": tensor.Float32, "f8": tensor.Float64, "c8": tensor.Complex64, "c16": tensor.Complex128,
	"u2": tensor.BFloat16, // which NumPy lacks
}

func decodeArray(fields []*object) (*tensor.Tensor, error) {
	var shape []int
	for _, size := range fields[1].items {
		shape = append(shape, int(size.number))
	}
	dtype := fields[2]
	if len(dtype.items) == 0 || dtype.state == nil || len(dtype.state.items) < 2 {
		return nil, errors.New("it has no dtype")
	}
	code, order := string(dtype.items[0].text), string(dtype.state.items[1].text)
	if numpyTypes[code] == tensor.Undefined || order == ">" || fields[3].number != 0 {
		return nil, fmt.Errorf("it holds %s%s, want little-endian numbers in C order", order, code)
	}
	return tensor.FromBytes(numpyTypes[code], slices.Clone(fields[4].text), shape...)
}

// An object is any Python value. A dictionary's items are its keys and values in turn, and a call's are its arguments.
type object struct {
	number int64
	text   []byte
	items  []*object
	state  *object
}

type unpickler struct {
	rest  []byte
	stack []*object
	marks []int
	memo  map[uint64]*object
	err   error
}

// maxPickledObjects is far more than the arrays of any model take, and bounds the memory that a small file can ask for.
const maxPickledObjects = 1 << 22

func (u *unpickler) load() (*object, error) {
	for count := 0; u.err == nil; count++ {
		if count > maxPickledObjects {
			return nil, fmt.Errorf("the pickle has more than %d opcodes", maxPickledObjects)
		}
		if opcode := byte(u.unsigned(1)); opcode != '.' {
			u.execute(opcode)
		} else if root := u.top(); u.err == nil {
			return root, nil
		}
	}
	return nil, u.err
}

// operandBytes gives the width of the number that follows each opcode that has one.
var operandBytes = map[byte]uint64{
	0x80: 1, 0x95: 8, 'K': 1, 'M': 2, 'J': 4, 'G': 8, 'q': 1, 'r': 4, 'h': 1, 'j': 4,
	'C': 1, 'B': 4, 0x8e: 8, 0x8c: 1, 'X': 4, 0x8d: 8, 0x8a: 1,
}

// execute follows Python's pickletools, in whose words the opcodes are named.
func (u *unpickler) execute(opcode byte) {
	operand := u.unsigned(operandBytes[opcode])
	switch opcode {
	case 0x80, 0x95: // PROTO, FRAME
	case 'K', 'M', 'J', 'G', 'N', 0x89, '}', ']', ')': // numbers, NONE, NEWFALSE and what is empty
		u.push(object{number: int64(operand)})
	case 0x88: // NEWTRUE
		u.push(object{number: 1})
	case 'C', 'B', 0x8e, 0x8c, 'X', 0x8d, 0x8a: // bytes, strings and LONG1
		u.push(object{text: u.take(operand)})
	case 'c': // GLOBAL
		for range 2 {
			u.take(uint64(bytes.IndexByte(u.rest, '\n') + 1))
		}
		u.push(object{})
	case 0x93: // STACK_GLOBAL
		u.push(object{items: u.pop(2)})
	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.push(object{items: u.pop(int(opcode - 0x84))})
	case 't': // TUPLE
		u.push(object{items: u.popMarked()})
	case 'a': // APPEND
		u.extend(u.pop(1))
	case 's': // SETITEM
		u.extend(u.pop(2))
	case 'e', 'u': // APPENDS, SETITEMS
		u.extend(u.popMarked())
	case 'R': // REDUCE
		u.push(object{items: slices.Clip(u.pop(2)[1].items)})
	case 'b': // BUILD
		state := u.pop(1)[0]
		u.top().state = state
	case 0x94: // MEMOIZE
		u.memo[uint64(len(u.memo))] = u.top()
	case 'q', 'r': // BINPUT, LONG_BINPUT
		u.memo[operand] = u.top()
	case 'h', 'j': // BINGET, LONG_BINGET
		u.stack = append(u.stack, cmp.Or(u.memo[operand], new(object)))
	default:
		u.fail(fmt.Errorf("the pickle has the opcode %#x, which no dictionary of arrays needs", opcode))
	}
}

func (u *unpickler) fail(err error) { u.err = cmp.Or(u.err, err) }

func (u *unpickler) take(count uint64) []byte {
	if count > uint64(len(u.rest)) {
		u.fail(errCutOff)
		return nil
	}
	taken := u.rest[:count]
	u.rest = u.rest[count:]
	return taken
}

func (u *unpickler) unsigned(width uint64) uint64 {
	var word [8]byte
	copy(word[:], u.take(width))
	return binary.LittleEndian.Uint64(word[:])
}

func (u *unpickler) push(o object) { u.stack = append(u.stack, &o) }

// pop returns as many objects as are asked for, even after an error.
func (u *unpickler) pop(count int) []*object {
	if count > len(u.stack) {
		u.fail(errors.New("the pickle is damaged"))
		return slices.Repeat([]*object{{}}, count)
	}
	popped := slices.Clone(u.stack[len(u.stack)-count:])
	u.stack = u.stack[:len(u.stack)-count]
	return popped
}

func (u *unpickler) top() *object {
	u.stack = append(u.stack, u.pop(1)...)
	return u.stack[len(u.stack)-1]
}

func (u *unpickler) popMarked() []*object {
	if len(u.marks) == 0 || u.marks[len(u.marks)-1] > len(u.stack) {
		return u.pop(len(u.stack) + 1)
	}
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.pop(len(u.stack) - mark)
}

func (u *unpickler) extend(items []*object) {
	container := u.top()
	container.items = append(container.items, items...)
}
