package dim

import (
	"slices"
	"strings"
)

// proofSteps bounds the search for a proof.
const proofSteps = 48

// AtLeast reports whether e >= n can be proved.
func (e Expr) AtLeast(n int) bool {
	if e.span().Min >= n {
		return true
	}
	steps := proofSteps
	return e.Plus(-n).proveNonNegative(&steps)
}

// proveNonNegative replaces one atom after another by a bound on it, the outermost first, until intervals decide.
func (e Expr) proveNonNegative(steps *int) bool {
	if span := e.span(); span.Min >= 0 || span.Max < 0 || !e.known {
		return span.Min >= 0
	}
	at := -1
	for i, t := range e.terms {
		if a := t.factors[0]; len(t.factors) == 1 && a.hasLinearBounds() && (at < 0 || len(a.text) > len(e.terms[at].factors[0].text)) {
			at = i
		}
	}
	if *steps--; at < 0 || *steps < 0 {
		return false
	}
	rest, k, a := e.without(at), e.terms[at].coefficient, e.terms[at].factors[0]
	if a.kind == quotient {
		// n*(x//n) lies from x-(n-1) to x, and an integer is not negative if n times it is above -n.
		n := a.args[1].constant
		return rest.Times(n).Add(a.args[0].Plus(-(n - 1) * truth(k > 0)).Times(k)).Plus(n - 1).proveNonNegative(steps)
	}
	holdsWith := func(arg Expr) bool { return rest.Add(arg.Times(k)).proveNonNegative(steps) }
	if (a.kind == maximum) == (k > 0) {
		return slices.ContainsFunc(a.args, holdsWith)
	}
	return !slices.ContainsFunc(a.args, func(arg Expr) bool { return !holdsWith(arg) })
}

func (a *atom) hasLinearBounds() bool {
	return a.kind == maximum || a.kind == minimum || a.kind == quotient && len(a.args[1].terms) == 0
}

// Max returns the largest of its arguments.
func Max(args ...Expr) Expr { return extreme(maximum, args) }

// Min returns the smallest of its arguments.
func Min(args ...Expr) Expr { return extreme(minimum, args) }

func extreme(kind kind, args []Expr) Expr {
	beats := func(a, b Expr) bool {
		if kind == minimum {
			a, b = b, a
		}
		return a.span().Min >= b.span().Max || a.Sub(b).AtLeast(0)
	}
	var kept []Expr
	for _, arg := range args {
		if !arg.known {
			return Expr{}
		}
		if slices.ContainsFunc(kept, func(rival Expr) bool { return beats(rival, arg) }) {
			continue
		}
		kept = append(slices.DeleteFunc(kept, func(rival Expr) bool { return beats(arg, rival) }), arg)
	}
	if len(kept) == 1 {
		return kept[0]
	}
	for i, arg := range kept {
		if a, k := arg.affine(); k > 0 && a.kind == kind {
			inner := mapped(a.args, func(e Expr) Expr { return e.Times(k).Plus(arg.constant) })
			return extreme(kind, slices.Replace(kept, i, i+1, inner...))
		}
	}
	slices.SortFunc(kept, numbersLast)
	span := kept[0].span()
	for _, arg := range kept[1:] {
		if s := arg.span(); kind == maximum {
			span = Span{max(span.Min, s.Min), max(span.Max, s.Max)}
		} else {
			span = Span{min(span.Min, s.Min), min(span.Max, s.Max)}
		}
	}
	return newAtom(kind, span, kept...)
}

func numbersLast(a, b Expr) int {
	if order := truth(len(a.terms) == 0) - truth(len(b.terms) == 0); order != 0 {
		return order
	}
	return strings.Compare(a.String(), b.String())
}
