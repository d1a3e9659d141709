package meter

import (
	"fmt"

	"github.com/pir/pir/native/internal/wasmfile"
)

// reader walks the code of functions.
type reader struct{ wasmfile.Reader }

func read(data []byte) *reader { return &reader{wasmfile.Reader{Data: data}} }

// instruction passes one, and returns its opcode. It knows those that Go's assembler has.
func (r *reader) instruction() opcode {
	switch op := opcode(r.Byte()); op {
	case bulkPrefix:
		return r.bulkInstruction()
	case vectorPrefix:
		r.vectorOperands(r.Number())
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
		r.SkipNumbers(1)
	case op >= firstNumeric && op <= lastNumeric:
	case op >= firstAccess && op < memorySize, op == callIndirect:
		r.SkipNumbers(2)
	case op == end, op == orElse, op == unreachable, op == nop, op == ret, op == drop, op == choose:
	case op == brTable:
		r.SkipNumbers(r.Number() + 1)
	case op == f32Const:
		r.Take(4)
	case op == f64Const:
		r.Take(8)
	default:
		r.Fail(fmt.Errorf("it has the instruction %#x, which Go does not write", op))
	}
}

func (r *reader) bulkInstruction() opcode {
	op := bulkPrefix<<8 | opcode(r.Byte())
	switch {
	case op == memoryCopy:
		r.SkipNumbers(2)
	case op == memoryFill:
		r.SkipNumbers(1)
	case op > lastTruncation:
		r.operands(op)
	}
	return op
}

func (r *reader) vectorOperands(op int) {
	switch {
	case op <= 11, op == 92, op == 93: // loads and stores
		r.SkipNumbers(2)
	case op == 12, op == 13: // a constant, a shuffle
		r.Take(16)
	case op >= 21 && op <= 34: // on one lane
		r.Take(1)
	case op >= 84 && op <= 91: // loads and stores of one lane
		r.SkipNumbers(3)
	}
}
