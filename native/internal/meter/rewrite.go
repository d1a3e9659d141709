package meter

import (
	"slices"

	"github.com/pir/pir/native/internal/wasmfile"
)

// bodyRewriter appends to out what becomes of a function's instructions.
type bodyRewriter func(out code, body *reader) code

// rewrite returns a module with each function rewritten, and with more entries in some sections.
// It only appends to the module's lists, so every index keeps its meaning.
func rewrite(sections []wasmfile.Section, appendBody bodyRewriter, additions map[byte][][]byte) (_ []byte, err error) {
	for i, s := range sections {
		if s.ID == wasmfile.CodeSection {
			if s.Content, err = rewriteCode(s.Content, appendBody); err != nil {
				return nil, err
			}
		}
		sections[i].Content = extend(s.Content, additions[s.ID])
	}
	return wasmfile.Join(sections...), nil
}

func rewriteCode(content []byte, appendBody bodyRewriter) ([]byte, error) {
	r := read(content)
	out := wasmfile.AppendNumber(make([]byte, 0, len(content)+len(content)/16), r.Number())
	var rewritten code
	for r.More() {
		body := read(r.Sized())
		body.SkipNumbers(2 * body.Count()) // the count and type of each group of locals
		if rewritten = appendBody(append(rewritten[:0], body.Data[:body.At]...), body); body.Err != nil {
			return nil, body.Err
		}
		out = wasmfile.AppendSized(out, rewritten)
	}
	return out, r.Err
}

// extend adds entries to a section that is a list.
func extend(content []byte, entries [][]byte) []byte {
	if len(entries) == 0 {
		return content
	}
	r := &wasmfile.Reader{Data: content}
	count := wasmfile.AppendNumber(nil, r.Count()+len(entries))
	return slices.Concat(count, content[r.At:], slices.Concat(entries...))
}

// newCounter returns the entry of a global.
func newCounter(start int) []byte { return code{i32, mutable}.constant(start).op(end) }

// countDown takes one from a global, and runs atZero if nothing is left.
func countDown(counter int, atZero code) code {
	test := code{}.op(globalGet, counter).constant(1).op(i32Sub).op(globalSet, counter).op(globalGet, counter).op(i32IsZero)
	return slices.Concat(test.op(ifThen, noResult), atZero).op(end)
}
