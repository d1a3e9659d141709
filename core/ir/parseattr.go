package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
)

// numberReaders holds, for each type that may stand in parentheses before a number, how that number is read.
var numberReaders = map[string]func(word string) (Attr, error){
	"Int32": func(word string) (Attr, error) {
		n, err := strconv.ParseInt(word, 10, 32)
		return Int32(n), err
	},
	"Int64": readInt64,
	"Float": func(word string) (Attr, error) {
		f, err := parseFloat(word, 32)
		return Float32(f), err
	},
	"Double":  readFloat64,
	"Complex": readComplex, "Complex64": readComplex, "Complex128": readComplex,
}

func readInt64(word string) (Attr, error) {
	n, err := strconv.ParseInt(word, 10, 64)
	return Int64(n), err
}

func readFloat64(word string) (Attr, error) {
	f, err := parseFloat(word, 64)
	return Float64(f), err
}

func readComplex(word string) (Attr, error) {
	c, err := strconv.ParseComplex(word, 128)
	return Complex(c), err
}

func parseFloat(word string, bits int) (float64, error) {
	return strconv.ParseFloat(strings.Replace(word, "-nan", "nan", 1), bits)
}

func (p *parser) attrs(op *Op) {
	p.expect("{")
	p.list("}", func() {
		pos := p.pos
		name := p.attrName()
		if op.Attrs[name] != nil {
			p.fail(pos, "the attribute %s is given twice", name)
		}
		p.expect(":")
		pos = p.pos
		attr, typed := p.attr(0)
		if !typed && p.dialects != nil {
			var err error
			if attr, err = p.dialects.Coerce(op.Name, name, attr); err != nil {
				p.fail(pos, "%w", err)
			}
		}
		op.Attrs[name] = attr
	})
}

func (p *parser) attrName() string {
	if p.sees(`"`) {
		return p.quoted("a name")
	}
	return p.word("an attribute's name")
}

// attr reads an attribute, and reports whether its text settles its type.
func (p *parser) attr(depth int) (attr Attr, typed bool) {
	if depth > MaxNesting {
		p.fail(p.pos, "attributes nest deeper than the limit of %d", MaxNesting)
	}
	switch {
	case p.rule != nil && p.sees("$"):
		return p.formula(), true
	case p.accept("("):
		return p.castAttr(depth), true
	case p.sees(`"`):
		return String(p.quoted("a string")), true
	case p.accept("Place("):
		return p.place(), true
	case p.accept("["):
		array, allTyped := Array{}, true
		p.list("]", func() {
			item, typed := p.attr(depth + 1)
			array, allTyped = append(array, item), allTyped && typed
		})
		return array, allTyped && len(array) > 0
	}
	return p.plainAttr()
}

// plainAttr reads a truth value, a dtype or a number.
func (p *parser) plainAttr() (attr Attr, typed bool) {
	word := p.peekWord()
	switch word {
	case "true", "false":
		attr = Bool(word == "true")
	case undefinedDType:
		attr = DataType(tensor.Undefined)
	case "-0":
		return p.number(readFloat64, "a number"), false
	default:
		for _, read := range []func(string) (Attr, error){readInt64, readFloat64, readComplex} {
			if number, err := read(word); err == nil {
				p.advance(len(word))
				return number, false
			}
		}
		dtype, err := tensor.ParseDType(word)
		if err != nil {
			p.want("an attribute: a number, true, false, a string in quotes, a dtype, a place or a list")
		}
		attr = DataType(dtype)
	}
	p.advance(len(word))
	return attr, true
}

// castAttr reads "Type)attribute".
func (p *parser) castAttr(depth int) Attr {
	pos := p.pos
	cast := strings.TrimPrefix(p.word("an attribute's type"), "pd_op.")
	p.expect(")")
	switch read := numberReaders[cast]; {
	case read != nil && p.accept("["):
		array := Array{}
		p.list("]", func() { array = append(array, p.number(read, "a number of type "+cast)) })
		return array
	case read != nil:
		return p.number(read, "a number of type "+cast)
	case cast == "IntArray":
		var ints IntArray
		p.expect("[")
		p.list("]", func() { ints = append(ints, p.int()) })
		return ints
	case cast == "Opaque":
		return p.opaque()
	case !slices.Contains([]string{"Array", "DataType", "Place", "String"}, cast):
		p.fail(pos, "unknown attribute type %s: want Int32, Int64, Float, Double, Complex or IntArray", cast)
	}
	attr, _ := p.attr(depth + 1) // what follows shows its own type
	return attr
}

func (p *parser) number(read func(string) (Attr, error), what string) Attr {
	word := p.peekWord()
	number, err := read(word)
	if err != nil {
		p.want(what)
	}
	p.advance(len(word))
	return number
}

func (p *parser) int() int { return int(p.number(readInt64, "an integer").(Int64)) }

func (p *parser) opaque() Opaque {
	var attr Opaque
	p.expect("[")
	attr.Tag = p.quoted("a tag in quotes")
	p.expect(",")
	attr.JSON = p.quoted("JSON in quotes")
	p.expect("]")
	return attr
}

// place reads "kind)" or "kind:device)".
func (p *parser) place() Place {
	var place Place
	if kind := slices.Index(placeNames, p.peekWord()); kind >= 0 {
		p.advance(len(placeNames[kind]))
		place.Kind = PlaceKind(kind)
	} else {
		place.Kind = PlaceKind(p.number(readInt64, "a place: "+strings.Join(placeNames, ", ")).(Int64))
	}
	if p.accept(":") {
		place.Device = p.int()
	}
	p.expect(")")
	return place
}
