package symbolic

import (
	"maps"
	"slices"
)

// reach is how far from a size the search for one that works goes.
const reach = 1 << 14

// Broken returns the constraints that some sizes break.
func Broken(constraints []Constraint, sizes map[string]int) []Constraint {
	return slices.DeleteFunc(slices.Clone(constraints), func(c Constraint) bool { return c.holds(sizes) })
}

func (c Constraint) holds(sizes map[string]int) bool {
	truth, ok := c.Condition.Eval(sizes)
	return ok && truth != 0
}

// Nearest returns sizes close to the given ones that meet all the constraints, or nil if it finds none.
// Each symbol moves in the given direction, which is 1 or -1, unless only the other helps.
func Nearest(constraints []Constraint, sizes map[string]int, direction int) map[string]int {
	s := search{sizes: maps.Clone(sizes), about: map[string][]int{}, constraints: constraints}
	for i, c := range constraints {
		for _, name := range c.Condition.Symbols() {
			s.about[name] = append(s.about[name], i)
		}
	}
	for i, c := range constraints {
		if !c.holds(s.sizes) && !s.mend(i, direction) && !s.mend(i, -direction) {
			return nil
		}
	}
	return s.sizes
}

type search struct {
	constraints []Constraint
	// about lists the constraints that name each symbol.
	about map[string][]int
	sizes map[string]int
}

// mend moves all the symbols of a constraint together, or else one of them, until it and those before it hold.
func (s *search) mend(broken, direction int) bool {
	symbols := s.constraints[broken].Condition.Symbols()
	moves := [][]string{symbols}
	for _, name := range slices.Backward(symbols) {
		moves = append(moves, []string{name})
	}
	return slices.ContainsFunc(moves, func(moved []string) bool { return s.move(moved, broken, direction) })
}

func (s *search) move(symbols []string, broken, direction int) bool {
	fails := func(name string) bool {
		return s.sizes[name] < 1 || slices.ContainsFunc(s.about[name], func(i int) bool { return i <= broken && !s.constraints[i].holds(s.sizes) })
	}
	shift := func(by int) {
		for _, name := range symbols {
			s.sizes[name] += by
		}
	}
	for range reach {
		if shift(direction); len(symbols) > 0 && !slices.ContainsFunc(symbols, fails) {
			return true
		}
	}
	shift(-direction * reach)
	return false
}
