package ir

import "strings"

// Rule is a rewrite rule as it is written. Package rewrite gives it its meaning.
type Rule struct {
	Name string
	Line int
	// Match holds the ops to look for, and has an argument for each value that they read and do not define.
	// In both blocks a value's name is its label, and no type is inferred.
	Match, Replace *Block
	Conditions     []Formula
}

// Formula is an expression in a [Rule], such as $axis or $(2 * $n), with the place where its text starts.
// As an attribute it stands for its value.
type Formula struct {
	Text         string
	Line, Column int
}

func (Formula) isAttr() {}

// LiteralOp stands, in no block, for an operand of a [Rule] that is written as a number, a list or a formula.
// Its attribute value holds that.
const LiteralOp = "rule.literal"

// ParseRules reads rewrite rules. Every error is a [*ParseError].
func ParseRules(text string) ([]Rule, error) {
	return parse(text, nil, func(p *parser) (rules []Rule) {
		for p.advance(0); p.rest() != "" || len(rules) == 0; {
			rules = append(rules, p.readRule())
		}
		return rules
	})
}

type ruleScope struct {
	match *Block
	// captures takes the values that are not defined. It is nil once the ops to match are read.
	captures *Block
}

// mayShadow lets a replacement use the label of a value that it replaces.
func (s *ruleScope) mayShadow(v *Value) bool {
	return s != nil && s.captures == nil && v.op != nil && v.op.block == s.match
}

func (p *parser) readRule() Rule {
	rule := Rule{Line: 1 + p.linesPassed, Match: &Block{}, Replace: &Block{}}
	clear(p.values)
	p.rule = &ruleScope{match: rule.Match, captures: rule.Match}
	p.keyword("rule")
	if p.sees(`"`) {
		rule.Name = p.quoted("a name")
	} else if rule.Name = p.word("the rule's name"); p.sees("{") {
		p.found(`a name for the rule, and then "match"`)
	}
	p.keyword("match")
	p.ruleOps(rule.Match)
	p.rule.captures = nil
	for p.peekWord() == "where" {
		p.pos += len("where")
		rule.Conditions = append(rule.Conditions, p.formulaUntil(func(c byte, _ int) bool { return c == '#' }))
	}
	p.keyword("replace")
	p.ruleOps(rule.Replace)
	return rule
}

func (p *parser) keyword(word string) {
	if p.peekWord() != word {
		p.found(`"` + word + `"`)
	}
	p.advance(len(word))
}

func (p *parser) ruleOps(block *Block) {
	p.expect("{")
	block.Append(p.op(0))
	p.ops(block, 0)
	p.expect("}")
}

func (p *parser) literal() *Value {
	if !strings.ContainsAny(p.rest()[:min(len(p.rest()), 1)], "$[(+-.0123456789tfi") {
		p.want("a value such as %0, a number, a list or a formula such as $n")
	}
	line := 1 + p.linesPassed
	attr, _ := p.attr(0)
	op := NewOp(LiteralOp, nil, Attrs{"value": attr}, Type{})
	op.Line = line
	return op.Result(0)
}

// formula reads $name or $(expression).
func (p *parser) formula() Formula {
	if !p.sees("$(") {
		return p.formulaUntil(func(c byte, _ int) bool { return c != '$' && wordLength(string(c)) == 0 })
	}
	p.pos++
	opened := false
	return p.formulaUntil(func(_ byte, depth int) bool {
		closed := opened && depth == 0
		opened = true
		return closed
	})
}

// formulaUntil takes the text up to the end of the line, or to a character outside strings that ends it.
func (p *parser) formulaUntil(ends func(c byte, depth int) bool) Formula {
	rest, length, depth, quoted := p.rest(), 0, 0, false
	for ; length < len(rest) && rest[length] != '\n' && (quoted || !ends(rest[length], depth)); length++ {
		switch c := rest[length]; {
		case c == '"':
			quoted = !quoted
		case !quoted && c == '(':
			depth++
		case !quoted && c == ')':
			depth--
		}
	}
	f := Formula{Text: rest[:length], Line: 1 + p.linesPassed, Column: p.pos - strings.LastIndexByte(p.text[:p.pos], '\n')}
	p.advance(length)
	return f
}
