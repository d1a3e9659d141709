package pirjson

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pir/pir/core/ir"
)

// maxDepth bounds the nesting of JSON values. Each region takes six levels.
const maxDepth = 6*ir.MaxNesting + 64

var errCutOff = errors.New("the JSON is cut off")

// document is JSON text with an index of its values, in the order of the text. A key is indexed as a value is.
// Unlike encoding/json it makes no tree of maps, and lets a tag be read before its data wherever the two stand.
type document struct {
	text  []byte
	spans []span
}

// span says where a value lies in the text, and which span follows the value and all that is within it.
type span struct{ start, end, next uint32 }

// node is a value of a document. The zero node is a member that is not there.
type node struct {
	doc   *document
	index uint32
}

// parse checks the syntax of text, and returns its one value.
func parse(text []byte) (node, error) {
	const typicalSpan = 5
	doc := &document{text: text, spans: make([]span, 0, len(text)/typicalSpan)}
	end, err := doc.scan(0, 0)
	if err != nil {
		return node{}, err
	}
	if end = doc.skipSpace(end); end < len(text) {
		return node{}, doc.unexpected(end, "the end of the file")
	}
	return node{doc: doc}, nil
}

// scan indexes the value at or after pos, and returns the position after it.
func (d *document) scan(pos, depth int) (end int, err error) {
	pos = d.skipSpace(pos)
	index := len(d.spans)
	d.spans = append(d.spans, span{})
	switch d.at(pos) {
	case '{':
		end, err = d.scanItems(pos+1, '}', depth+1)
	case '[':
		end, err = d.scanItems(pos+1, ']', depth+1)
	case '"':
		end, err = d.scanString(pos + 1)
	default:
		end, err = d.scanWord(pos)
	}
	d.spans[index] = span{uint32(pos), uint32(end), uint32(len(d.spans))}
	return end, err
}

func (d *document) scanItems(pos int, closer byte, depth int) (int, error) {
	if depth > maxDepth {
		return 0, fmt.Errorf("the JSON nests deeper than the limit of %d", maxDepth)
	}
	if pos = d.skipSpace(pos); d.at(pos) == closer {
		return pos + 1, nil
	}
	for {
		var err error
		if closer == '}' {
			if pos, err = d.scanKey(pos); err != nil {
				return 0, err
			}
		}
		if pos, err = d.scan(pos, depth); err != nil {
			return 0, err
		}
		switch pos = d.skipSpace(pos); d.at(pos) {
		case closer:
			return pos + 1, nil
		case ',':
			pos++
		default:
			return 0, d.unexpected(pos, "a comma or "+string(closer))
		}
	}
}

func (d *document) scanKey(pos int) (int, error) {
	if pos = d.skipSpace(pos); d.at(pos) != '"' {
		return 0, d.unexpected(pos, "a key in quotes")
	}
	pos, err := d.scan(pos, 0)
	if err != nil {
		return 0, err
	}
	if pos = d.skipSpace(pos); d.at(pos) != ':' {
		return 0, d.unexpected(pos, "a colon")
	}
	return pos + 1, nil
}

func (d *document) scanString(pos int) (int, error) {
	for ; pos < len(d.text); pos++ {
		switch d.text[pos] {
		case '"':
			return pos + 1, nil
		case '\\':
			pos++
		}
	}
	return 0, errCutOff
}

// scanWord passes a number, true, false or null. Whoever reads it checks its spelling.
func (d *document) scanWord(pos int) (int, error) {
	end := pos
	for c := d.at(end); '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || c == '-' || c == '.' || c == '+' || c == 'E'; c = d.at(end) {
		end++
	}
	if end == pos {
		return 0, d.unexpected(pos, "a value")
	}
	return end, nil
}

func (d *document) skipSpace(pos int) int {
	for c := d.at(pos); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = d.at(pos) {
		pos++
	}
	return pos
}

// at returns the byte at pos, or 0 past the end.
func (d *document) at(pos int) byte {
	if pos < len(d.text) {
		return d.text[pos]
	}
	return 0
}

func (d *document) unexpected(pos int, want string) error {
	if pos >= len(d.text) {
		return errCutOff
	}
	return fmt.Errorf("invalid JSON at %s: found %.20q, want %s", d.locate(pos), d.text[pos:], want)
}

func (d *document) locate(pos int) string {
	before := d.text[:pos]
	return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), pos-bytes.LastIndexByte(before, '\n'))
}

// raw returns the value's text.
func (n node) raw() []byte {
	if n.doc == nil {
		return nil
	}
	s := n.doc.spans[n.index]
	return n.doc.text[s.start:s.end]
}

// is reports whether the value starts with the given bracket or quote.
func (n node) is(opener byte) bool {
	return n.doc != nil && n.doc.text[n.doc.spans[n.index].start] == opener
}

// get returns a member of an object.
func (n node) get(key string) node {
	if !n.is('{') {
		return node{}
	}
	spans := n.doc.spans
	for i := n.index + 1; i < spans[n.index].next; i = spans[i+1].next {
		if string(n.doc.text[spans[i].start+1:spans[i].end-1]) == key {
			return node{n.doc, i + 1}
		}
	}
	return node{}
}

// items visits the values of an array. Anything else has none.
func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		if !n.is('[') {
			return
		}
		spans := n.doc.spans
		for i := n.index + 1; i < spans[n.index].next && yield(node{n.doc, i}); {
			i = spans[i].next
		}
	}
}

// item returns the value of an array at a position.
func (n node) item(position int) node {
	for item := range n.items() {
		if position == 0 {
			return item
		}
		position--
	}
	return node{}
}

// len returns the number of values in an array.
func (n node) len() int {
	count := 0
	for range n.items() {
		count++
	}
	return count
}

// unescape resolves the escapes between the quotes of a string.
func unescape(text []byte) ([]byte, bool) {
	var plain []byte
	for {
		before, rest, found := bytes.Cut(text, []byte(`\`))
		plain = append(plain, before...)
		if !found {
			return plain, true
		}
		if i := bytes.IndexByte([]byte(escapeLetters), rest[0]); i >= 0 {
			plain, text = append(plain, escapedBytes[i]), rest[1:]
			continue
		}
		code, rest, ok := cutCodeUnit(text[len(before):])
		if !ok {
			return nil, false
		}
		if low, after, paired := cutCodeUnit(rest); paired && utf16.IsSurrogate(code) {
			code, rest = utf16.DecodeRune(code, low), after
		}
		plain, text = utf8.AppendRune(plain, code), rest
	}
}

// The letters that may follow a backslash, and what each stands for.
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// cutCodeUnit reads \uXXXX from the start of text.
func cutCodeUnit(text []byte) (rune, []byte, bool) {
	digits, ok := bytes.CutPrefix(text, []byte(`\u`))
	if !ok || len(digits) < 4 {
		return 0, nil, false
	}
	code, err := strconv.ParseUint(string(digits[:4]), 16, 16)
	return rune(code), digits[4:], err == nil
}
