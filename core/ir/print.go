package ir

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	indentation = "    "
	nullValue   = "<<NULL VALUE>>"
	nullType    = "<<NULL TYPE>>"
	argPrefix   = "arg_"
)

// String returns the text form, which has all of the program but its weights. [Parse] reads it back.
func (p *Program) String() string {
	out := printer{labels: p.Labels()}
	out.block(p.Body, "")
	out.WriteString("\n")
	return out.String()
}

// Find returns the value that has a label in the text form, such as "%12", or else a [Value.Name].
// A legacy variable may be written many times: its name stands for its last value outside any region, if it has one.
func (p *Program) Find(name string) (*Value, error) {
	for v, label := range p.Labels() {
		if label == name {
			return v, nil
		}
	}
	var found *Value
	for op := range p.Body.Walk() {
		for _, v := range op.results {
			named := v.Name != "" && (v.Name == name || "%"+v.Name == name)
			if named && (found == nil || found.Block() != p.Body || op.block == p.Body) {
				found = v
			}
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the program has no value %q: want a label of its text form, such as %%12, or a variable's name", name)
	}
	return found, nil
}

// Labels returns each value's label in the text form. As in Paddle, results are numbered in order ("%12"),
// and block arguments apart from them ("%arg_0").
func (p *Program) Labels() map[*Value]string {
	labels := map[*Value]string{}
	results, args := 0, 0
	for op := range p.Body.Walk() {
		for _, result := range op.results {
			labels[result] = "%" + strconv.Itoa(results)
			results++
		}
		for _, region := range op.regions {
			for _, arg := range region.block.args {
				labels[arg] = "%" + argPrefix + strconv.Itoa(args)
				args++
			}
		}
	}
	return labels
}

type printer struct {
	strings.Builder
	labels map[*Value]string
}

func (p *printer) block(b *Block, indent string) {
	p.WriteString("{\n")
	if len(b.args) > 0 {
		p.WriteString(indent + "^")
		p.values(b.args, func(v *Value) string { return p.definition(v) + ": " + v.Type.String() })
		p.WriteString("\n")
	}
	for op := range b.Ops() {
		p.op(op, indent+indentation)
	}
	p.WriteString(indent + "}")
}

func (p *printer) op(op *Op, indent string) {
	p.WriteString(indent + "(")
	p.values(op.results, p.definition)
	p.WriteString(") = " + strconv.Quote(op.Name) + " (")
	p.values(op.operands, p.use)
	p.WriteString(") {")
	p.attrs(op.Attrs)
	p.WriteString("} : (")
	p.values(op.operands, typeText)
	p.WriteString(") ->")
	if len(op.results) > 0 {
		p.WriteString(" ")
		p.values(op.results, typeText)
	}
	for i, region := range op.regions {
		if i > 0 {
			p.WriteString(" else")
		}
		p.WriteString(" ")
		p.block(region.block, indent)
	}
	p.WriteString("\n")
}

func (p *printer) values(values []*Value, text func(*Value) string) {
	for i, v := range values {
		if i > 0 {
			p.WriteString(", ")
		}
		p.WriteString(text(v))
	}
}

func (p *printer) attrs(attrs Attrs) {
	for i, name := range slices.Sorted(maps.Keys(attrs)) {
		if i > 0 {
			p.WriteString(",")
		}
		key := name
		if name == "" || wordLength(name) < len(name) {
			key = strconv.Quote(name)
		}
		p.WriteString(key + ":" + AttrText(attrs[name]))
	}
}

func (p *printer) definition(v *Value) string {
	if v.Name == "" {
		return p.labels[v]
	}
	return p.labels[v] + " " + strconv.Quote(v.Name)
}

func (p *printer) use(v *Value) string {
	if v == nil {
		return nullValue
	}
	if label, ok := p.labels[v]; ok {
		return label
	}
	return "<<UNKNOWN VALUE>>" // the program is broken: the value's op is not in it
}

func typeText(v *Value) string {
	if v == nil {
		return nullType
	}
	return v.Type.String()
}
