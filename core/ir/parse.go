package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Parse reads the text form, as [Program.String] or Paddle prints it, and infers the types of its values.
// A type in the text is a hint, and may be left out wherever the op can infer it. With nil dialects nothing is
// inferred, and a number without a type has 64 bits. Every error is a [*ParseError].
func Parse(text string, dialects Dialects) (*Program, error) {
	return parse(text, dialects, func(p *parser) *Program {
		program := p.program()
		p.check(program.Verify(nil))
		if dialects != nil {
			p.infer(program)
		}
		return program
	})
}

func parse[T any](text string, dialects Dialects, read func(*parser) T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *ParseError:
			err = cause
		default:
			panic(cause)
		}
	}()
	return read(&parser{
		scanner:  scanner{text: strings.TrimPrefix(text, "\ufeff")},
		dialects: dialects,
		values:   map[string]*Value{},
		places:   map[*Op]int{},
	}), nil
}

type parser struct {
	scanner
	dialects Dialects
	values   map[string]*Value // those in scope, by label
	defined  []string          // their labels, oldest first
	places   map[*Op]int       // where each op's name stands
	rule     *ruleScope        // while a rewrite rule is read
}

// definition is a value as it is introduced: %label, or %label "name".
type definition struct {
	label, name string
	pos         int
}

func (p *parser) program() *Program {
	program := NewProgram()
	p.advance(0)
	if p.accept("{") {
		p.ops(program.Body, 0)
		p.expect("}")
	} else {
		program.Body.Append(p.op(0))
		p.ops(program.Body, 0)
	}
	if p.rest() != "" {
		p.found("the end of the text")
	}
	return program
}

func (p *parser) ops(block *Block, depth int) {
	for p.rest() != "" && !p.sees("}") {
		block.Append(p.op(depth))
	}
}

func (p *parser) op(depth int) *Op {
	results := p.results()
	place, line := p.pos, 1+p.linesPassed
	op := NewOp(p.quoted(`an op's name in quotes, such as "pd_op.add"`), nil, nil)
	op.Line = line
	if !strings.Contains(op.Name, ".") {
		op.Name = "pd_op." + op.Name
	}
	if p.places[op] = place; len(p.places) > MaxOps {
		p.fail(place, "the program is past the limit of %d ops", MaxOps)
	}
	p.operands(op)
	if p.sees("{") && !p.seesRegion() {
		p.attrs(op)
	}
	types := p.signature(len(results))
	for p.sees("{") || len(op.regions) > 0 && p.accept("else") {
		p.region(op.AddRegion().block, depth+1)
	}
	if types == nil && len(results) > 0 {
		p.requireKnown(op)
		types = make([]Type, len(results))
	}
	for i, result := range results {
		p.define(result, op.AddResult(types[i]))
	}
	return op
}

// results reads "(%0, %1) =". The parentheses may be left out, and all of it if there are no results.
func (p *parser) results() []definition {
	var results []definition
	add := func() { results = append(results, p.definition()) }
	switch {
	case p.accept("("):
		p.list(")", add)
		p.expect("=")
	case p.sees("%"):
		p.list("=", add)
	}
	return results
}

func (p *parser) definition() definition {
	d := definition{pos: p.pos}
	d.label = p.label()
	if p.sees(`"`) && !p.newLine {
		d.name = p.quoted("a name")
	} else if strings.Trim(strings.TrimPrefix(d.label, argPrefix), "0123456789") != "" {
		d.name = d.label // somebody chose this label, and printing will replace it with a number
	}
	return d
}

func (p *parser) label() string {
	const what = "a value, such as %0"
	if !p.accept("%") {
		p.want(what)
	}
	return p.word(what)
}

func (p *parser) define(d definition, v *Value) {
	if old := p.values[d.label]; old != nil && !p.rule.mayShadow(old) {
		p.fail(d.pos, "%%%s is defined already", d.label)
	}
	if v.Name = d.name; p.rule != nil {
		v.Name = d.label
	}
	p.values[d.label] = v
	p.defined = append(p.defined, d.label)
}

func (p *parser) operands(op *Op) {
	if p.seesNextOp() { // its results would pass for operands
		p.want(`"("`)
	}
	p.expect("(")
	p.list(")", func() {
		labelled := p.accept("cond=") || p.accept("inputs=") // as Paddle prints pd_op.while
		if !labelled || !p.sees(")") {
			op.AddOperand(p.use())
		}
	})
}

func (p *parser) use() *Value {
	if p.accept(nullValue) {
		return nil
	}
	if p.rule != nil && !p.sees("%") {
		return p.literal()
	}
	pos := p.pos
	label := p.label()
	if p.values[label] == nil && p.rule != nil && p.rule.captures != nil {
		p.define(definition{label, label, pos}, p.rule.captures.AddArg(Type{}))
	}
	if p.values[label] == nil {
		p.fail(pos, "%%%s is not defined before it is used", label)
	}
	return p.values[label]
}

// seesRegion tells the brace that opens a region from that of attributes, which may be left out.
func (p *parser) seesRegion() bool {
	ahead := p.scanner
	ahead.expect("{")
	if ahead.sees(`"`) {
		ahead.quoted("a name")
	}
	return ahead.sees("^") || ahead.sees("(") || ahead.sees("%")
}

// signature reads ": (operand types) -> result types", of which either half may be left out, and returns the latter.
func (p *parser) signature(results int) []Type {
	if p.accept(":") {
		p.expect("(")
		p.list(")", func() { p.typ(0) })
	}
	pos := p.pos
	if !p.accept("->") || p.peekWord() == "" && !p.sees(nullType) {
		return nil
	}
	types := []Type{p.typ(0)}
	for p.accept(",") {
		types = append(types, p.typ(0))
	}
	if len(types) != results {
		p.fail(pos, "there are %d types for %d results", len(types), results)
	}
	return types
}

func (p *parser) region(block *Block, depth int) {
	if depth > MaxNesting {
		p.fail(p.pos, "regions nest deeper than the limit of %d", MaxNesting)
	}
	outer, opener := len(p.defined), p.pos
	p.expect("{")
	for more := p.accept("^") && !p.newLine; more; more = p.accept(",") {
		p.argument(block)
	}
	p.ops(block, depth)
	if !p.accept("}") {
		p.fail(opener, "this brace is never closed")
	}
	for _, label := range p.defined[outer:] {
		delete(p.values, label)
	}
	p.defined = p.defined[:outer]
}

func (p *parser) argument(block *Block) {
	arg := block.AddArg(Type{})
	p.define(p.definition(), arg)
	if p.sees("{") {
		p.attrs(NewOp("", nil, nil)) // Paddle's bookkeeping for gradients
	}
	if p.accept(":") {
		arg.Type = p.typ(0)
	}
}

// requireKnown fails at an unknown op whose result types are left out, before the ops that read them fail for that.
func (p *parser) requireKnown(op *Op) {
	if p.dialects == nil || len(op.regions) > 0 {
		return
	}
	if _, err := p.dialects.Infer(op); errors.Is(err, ErrUnknownOp) {
		p.fail(p.places[op], "%w %s: its result types cannot be inferred", err, op.Name)
	}
}

// infer keeps the sizes that only the text knows: they may have come from the contents of weights.
func (p *parser) infer(program *Program) {
	written := map[*Value]Type{}
	for op := range p.places {
		for _, result := range op.results {
			written[result] = result.Type
		}
		for _, region := range op.regions {
			for _, arg := range region.block.args {
				written[arg] = arg.Type
			}
		}
	}
	p.check(program.Infer(p.dialects))
	for v, hint := range written {
		v.Type = refine(v.Type, hint)
	}
}

// refine fills in the unknown dimensions of t from a hint that agrees with it.
func refine(t, hint Type) Type {
	if !t.Admits(hint) || len(t.Shape) != len(hint.Shape) {
		return t
	}
	t.Shape, t.Items = slices.Clone(t.Shape), slices.Clone(t.Items)
	for i, d := range t.Shape {
		if d < 0 {
			t.Shape[i] = hint.Shape[i]
		}
	}
	for i, item := range t.Items {
		t.Items[i] = refine(item, hint.Items[i])
	}
	return t
}

// check fails at the innermost op that an error is about.
func (p *parser) check(err error) {
	if err == nil {
		return
	}
	pos := 0
	for at, ok := errors.AsType[*OpError](err); ok; at, ok = errors.AsType[*OpError](at.Err) {
		if place, inText := p.places[at.Op]; inText {
			pos, err = place, fmt.Errorf("%s: %w", at.Op.Name, at.Err)
		}
	}
	panic(p.errorAt(pos, err))
}
