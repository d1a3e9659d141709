package dim

import "slices"

// The conditions that always and never hold.
var True, False = Of(1), Of(0)

// Ge returns the condition a >= b.
func Ge(a, b Expr) Expr {
	switch e := a.Sub(b); {
	case !e.known:
		return Expr{}
	case e.AtLeast(0):
		return True
	case e.Times(-1).AtLeast(1):
		return False
	default:
		return newAtom(nonNegative, truthValues, e.Over(e.content()))
	}
}

// Gt returns the condition a > b.
func Gt(a, b Expr) Expr { return Ge(a, b.Plus(1)) }

// Eq returns the condition a == b.
func Eq(a, b Expr) Expr {
	if a.Same(b) {
		return True
	}
	e := a.Sub(b)
	if !e.known {
		return Expr{}
	}
	if e.leading().coefficient < 0 {
		e = e.Times(-1)
	}
	e = e.withoutPositiveFactors()
	switch opposite := e.Times(-1); {
	case len(e.terms) == 0, e.constant%e.content() != 0, e.AtLeast(1), opposite.AtLeast(1):
		return False
	case e.AtLeast(0) && opposite.AtLeast(0):
		return True
	}
	return newAtom(zero, truthValues, e.Over(e.content()))
}

// withoutPositiveFactors divides by the atoms that all terms share and that cannot be 0.
func (e Expr) withoutPositiveFactors() Expr {
	for _, a := range e.leading().factors {
		if a.span.Min > 0 && e.constant == 0 {
			if rest, ok := e.Exactly(a.expr()); ok {
				e = rest
			}
		}
	}
	return e
}

// Not negates a condition. Any other number counts as true unless it is 0.
func Not(c Expr) Expr {
	switch a := c.atom(); {
	case a == nil || a.kind < nonNegative:
		return Eq(c, Of(0))
	case a.kind == nonNegative:
		return Gt(Of(0), a.args[0])
	case a.kind == zero:
		return newAtom(nonZero, truthValues, a.args...)
	case a.kind == nonZero:
		return newAtom(zero, truthValues, a.args...)
	case a.kind == allOf:
		return Or(mapped(a.args, Not)...)
	default:
		return And(mapped(a.args, Not)...)
	}
}

// And returns the condition that all of some hold.
func And(conditions ...Expr) Expr { return connect(allOf, False, conditions) }

// Or returns the condition that any of some holds.
func Or(conditions ...Expr) Expr { return connect(anyOf, True, conditions) }

func connect(kind kind, decisive Expr, conditions []Expr) Expr {
	if slices.ContainsFunc(conditions, decisive.Same) {
		return decisive
	}
	var kept []Expr
	for _, c := range conditions {
		if !c.known || len(kept) > maxTerms {
			return Expr{}
		}
		for _, part := range c.parts(kind) {
			if len(part.terms) > 0 && !slices.ContainsFunc(kept, part.Same) {
				kept = append(kept, part)
			}
		}
	}
	switch len(kept) {
	case 0:
		return Not(decisive)
	case 1:
		return kept[0]
	}
	return newAtom(kind, truthValues, kept...)
}

func (e Expr) parts(kind kind) []Expr {
	if a := e.atom(); a != nil && a.kind == kind {
		return a.args
	}
	return []Expr{e}
}

// Conjuncts returns conditions that all hold just when e does.
func (e Expr) Conjuncts() []Expr { return e.parts(allOf) }

// Select returns a where the condition holds, and b elsewhere.
func Select(condition, a, b Expr) Expr {
	switch {
	case condition.Is(1), a.Same(b):
		return a
	case condition.Is(0):
		return b
	}
	return b.Add(condition.Mul(a.Sub(b)))
}

// Aliases returns the two symbols of a condition such as a == b.
func (e Expr) Aliases() (first, second string, ok bool) {
	a := e.atom()
	if a == nil || a.kind != zero {
		return "", "", false
	}
	left, right := a.args[0].sides()
	first, isFirst := left.Name()
	second, isSecond := right.Name()
	return first, second, isFirst && isSecond
}
