package dim

import "slices"

// Over returns e // n.
func (e Expr) Over(n int) Expr {
	switch {
	case !e.known || n == 0 || infinite(n):
		return Expr{}
	case n < 0:
		return e.Times(-1).Over(-n)
	case n == 1:
		return e
	}
	whole, rest := Of(floorDiv(e.constant, n)), Of(floorMod(e.constant, n))
	for _, t := range e.terms {
		if t.coefficient%n == 0 {
			whole.terms = append(whole.terms, term{t.coefficient / n, t.factors})
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	return whole.Add(rest.fractionOver(n))
}

// fractionOver is e // n where n divides none of e's coefficients, and its constant is from 0 to n-1.
func (e Expr) fractionOver(n int) Expr {
	span := e.span().over(n)
	if span.Min == span.Max {
		return Of(span.Min)
	}
	if e.terms[0].coefficient < 0 {
		return e.Times(-1).Plus(n - 1).Over(n).Times(-1)
	}
	if common := gcd(e.content(), n); common > 1 {
		return e.Over(common).Over(n / common)
	}
	switch a, k := e.affine(); {
	case a == nil:
	case a.kind == quotient && k == 1 && len(a.args[1].terms) == 0:
		inner := a.args[1].constant
		return a.args[0].Add(Of(e.constant).Times(inner)).Over(multiply(inner, n))
	case a.kind == maximum || a.kind == minimum:
		return extreme(a.kind, mapped(a.args, func(arg Expr) Expr { return arg.Times(k).Plus(e.constant).Over(n) }))
	}
	return newAtom(quotient, span, e, Of(n))
}

// content returns the greatest common divisor of the coefficients, without the constant.
func (e Expr) content() (common int) {
	for _, t := range e.terms {
		common = gcd(common, t.coefficient)
	}
	return common
}

// Div returns e // divisor. Where the divisor is 0 it may be anything.
func (e Expr) Div(divisor Expr) Expr {
	if n, ok := divisor.Int(); ok || !divisor.known || !e.known {
		return e.Over(n * truth(ok))
	}
	scale := gcd(divisor.content(), divisor.constant)
	if q, ok := e.Exactly(divisor.Over(scale)); ok {
		return q.Over(scale)
	}
	if !divisor.AtLeast(1) {
		if !divisor.AtLeast(0) {
			return Expr{}
		}
		divisor = Max(divisor, Of(1))
	}
	span := anything
	if e.AtLeast(0) {
		span = Span{0, e.span().Max}
	}
	return newAtom(quotient, span, e, divisor)
}

// Parts returns the number n for which part is e // n, or 0 if there is none.
func (e Expr) Parts(part Expr) int {
	const large = 1 << 24
	if size := part.at(large); size > 0 {
		if n := e.at(large) / size; n > 0 && e.Over(n).Same(part) {
			return n
		}
	}
	return 0
}

// Mod returns e % divisor.
func (e Expr) Mod(divisor Expr) Expr { return e.Sub(e.Div(divisor).Mul(divisor)) }

// Exactly divides one polynomial by another, if that leaves no remainder.
func (e Expr) Exactly(divisor Expr) (Expr, bool) {
	if !divisor.known || divisor.Is(0) {
		return Expr{}, false
	}
	result := Of(0)
	for e.known && result.known && !e.Is(0) {
		next, ok := e.leading().over(divisor.leading())
		if !ok {
			return Expr{}, false
		}
		e, result = e.Sub(divisor.timesTerm(next)), result.Add(product(next.coefficient, next.factors...))
	}
	return result, e.known && result.known
}

func (e Expr) leading() term {
	if len(e.terms) == 0 {
		return term{coefficient: e.constant}
	}
	return e.terms[0]
}

func (t term) over(divisor term) (term, bool) {
	factors := slices.Clone(t.factors)
	for _, a := range divisor.factors {
		i, found := slices.BinarySearchFunc(factors, a, compareAtoms)
		if !found {
			return term{}, false
		}
		factors = slices.Delete(factors, i, i+1)
	}
	return term{t.coefficient / divisor.coefficient, factors}, t.coefficient%divisor.coefficient == 0
}

func mapped[From, To any](list []From, f func(From) To) []To {
	results := make([]To, len(list))
	for i, item := range list {
		results[i] = f(item)
	}
	return results
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
