// Package formula reads and computes the expressions in rewrite rules, which are written as in Python.
package formula

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Formula is a parsed expression.
type Formula struct {
	root node
	// Variables and Values list the $names and the %labels that it reads, without those signs.
	Variables, Values []string
}

// A node computes a part of a formula.
type node func(Scope) any

// SyntaxError is an error at a byte of a formula's text.
type SyntaxError struct {
	Offset  int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// maxLength also bounds how deep a formula nests.
const maxLength = 1000

// Parse reads a formula. Every error is a [*SyntaxError].
func Parse(text string) (f *Formula, err error) {
	if len(text) > maxLength {
		return nil, &SyntaxError{0, fmt.Sprintf("the formula is past the limit of %d characters", maxLength)}
	}
	p := &parser{text: text, Formula: &Formula{}}
	p.advance(0)
	if p.root = p.binary(0); p.err == nil && p.token != "" {
		p.want("an operator or the end of the formula")
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.Formula, nil
}

// After an error a parser sees only the end of the text.
type parser struct {
	*Formula
	text, token string
	pos         int
	err         *SyntaxError
}

func isWord(c rune) bool {
	return c == '_' || c == '.' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// advance passes n bytes, and finds the next token.
func (p *parser) advance(n int) {
	rest := strings.TrimLeft(p.text[p.pos+n:], " \t\r")
	p.pos, p.token = len(p.text)-len(rest), rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWord))]
	if exponent := rest[len(p.token):]; strings.HasSuffix(p.token, "e") && p.token[0] <= '9' && strings.IndexAny(exponent, "+-") == 0 {
		p.token = rest[:len(rest)-len(strings.TrimLeftFunc(exponent[1:], isWord))]
	}
	if p.token != "" || rest == "" {
		return
	}
	p.token = string([]rune(rest)[:1])
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		p.token = quoted
	}
	for _, operator := range []string{"==", "!=", "<=", ">=", "//"} {
		if strings.HasPrefix(rest, operator) {
			p.token = operator
		}
	}
}

func (p *parser) next() string {
	token := p.token
	p.advance(min(len(token), len(p.text)-p.pos))
	return token
}

func (p *parser) accept(token string) bool {
	return p.token == token && p.next() == token
}

func (p *parser) want(what string) {
	if p.err == nil && p.token == "" {
		p.err = &SyntaxError{p.pos, "the formula ends here, want " + what}
	} else if p.err == nil {
		p.err = &SyntaxError{p.pos, fmt.Sprintf("found %q, want %s", p.token, what)}
	}
	p.pos, p.token = len(p.text), ""
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.want(strconv.Quote(token))
	}
}

// levels lists the binary operators from the loosest to the tightest.
var levels = [][]string{{"or"}, {"and"}, {"==", "!=", "<", "<=", ">", ">=", "in"}, {"+", "-"}, {"*", "/", "//", "%"}}

const comparisons = 2

func (p *parser) binary(level int) node {
	switch {
	case level == len(levels):
		return p.unary()
	case level == comparisons && p.accept("not"):
		operand := p.binary(level)
		return func(s Scope) any { return not(operand(s)) }
	}
	result := p.binary(level + 1)
	for last := node(nil); slices.Contains(levels[level], p.token); {
		operator, right := p.next(), p.binary(level+1)
		if level == comparisons && last != nil { // a < b < c
			result = apply("and", result, apply(operator, last, right))
		} else {
			result = apply(operator, result, right)
		}
		last = right
	}
	return result
}

func (p *parser) unary() node {
	if p.accept("-") {
		return apply("-", constant(Int(0)), p.unary())
	}
	result := p.primary()
	for p.accept("[") {
		result = apply("[]", result, p.binary(0))
		p.expect("]")
	}
	return result
}

func (p *parser) primary() node {
	switch {
	case p.accept("("):
		inner := p.binary(0)
		p.expect(")")
		return inner
	case p.accept("["):
		items := p.list("]")
		return func(s Scope) any { return evalAll(items, s) }
	case p.accept("$"):
		name := p.name(&p.Variables)
		return func(s Scope) any { return s.Variable(name) }
	case p.accept("%"):
		label := p.name(&p.Values)
		return func(s Scope) any { return s.Tensor(label) }
	case functions[p.token] != nil:
		f := functions[p.next()]
		p.expect("(")
		args := p.list(")")
		return func(s Scope) any { return f(evalAll(args, s)) }
	}
	value, ok := literal(p.token)
	if !ok {
		p.want("a number, a string, a dtype, $name, %value, or one of shape, rank, dtype, value, constant, uses, len, min and max")
	}
	p.next()
	return constant(value)
}

func (p *parser) name(read *[]string) string {
	if !strings.ContainsFunc(p.token, isWord) || p.token[0] == '"' {
		p.want("a name")
	}
	*read = append(*read, p.token)
	return p.next()
}

func (p *parser) list(closer string) (items []node) {
	for p.err == nil && !p.accept(closer) {
		if items = append(items, p.binary(0)); p.token != closer {
			p.expect(",")
		}
	}
	return items
}

func constant(value any) node { return func(Scope) any { return value } }

func evalAll(nodes []node, s Scope) []any {
	values := make([]any, len(nodes))
	for i, n := range nodes {
		values[i] = n(s)
	}
	return values
}
