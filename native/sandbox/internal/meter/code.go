package meter

import (
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// Between two calls of the host a module makes so many turns of loops, and moves at most a piece in each.
const (
	turns      = 4096
	pieceBytes = 4096
)

// The functions that a module gains, in order.
const (
	refillFunction = iota
	copyFunction
	fillFunction
)

// The parameters of the last two.
const (
	to = iota
	source
	size
)

// meter has the indices that the added code needs.
type meter struct {
	// yield is the host's function, and counter the new global.
	yield, counter           int
	firstType, firstFunction int
}

// additions returns the entries that a section gains.
func (m *meter) additions(id byte) [][]byte {
	switch id {
	case wasmfile.TypeSection:
		return [][]byte{{functionType, 0, 0}, {functionType, 3, i32, i32, i32, 0}}
	case wasmfile.FunctionSection:
		return [][]byte{wasmfile.AppendNumber(nil, m.firstType), wasmfile.AppendNumber(nil, m.firstType+1), wasmfile.AppendNumber(nil, m.firstType+1)}
	case wasmfile.GlobalSection:
		return [][]byte{code{i32, mutable}.constant(turns).op(end)}
	case wasmfile.CodeSection:
		return [][]byte{function(m.refill()), function(m.copy()), function(m.fill())}
	default:
		return nil
	}
}

// function returns the entry of one that has no locals but its parameters.
func function(body code) []byte { return wasmfile.AppendSized(nil, append(code{0}, body.op(end)...)) }

// turn is what each loop starts with.
func (m *meter) turn() code {
	return code{}.op(globalGet, m.counter).constant(1).op(i32Sub).op(globalSet, m.counter).
		op(globalGet, m.counter).op(i32IsZero).op(ifThen, noResult).op(call, m.firstFunction+refillFunction).op(end)
}

func (m *meter) refill() code {
	return code{}.constant(turns).op(globalSet, m.counter).op(call, m.yield).op(drop)
}

// inPieces repeats move, with size already lowered by a piece, until at most one piece is left.
func (m *meter) inPieces(move code) code {
	test := code{}.get(size).constant(pieceBytes).op(i32Above).op(ifThen, noResult)
	return slices.Concat(code{}.op(loop, noResult), m.turn(), test, step(size, i32Sub), move).op(br, 1).op(end).op(end)
}

// step moves a parameter by a piece.
func step(local int, op opcode) code {
	return code{}.get(local).constant(pieceBytes).op(op).op(localSet, local)
}

// copy starts at the end that keeps an overlap intact.
func (m *meter) copy() code {
	last := code{}.get(to, size).op(i32Add).get(source, size).op(i32Add).constant(pieceBytes).op(memoryCopy, 0, 0)
	first := slices.Concat(code{}.get(to, source).constant(pieceBytes).op(memoryCopy, 0, 0), step(to, i32Add), step(source, i32Add))
	either := slices.Concat(code{}.get(to, source).op(i32Above).op(ifThen, noResult), last.op(orElse), first.op(end))
	return m.inPieces(either).get(to, source, size).op(memoryCopy, 0, 0)
}

func (m *meter) fill() code {
	last := code{}.get(to, size).op(i32Add).get(source).constant(pieceBytes).op(memoryFill, 0)
	return m.inPieces(last).get(to, source, size).op(memoryFill, 0)
}

// rewriteCode meters each function of the code section.
func (m *meter) rewriteCode(content []byte) ([]byte, error) {
	r, turn := read(content), m.turn()
	out := wasmfile.AppendNumber(make([]byte, 0, len(content)+len(content)/16), r.Number())
	var metered code
	for r.More() {
		body := read(r.Sized())
		if metered = m.appendFunction(metered[:0], body, turn); body.Err != nil {
			return nil, body.Err
		}
		out = wasmfile.AppendSized(out, metered)
	}
	return out, r.Err
}

func (m *meter) appendFunction(out code, body *reader, turn code) code {
	body.SkipNumbers(2 * body.Number()) // the count and type of each group of locals
	copied, smallConstant := 0, false
	for body.More() {
		start := body.At
		op := body.instruction()
		switch {
		case op == loop:
			out, copied = append(append(out, body.Data[copied:body.At]...), turn...), body.At
		case op == memoryCopy && !smallConstant:
			out, copied = append(out, body.Data[copied:start]...).op(call, m.firstFunction+copyFunction), body.At
		case op == memoryFill && !smallConstant:
			out, copied = append(out, body.Data[copied:start]...).op(call, m.firstFunction+fillFunction), body.At
		}
		// Go moves structs so. Two bytes of operand hold less than two pieces.
		smallConstant = op == i32Const && body.At-start <= 3
	}
	return append(out, body.Data[copied:]...)
}
