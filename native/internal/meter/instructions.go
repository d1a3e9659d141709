package meter

import (
	"fmt"
	"iter"

	"github.com/pir/pir/native/internal/wasmfile"
)

// reader walks the code of functions. It knows WebAssembly 2.0 and refuses the rest, since an instruction
// that it took for an operand would escape the meter.
type reader struct {
	wasmfile.Reader
	// exceptions lets it pass the instructions of exception handling too.
	exceptions bool
}

func read(data []byte) *reader { return &reader{Reader: wasmfile.Reader{Data: data}} }

type instruction struct {
	op    opcode
	bytes []byte
	// small is set after a constant of less than two pieces, which is the size of a copy or a fill. Go moves structs so.
	small bool
}

// index returns the first operand.
func (in instruction) index() int { return read(in.bytes[1:]).Number() }

func (r *reader) instructions() iter.Seq[instruction] {
	return func(yield func(instruction) bool) {
		for small := false; r.More(); {
			start := r.At
			op := r.skipInstruction()
			if r.Err != nil || !yield(instruction{op, r.Data[start:r.At], small}) {
				return
			}
			const sign = 0x40
			small = op == i32Const && r.At-start <= 3 && r.Data[r.At-1] < sign
		}
	}
}

func (r *reader) skipInstruction() opcode {
	op := opcode(r.Byte())
	switch op {
	case bulkPrefix:
		op = bulkPrefix<<8 | opcode(min(r.Number(), 0xff))
	case vectorPrefix:
		r.vectorOperands()
		return op
	}
	r.operands(op)
	return op
}

func (r *reader) operands(op opcode) {
	switch {
	case op >= localGet && op <= tableSet, op == i32Const, op == i64Const, op == br, op == brIf, op == call, op == memorySize,
		op == memoryGrow, op == refFunc, op == dataDrop, op == memoryFill, op == elemDrop, op >= tableGrow && op <= tableFill:
		r.SkipNumbers(1)
	case op >= firstNumeric && op <= lastNumeric, op >= firstTruncation && op <= lastTruncation:
	case op >= firstAccess && op < memorySize, op == callIndirect, op == memoryInit, op == memoryCopy, op == tableInit, op == tableCopy:
		r.SkipNumbers(2)
	case op == end, op == orElse, op == unreachable, op == nop, op == ret, op == drop, op == choose, op == refIsNull:
	case op >= block && op <= ifThen:
		r.blockType()
	case op == brTable:
		r.SkipNumbers(r.Count() + 1)
	case op == f32Const:
		r.Take(4)
	case op == f64Const:
		r.Take(8)
	case op == refNull:
		r.ValueType()
	case op == chooseTyped:
		for range r.Items() {
			r.ValueType()
		}
	case r.exceptions && (op == throw || op == throwRef || op == tryTable):
		r.exceptionOperands(op)
	default:
		r.Fail(fmt.Errorf("it has the instruction %#x, which is not in WebAssembly 2.0", op))
	}
}

func (r *reader) exceptionOperands(op opcode) {
	const catchAll = 2
	switch op {
	case throw:
		r.SkipNumbers(1)
	case tryTable:
		r.blockType()
		for range r.Items() {
			if r.Byte() < catchAll {
				r.SkipNumbers(1) // the tag
			}
			r.SkipNumbers(1) // the label
		}
	}
}

// blockType passes no type, one value's, or the index of a function's.
func (r *reader) blockType() {
	if r.More() && r.Data[r.At] > noResult && r.Data[r.At] < 0x80 {
		r.ValueType()
	} else {
		r.SkipNumbers(1)
	}
}

func (r *reader) vectorOperands() {
	switch op := r.Byte(); {
	case op <= 11, op == 92, op == 93: // loads and stores
		r.SkipNumbers(2)
	case op == 12, op == 13: // a constant, a shuffle
		r.Take(16)
	case op >= 21 && op <= 34: // on one lane
		r.Take(1)
	case op >= 84 && op <= 91: // loads and stores of one lane
		r.SkipNumbers(2)
		r.Take(1)
	case op >= 0x80 && r.Byte() != 1: // the rest of a number from 128 to 255
		r.Fail(fmt.Errorf("it has a vector instruction that is not in WebAssembly 2.0, or is padded: %w", wasmfile.ErrMalformed))
	}
}
