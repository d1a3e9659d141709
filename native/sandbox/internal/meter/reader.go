package meter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

var errMalformed = errors.New("it is cut short or malformed")

// reader walks WebAssembly's binary format. After a failure it is at the end, and gives zeros.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) more() bool { return r.at < len(r.data) }

func (r *reader) fail(err error) {
	if r.at = len(r.data); r.err == nil {
		r.err = err
	}
}

func (r *reader) byte() byte {
	if !r.more() {
		r.fail(errMalformed)
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) take(n int) []byte {
	if n > len(r.data)-r.at {
		r.fail(errMalformed)
		return nil
	}
	r.at += n
	return r.data[r.at-n : r.at]
}

// number reads a count, a size or an index.
func (r *reader) number() int {
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 || n > math.MaxInt32 {
		r.fail(errMalformed)
		return 0
	}
	r.at += size
	return int(n)
}

// sized reads bytes that follow their count.
func (r *reader) sized() []byte { return r.take(r.number()) }

// skipNumbers passes n numbers of any width and sign.
func (r *reader) skipNumbers(n int) {
	for n > 0 && r.err == nil {
		if r.byte() < 0x80 {
			n--
		}
	}
}

// instruction passes one, and returns its opcode. It knows those that Go's assembler has.
func (r *reader) instruction() opcode {
	switch op := opcode(r.byte()); op {
	case bulkPrefix:
		return r.bulkInstruction()
	case vectorPrefix:
		r.vectorOperands(r.number())
		return op
	default:
		r.operands(op)
		return op
	}
}

func (r *reader) operands(op opcode) {
	switch {
	case op >= localGet && op <= globalSet, op == i32Const, op == i64Const, op >= block && op <= ifThen,
		op == br, op == brIf, op == call, op == memorySize, op == memoryGrow:
		r.skipNumbers(1)
	case op >= firstNumeric && op <= lastNumeric:
	case op >= firstAccess && op < memorySize, op == callIndirect:
		r.skipNumbers(2)
	case op == end, op == orElse, op == unreachable, op == nop, op == ret, op == drop, op == choose:
	case op == brTable:
		r.skipNumbers(r.number() + 1)
	case op == f32Const:
		r.take(4)
	case op == f64Const:
		r.take(8)
	default:
		r.fail(fmt.Errorf("it has the instruction %#x, which Go does not write", op))
	}
}

func (r *reader) bulkInstruction() opcode {
	op := bulkPrefix<<8 | opcode(r.byte())
	switch {
	case op == memoryCopy:
		r.skipNumbers(2)
	case op == memoryFill:
		r.skipNumbers(1)
	case op > lastTruncation:
		r.operands(op)
	}
	return op
}

func (r *reader) vectorOperands(op int) {
	switch {
	case op <= 11, op == 92, op == 93: // loads and stores
		r.skipNumbers(2)
	case op == 12, op == 13: // a constant, a shuffle
		r.take(16)
	case op >= 21 && op <= 34: // on one lane
		r.take(1)
	case op >= 84 && op <= 91: // loads and stores of one lane
		r.skipNumbers(3)
	}
}
