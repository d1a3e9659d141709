// Package dim is the algebra of dimensions: integer expressions over named sizes, kept in a simplified form.
// An expression prints as Python, and means what it means there.
package dim

import (
	"cmp"
	"slices"
	"strings"
)

// Expr is a polynomial whose variables are atoms. A condition is an Expr that is 1 or 0.
// The zero value is unknown, and so is whatever is computed from it, overflows, or grows too long to read.
type Expr struct {
	known    bool
	constant int
	terms    []term // in the order of compareFactors, and never changed
}

// A term is a product of atoms, in the order of compareAtoms, with a coefficient other than 0.
type term struct {
	coefficient int
	factors     []*atom
}

// An atom is what the polynomial cannot look into. Two atoms are the same if their texts are.
type atom struct {
	kind kind
	args []Expr
	text string
	span Span
}

type kind uint8

const (
	symbol    kind = iota
	quotient       // args[0] // args[1]
	remainder      // args[0] % args[1]; only for display, since a - b*(a//b) simplifies better
	maximum
	minimum
	nonNegative // args[0] >= 0
	zero        // args[0] == 0
	nonZero     // args[0] != 0
	allOf
	anyOf
)

// These limits keep the time of each operation constant.
const (
	maxTerms  = 256
	maxDegree = 16
	maxText   = 2000
)

// Of returns a number.
func Of(n int) Expr { return Expr{known: true, constant: n} }

// List returns numbers.
func List(numbers ...int) []Expr {
	list := make([]Expr, len(numbers))
	for i, n := range numbers {
		list[i] = Of(n)
	}
	return list
}

// Symbol returns a named size, which simplification takes to lie within span.
func Symbol(name string, span Span) Expr {
	return (&atom{kind: symbol, text: name, span: span}).expr()
}

func (a *atom) expr() Expr { return product(1, a) }

func product(coefficient int, factors ...*atom) Expr {
	if len(factors) == 0 {
		return Of(coefficient)
	}
	return Expr{known: true, terms: []term{{coefficient, factors}}}
}

func newAtom(kind kind, span Span, args ...Expr) Expr {
	a := &atom{kind: kind, args: args, span: span}
	if a.text = a.format(); len(a.text) > maxText {
		return Expr{}
	}
	return a.expr()
}

// Known reports whether e is anything but the zero value.
func (e Expr) Known() bool { return e.known }

// Int returns e if it is a number.
func (e Expr) Int() (int, bool) { return e.constant, e.known && len(e.terms) == 0 }

// Is reports whether e is the number n.
func (e Expr) Is(n int) bool { return e.known && len(e.terms) == 0 && e.constant == n }

// Name returns the name of e if it is a symbol.
func (e Expr) Name() (string, bool) {
	if a := e.atom(); a != nil && a.kind == symbol {
		return a.text, true
	}
	return "", false
}

// atom returns the atom that e is, or nil.
func (e Expr) atom() *atom {
	if a, coefficient := e.affine(); coefficient == 1 && e.constant == 0 {
		return a
	}
	return nil
}

// affine returns a and k if e is k*a plus a number.
func (e Expr) affine() (a *atom, k int) {
	if len(e.terms) != 1 || len(e.terms[0].factors) != 1 {
		return nil, 0
	}
	return e.terms[0].factors[0], e.terms[0].coefficient
}

// Same reports whether two expressions are known and have the same form. [Eq] can prove more.
func (e Expr) Same(other Expr) bool {
	return e.known && other.known && e.constant == other.constant && slices.EqualFunc(e.terms, other.terms, func(a, b term) bool {
		return a.coefficient == b.coefficient && compareFactors(a.factors, b.factors) == 0
	})
}

func compareAtoms(a, b *atom) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), strings.Compare(a.text, b.text))
}

// compareFactors is the graded lexicographic order, highest degree first, which long division relies on.
func compareFactors(a, b []*atom) int {
	if len(a) != len(b) {
		return len(b) - len(a)
	}
	return slices.CompareFunc(a, b, compareAtoms)
}

// Add returns e + other.
func (e Expr) Add(other Expr) Expr {
	sum := Expr{known: e.known && other.known, constant: add(e.constant, other.constant)}
	a, b := e.terms, other.terms
	for len(a) > 0 && len(b) > 0 {
		switch order := compareFactors(a[0].factors, b[0].factors); {
		case order < 0:
			sum.terms, a = append(sum.terms, a[0]), a[1:]
		case order > 0:
			sum.terms, b = append(sum.terms, b[0]), b[1:]
		default:
			if coefficient := add(a[0].coefficient, b[0].coefficient); coefficient != 0 {
				sum.terms = append(sum.terms, term{coefficient, a[0].factors})
			}
			a, b = a[1:], b[1:]
		}
	}
	if len(a) == 0 {
		a = b
	}
	if sum.terms == nil {
		sum.terms = a
	} else {
		sum.terms = append(sum.terms, a...)
	}
	return sum.checked()
}

func (e Expr) checked() Expr {
	tooLarge := func(t term) bool { return infinite(t.coefficient) || len(t.factors) > maxDegree }
	if !e.known || infinite(e.constant) || len(e.terms) > maxTerms || slices.ContainsFunc(e.terms, tooLarge) {
		return Expr{}
	}
	return e
}

// Plus returns e + n.
func (e Expr) Plus(n int) Expr { return e.Add(Of(n)) }

// Sub returns e - other.
func (e Expr) Sub(other Expr) Expr { return e.Add(other.Times(-1)) }

// Times returns e * n.
func (e Expr) Times(n int) Expr {
	switch n {
	case 0:
		return Of(0)
	case 1:
		return e
	}
	return e.timesTerm(term{coefficient: n})
}

// timesTerm keeps the order of the terms, as any monomial order does.
func (e Expr) timesTerm(by term) Expr {
	scaled := Expr{known: e.known, terms: make([]term, len(e.terms))}
	for i, t := range e.terms {
		scaled.terms[i] = term{multiply(t.coefficient, by.coefficient), t.factors}
		if len(by.factors) > 0 {
			scaled.terms[i].factors = slices.Concat(t.factors, by.factors)
			slices.SortFunc(scaled.terms[i].factors, compareAtoms)
		}
	}
	if last := multiply(e.constant, by.coefficient); len(by.factors) == 0 {
		scaled.constant = last
	} else if last != 0 {
		scaled.terms = append(scaled.terms, term{last, by.factors})
	}
	return scaled.checked()
}

// Mul returns e * other.
func (e Expr) Mul(other Expr) Expr {
	if !e.known || !other.known {
		return Expr{}
	}
	result := e.Times(other.constant)
	for _, t := range other.terms {
		result = result.Add(e.timesTerm(t))
	}
	return result
}

// Product multiplies dimensions.
func Product(dims ...Expr) Expr {
	result := Of(1)
	for _, d := range dims {
		result = result.Mul(d)
	}
	return result
}

// without returns e less its term i.
func (e Expr) without(i int) Expr {
	e.terms = slices.Concat(e.terms[:i], e.terms[i+1:])
	return e
}

// Symbols returns the names in e, sorted.
func (e Expr) Symbols() []string {
	names := e.appendSymbols(nil)
	slices.Sort(names)
	return slices.Compact(names)
}

func (e Expr) appendSymbols(names []string) []string {
	for _, t := range e.terms {
		for _, a := range t.factors {
			if a.kind == symbol {
				names = append(names, a.text)
			}
			for _, arg := range a.args {
				names = arg.appendSymbols(names)
			}
		}
	}
	return names
}
