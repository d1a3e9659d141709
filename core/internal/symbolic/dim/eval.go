package dim

// Eval computes e from the sizes of its symbols. It reports false if one is missing, or e divides by 0 or overflows.
func (e Expr) Eval(sizes map[string]int) (int, bool) {
	return e.eval(func(name string) (int, bool) {
		n, ok := sizes[name]
		return n, ok
	})
}

func (e Expr) eval(sizeOf func(string) (int, bool)) (int, bool) {
	total := e.constant
	for _, t := range e.terms {
		value := t.coefficient
		for _, a := range t.factors {
			n, ok := a.eval(sizeOf)
			if !ok {
				return 0, false
			}
			value = multiply(value, n)
		}
		total = add(total, value)
	}
	return total, e.known && !infinite(total)
}

func (a *atom) eval(sizeOf func(string) (int, bool)) (int, bool) {
	if a.kind == symbol {
		return sizeOf(a.text)
	}
	value, ok := a.args[0].eval(sizeOf)
	switch a.kind {
	case nonNegative:
		return truth(value >= 0), ok
	case zero:
		return truth(value == 0), ok
	case nonZero:
		return truth(value != 0), ok
	}
	for _, arg := range a.args[1:] {
		next, known := arg.eval(sizeOf)
		switch {
		case !ok || !known:
			return 0, false
		case a.kind == maximum || a.kind == anyOf:
			value = max(value, next)
		case a.kind == minimum || a.kind == allOf:
			value = min(value, next)
		case next == 0:
			return 0, false
		case a.kind == quotient:
			value = floorDiv(value, next)
		default:
			value = floorMod(value, next)
		}
	}
	return value, true
}

// at computes an expression with one size for every symbol.
func (e Expr) at(size int) int {
	value, _ := e.eval(func(string) (int, bool) { return size, true })
	return value
}
