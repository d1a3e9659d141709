package dim

// A cycle describes an expression f of one symbol: f(n+period) - f(n) is the same for every n from start on.
// Every expression has one that neither multiplies nor divides two growing things, so finitely many values tell all about it.
type cycle struct{ start, period int }

// maxCycle bounds the values that are looked at.
const maxCycle = 1 << 18

// with returns the cycle that both have. It reports false if that is too long.
func (c cycle) with(other cycle) (cycle, bool) {
	both := cycle{max(c.start, other.start), multiply(c.period/gcd(c.period, other.period), other.period)}
	return both, add(both.start, both.period) <= maxCycle
}

// rise returns how much e grows in one period.
func (c cycle) rise(e Expr) int { return e.at(c.start+c.period) - e.at(c.start) }

// untilSignSettles moves the start to where e has crossed 0 for the last time.
func (c cycle) untilSignSettles(e Expr) (cycle, bool) {
	rise, behind := c.rise(e), 0
	if rise == 0 {
		return c, e.known
	}
	for n := c.start; n < c.start+c.period; n++ {
		behind = max(behind, floorDiv(-e.at(n), rise)+1)
	}
	return c.with(cycle{add(c.start, multiply(behind, c.period)), 1})
}

func (e Expr) cycle() (c cycle, ok bool) {
	c = cycle{1, 1}
	for _, t := range e.terms {
		growing := 0
		for _, a := range t.factors {
			own, ok := a.cycle()
			if !ok {
				return c, false
			}
			if c, ok = c.with(own); !ok {
				return c, false
			}
			growing += truth(own.rise(a.expr()) != 0)
		}
		// A growing factor times one that repeats rises by different amounts.
		if growing > 1 || growing == 1 && len(t.factors) > 1 && !t.risesEvenly(c) {
			return c, false
		}
	}
	return c, e.known
}

func (t term) risesEvenly(c cycle) bool {
	e := product(1, t.factors...)
	for n := c.start + 1; n < c.start+c.period; n++ {
		if (cycle{n, c.period}).rise(e) != c.rise(e) {
			return false
		}
	}
	return true
}

func commonCycle(list []Expr) (c cycle, ok bool) {
	c = cycle{1, 1}
	for _, e := range list {
		own, ok := e.cycle()
		if !ok {
			return c, false
		}
		if c, ok = c.with(own); !ok {
			return c, false
		}
	}
	return c, true
}

func (a *atom) cycle() (cycle, bool) {
	c, ok := commonCycle(a.args)
	if !ok {
		return c, false
	}
	switch a.kind {
	case quotient, remainder:
		n, isNumber := a.args[1].Int()
		if !isNumber {
			return c, false
		}
		return c.with(cycle{1, multiply(c.period, n/gcd(c.rise(a.args[0]), n))})
	case nonNegative, zero, nonZero:
		return c.untilSignSettles(a.args[0])
	case maximum, minimum:
		for i, first := range a.args {
			for _, second := range a.args[:i] {
				if c, ok = c.untilSignSettles(first.Sub(second)); !ok {
					return c, false
				}
			}
		}
	}
	return c, true
}
