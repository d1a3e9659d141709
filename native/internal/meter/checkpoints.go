package meter

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// callsPerCheckpoint bounds the calls and returns between two checkpoints. Between two of those only straight code runs.
const callsPerCheckpoint = 64

// checkpoint is an empty loop.
var checkpoint = code{}.op(loop, noResult).op(end)

// AddCheckpoints returns a copy of any module that cannot run for long without entering a loop, which is the only place
// where wazero's WithCloseOnContextDone looks at the context. The module need not be trusted.
//
// A checkpoint leaves compiled code for the host, so calls and returns only count down to one. An instruction
// that can take long by itself is always followed by one.
func AddCheckpoints(module []byte) ([]byte, error) {
	sections, err := wasmfile.Split(module)
	if err != nil {
		return nil, err
	}
	sections = wasmfile.WithList(sections, wasmfile.GlobalSection)
	imports, globals := wasmfile.Open(sections, wasmfile.ImportSection), wasmfile.Open(sections, wasmfile.GlobalSection)
	c := &checkpointer{imported: len(wasmfile.ImportedFunctions(imports)), counter: globals.Count()}
	if err := cmp.Or(imports.Err, globals.Err); err != nil {
		return nil, err
	}
	c.count = countDown(c.counter, slices.Concat(code{}.constant(callsPerCheckpoint).op(globalSet, c.counter), checkpoint))
	return rewrite(sections, c.appendBody, map[byte][][]byte{wasmfile.GlobalSection: {newCounter(callsPerCheckpoint)}})
}

type checkpointer struct {
	// imported is the number of the host's functions, and counter the index of the new global.
	imported, counter int
	count             code
}

func (c *checkpointer) appendBody(out code, body *reader) code {
	out = append(out, c.count...)
	for in := range body.instructions() {
		switch out = append(out, in.bytes...); {
		case in.op == globalSet && in.index() >= c.counter:
			body.Fail(errors.New("it sets a global that it does not have"))
		case in.op == call && in.index() >= c.imported:
			out = append(out, c.count...)
		case in.op == call, in.op == callIndirect, in.op == memoryGrow, in.op > lastTruncation && !in.small:
			out = append(out, checkpoint...)
		}
	}
	return out
}
