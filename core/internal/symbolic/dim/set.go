package dim

import (
	"slices"
	"strconv"
	"strings"
)

// Set is the sizes, from 1 up, that one symbol may have: those in some early spans, and those of a last span that
// leave certain remainders.
type Set struct {
	early      []Span
	last       Span
	period     int
	remainders []Span // one may start below 0, and so wrap around
}

// maxSpans is more than a sentence can list.
const maxSpans = 8

// Solve returns the sizes for which all of some conditions on one symbol hold. It reports false if they follow no short pattern.
func Solve(conditions []Expr) (Set, bool) {
	c, ok := commonCycle(conditions)
	if !ok {
		return Set{}, false
	}
	holds := make([]bool, c.start+2*c.period)
	for n := 1; n < len(holds); n++ {
		holds[n] = !slices.ContainsFunc(conditions, func(e Expr) bool { return e.at(n) == 0 })
	}
	endless := slices.Contains(holds[c.start:], true)
	for !endless && len(holds) > 0 && !holds[len(holds)-1] {
		holds = holds[:len(holds)-1]
	}
	if len(holds) == 0 {
		return Set{}, true
	}
	var best Set
	for period := 1; period <= c.period && period < len(holds); period++ {
		if c.period%period != 0 || endless && !repeats(holds[c.start:], period) {
			continue
		}
		s := fit(holds, period)
		if endless {
			s.last.Max = Infinity
		}
		if best.period == 0 || s.spans() < best.spans() {
			best = s
		}
	}
	return best, best.spans() <= maxSpans
}

func repeats(holds []bool, period int) bool {
	return slices.Equal(holds[period:], holds[:len(holds)-period])
}

// fit makes the last span as long as the period allows.
func fit(holds []bool, period int) Set {
	start := len(holds) - period
	for start > 1 && holds[start-1] == holds[start-1+period] {
		start--
	}
	byRemainder := make([]bool, period)
	for n := start; n < start+period; n++ {
		byRemainder[n%period] = holds[n]
	}
	s := Set{early: runs(holds[:start]), period: period, remainders: runs(byRemainder)}
	s.last = Span{start + max(slices.Index(holds[start:], true), 0), len(holds) - 1}
	if last := len(s.remainders) - 1; last > 0 && byRemainder[0] && byRemainder[period-1] {
		s.remainders[0].Min = s.remainders[last].Min - period
		s.remainders = s.remainders[:last]
	}
	return s
}

func runs(holds []bool) (spans []Span) {
	for n, holding := range holds {
		switch {
		case holding && n > 0 && holds[n-1]:
			spans[len(spans)-1].Max = n
		case holding:
			spans = append(spans, Span{n, n})
		}
	}
	return spans
}

func (s Set) spans() int { return len(s.early) + len(s.remainders) + truth(s.period > 1) }

// Empty reports whether no size is in the set.
func (s Set) Empty() bool { return s.period == 0 }

// Span returns the least and the greatest size of a set that is not empty.
func (s Set) Span() Span { return Span{append(slices.Clip(s.early), s.last)[0].Min, s.last.Max} }

func (s Set) leavesRemainder(n int) bool {
	return slices.ContainsFunc(s.remainders, func(r Span) bool { return floorMod(n-r.Min, s.period) <= r.Max-r.Min })
}

// needed returns the last span, from 1 if the remainders and the early spans say all about the sizes before it.
func (s Set) needed() Span {
	for n := 1; n < s.last.Min; n++ {
		if s.leavesRemainder(n) && !slices.ContainsFunc(s.early, func(e Span) bool { return e.Min <= n && n <= e.Max }) {
			return s.last
		}
	}
	return Span{1, s.last.Max}
}

// Condition returns the condition that a symbol is in the set.
func (s Set) Condition(name string) Expr {
	if s.Empty() {
		return False
	}
	x := Symbol(name, AtLeast(1))
	patterns := mapped(s.remainders, func(r Span) Expr {
		switch {
		case s.period == 1:
			return True
		case r.Min < 0:
			return Span{0, r.Max - r.Min}.holds(modulo(x.Plus(-r.Min), Of(s.period)))
		}
		return r.holds(modulo(x, Of(s.period)))
	})
	early := mapped(s.early, func(span Span) Expr { return span.holds(x) })
	return Or(And(Or(patterns...), s.needed().holds(x)), Or(early...))
}

func (s Span) holds(x Expr) Expr {
	switch {
	case s.Min == s.Max:
		return Eq(x, Of(s.Min))
	case s.Max == Infinity:
		return Ge(x, Of(s.Min))
	}
	return And(Ge(x, Of(s.Min)), Ge(Of(s.Max), x))
}

// String describes the set in words that can follow "is", such as "a multiple of 32".
func (s Set) String() string {
	if s.Empty() {
		return "impossible"
	}
	var last []string
	if s.period > 1 {
		last = append(last, s.patternWords())
	}
	if span := s.needed(); span != AtLeast(1) || s.period == 1 {
		last = append(last, span.words())
	}
	return strings.Join(slices.Concat([]string{strings.Join(last, ", and ")}, mapped(s.early, Span.words)), "; or ")
}

func (s Set) patternWords() string {
	multiple := "a multiple of " + strconv.Itoa(s.period)
	switch r := s.remainders[0]; {
	case len(s.remainders) > 1 || r.Min > 0:
	case r == Span{0, 0}:
		return multiple
	case r.Max == 0:
		return multiple + " or " + upTo(-r.Min) + " less"
	case r.Min == 0:
		return multiple + " or " + upTo(r.Max) + " more"
	}
	return multiple + " plus " + strings.Join(mapped(s.remainders, Span.numbers), " or ")
}

func upTo(n int) string {
	if n == 1 {
		return "1"
	}
	return "up to " + strconv.Itoa(n)
}

func (s Span) numbers() string {
	if s.Min == s.Max {
		return strconv.Itoa(s.Min)
	}
	return strconv.Itoa(s.Min) + " to " + strconv.Itoa(s.Max)
}

func (s Span) words() string {
	switch {
	case s.Min == s.Max:
		return s.numbers()
	case s.Max == Infinity:
		return "at least " + strconv.Itoa(s.Min)
	case s.Min == 1:
		return "at most " + strconv.Itoa(s.Max)
	}
	return "from " + s.numbers()
}
