package dim

import "math"

// Trend returns a polynomial of symbols alone that e approaches as they grow, with coefficients of three digits.
// It is unknown if e divides by a symbol or holds a condition.
func (e Expr) Trend() Expr {
	smooth, ok := e.smooth()
	if !ok {
		return Expr{}
	}
	trend := Of(0)
	for _, t := range smooth {
		unit := math.Pow(10, max(math.Floor(math.Log10(math.Abs(t.coefficient)))-2, 0))
		trend = trend.Add(t.monomial.Times(int(math.Round(t.coefficient/unit) * unit)))
	}
	return trend
}

// A realTerm is a product of symbols, with a coefficient that need not be whole.
type realTerm struct {
	coefficient float64
	monomial    Expr
}

// smooth leaves out the rounding in e, and the numbers that it adds to symbols.
func (e Expr) smooth() (sum map[string]realTerm, ok bool) {
	sum = map[string]realTerm{}
	if len(e.terms) == 0 {
		sum["1"] = realTerm{float64(e.constant), Of(1)}
	}
	for _, t := range e.terms {
		parts := []realTerm{{float64(t.coefficient), Of(1)}}
		for _, a := range t.factors {
			factor, ok := a.smooth()
			if !ok || len(parts)*len(factor) > maxTerms {
				return nil, false
			}
			var products []realTerm
			for _, p := range parts {
				for _, f := range factor {
					products = append(products, realTerm{p.coefficient * f.coefficient, p.monomial.Mul(f.monomial)})
				}
			}
			parts = products
		}
		for _, p := range parts {
			key := p.monomial.String()
			sum[key] = realTerm{sum[key].coefficient + p.coefficient, p.monomial}
		}
	}
	return sum, e.known
}

func (a *atom) smooth() (map[string]realTerm, bool) {
	switch {
	case a.kind == symbol:
		return map[string]realTerm{a.text: {1, a.expr()}}, true
	case a.kind == quotient && len(a.args[1].terms) == 0:
		sum, ok := a.args[0].smooth()
		for key, t := range sum {
			sum[key] = realTerm{t.coefficient / float64(a.args[1].constant), t.monomial}
		}
		return sum, ok
	case a.kind == maximum || a.kind == minimum:
		const large = 1 << 12
		for _, arg := range a.args {
			if arg.at(large) == a.expr().at(large) {
				return arg.smooth()
			}
		}
	}
	return nil, false
}
