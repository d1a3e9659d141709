package dim

import "slices"

// maxCompared bounds the symbols whose orders are all tried.
const maxCompared = 4

// Implied reports whether a condition is proved to follow from others. It proves that only of those that do nothing
// but compare sizes with each other and with 1, as broadcasting does: for them, trying each order of the sizes is a proof.
func Implied(condition Expr, given []Expr) bool {
	names := condition.Symbols()
	if len(names) > maxCompared || !condition.onlyCompares() {
		return false
	}
	given = slices.DeleteFunc(slices.Clone(given), func(e Expr) bool {
		return !e.onlyCompares() || slices.ContainsFunc(e.Symbols(), func(name string) bool { return !slices.Contains(names, name) })
	})
	sizes := map[string]int{}
	fails := func(e Expr) bool { n, _ := e.Eval(sizes); return n == 0 }
	var holdsFrom func(i int) bool
	holdsFrom = func(i int) bool {
		if i == len(names) {
			return !fails(condition) || slices.ContainsFunc(given, fails)
		}
		for size := range len(names) + 1 {
			if sizes[names[i]] = size + 1; !holdsFrom(i + 1) {
				return false
			}
		}
		return true
	}
	return holdsFrom(0)
}

func (e Expr) onlyCompares() bool {
	a := e.atom()
	switch {
	case a == nil:
		return e.Is(1)
	case a.kind == quotient || a.kind == remainder:
		return false
	case a.kind == zero || a.kind == nonZero || a.kind == nonNegative:
		left, right := a.args[0].sides()
		return left.onlyCompares() && right.onlyCompares()
	}
	return !slices.ContainsFunc(a.args, func(arg Expr) bool { return !arg.onlyCompares() })
}
