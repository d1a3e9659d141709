package overlay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A value is a dict, an *array, a ref, or a token: a name, a number or a string, exactly as it was written.
type (
	value any
	dict  map[token]value
	array []value
	ref   int
	token string
)

var errSyntax = errors.New("PDFium has written something unexpected")

// parser reads objects as PDFium writes them: with no comments, and nested no deeper than it reads them.
type parser struct {
	r   *bufio.Reader
	err error
}

const (
	spaces     = " \t\r\n\f\x00"
	delimiters = "()<>[]/"
)

// peek returns the next byte. At the end it fails, and returns a delimiter.
func (p *parser) peek() byte {
	next, err := p.r.Peek(1)
	if err != nil {
		p.err = errSyntax
		return '/'
	}
	return next[0]
}

func (p *parser) take() byte {
	next := p.peek()
	_, _ = p.r.Discard(1) // peek has seen any failure
	return next
}

func (p *parser) token() token {
	for strings.IndexByte(spaces, p.peek()) >= 0 {
		p.take()
	}
	text := []byte{p.take()}
	switch first := text[0]; {
	case first == '[', first == ']':
	case first == '>', first == '<' && p.peek() == '<':
		text = append(text, p.take())
	case first == '<', first == '(': // PDFium escapes the brackets within a string
		for end := map[byte]byte{'<': '>', '(': ')'}[first]; p.err == nil; {
			next := p.take()
			if text = append(text, next); next == end {
				break
			}
			if next == '\\' {
				text = append(text, p.take())
			}
		}
	default:
		for strings.IndexByte(spaces+delimiters, p.peek()) < 0 {
			text = append(text, p.take())
		}
	}
	return token(text)
}

// number reads one that is not negative.
func (p *parser) number() int {
	n, err := strconv.Atoi(string(p.token()))
	if err != nil || n < 0 {
		p.err = errSyntax
	}
	return n
}

// values reads up to a token that ends them.
func (p *parser) values(end token) (values []value) {
	for next := p.token(); next != end && p.err == nil; next = p.token() {
		if n := len(values); next == "R" && n >= 2 {
			number, _ := strconv.Atoi(fmt.Sprint(values[n-2])) // object 0 is null
			values = append(values[:n-2], ref(number))
		} else {
			values = append(values, p.value(next))
		}
	}
	return values
}

func (p *parser) value(first token) value {
	switch first {
	case "[":
		return new(array(p.values("]")))
	case "<<":
		entries := dict{}
		for pair := range slices.Chunk(p.values(">>"), 2) {
			if key, ok := pair[0].(token); ok && len(pair) == 2 {
				entries[key] = pair[1]
			}
		}
		return entries
	}
	return first
}

func write(out *bytes.Buffer, v value) {
	switch v := v.(type) {
	case dict:
		out.WriteString("<<")
		for _, key := range slices.Sorted(maps.Keys(v)) {
			write(out, key)
			write(out, v[key])
		}
		out.WriteString(">>")
	case *array:
		out.WriteString("[")
		for _, item := range *v {
			write(out, item)
		}
		out.WriteString("]")
	case ref:
		fmt.Fprintf(out, "%d 0 R ", v)
	case token:
		out.WriteString(string(v) + " ")
	}
}
