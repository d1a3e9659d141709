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
	// turn is what each loop starts with.
	turn code
}

// additions returns the entries that each section gains.
func (m *meter) additions() map[byte][][]byte {
	return map[byte][][]byte{
		wasmfile.TypeSection:     {{functionType, 0, 0}, {functionType, 3, i32, i32, i32, 0}},
		wasmfile.FunctionSection: {wasmfile.AppendNumber(nil, m.firstType), wasmfile.AppendNumber(nil, m.firstType+1), wasmfile.AppendNumber(nil, m.firstType+1)},
		wasmfile.GlobalSection:   {newCounter(turns)},
		wasmfile.CodeSection:     {function(m.refill()), function(m.copy()), function(m.fill())},
	}
}

// function returns the entry of one that has no locals but its parameters.
func function(body code) []byte { return wasmfile.AppendSized(nil, append(code{0}, body.op(end)...)) }

func (m *meter) refill() code {
	return code{}.constant(turns).op(globalSet, m.counter).op(call, m.yield).op(drop)
}

// inPieces repeats move, with size already lowered by a piece, until at most one piece is left.
func (m *meter) inPieces(move code) code {
	test := code{}.get(size).constant(pieceBytes).op(i32Above).op(ifThen, noResult)
	return slices.Concat(code{}.op(loop, noResult), m.turn, test, step(size, i32Sub), move).op(br, 1).op(end).op(end)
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

func (m *meter) appendBody(out code, body *reader) code {
	body.exceptions = true
	for in := range body.instructions() {
		switch {
		case in.op == loop:
			out = append(append(out, in.bytes...), m.turn...)
		case in.op == memoryCopy && !in.small:
			out = out.op(call, m.firstFunction+copyFunction)
		case in.op == memoryFill && !in.small:
			out = out.op(call, m.firstFunction+fillFunction)
		default:
			out = append(out, in.bytes...)
		}
	}
	return out
}
