package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// maxAdvised is how many constraints, and how many inputs, a message lists.
const maxAdvised = 4

// advise names the constraints that the shapes of some inputs break, and the nearest shapes that meet them all.
// It returns a text to follow an error's, or "" if no constraint is broken.
func (m *Model) advise(given map[string]tensor.Shape) string {
	open := map[string][]string{}
	for _, o := range m.ends(op.Feed) {
		if p := port(o); given[p.Name] != nil && o.Attrs[fixedAttr] != ir.Bool(true) {
			open[p.Name] = slices.Repeat([]string{"-1"}, len(p.Shape))
		}
	}
	shapes, err := m.Shapes(open)
	if err != nil {
		return ""
	}
	inputs, sizes := m.Inputs(), map[string]int{}
	for i, p := range inputs {
		for axis, size := range given[p.Name] {
			if name, ok := shapes.Inputs[i][axis].Symbol(); ok && size > 0 {
				sizes[name] = size
			}
		}
	}
	decided := slices.DeleteFunc(slices.Clone(shapes.constraints), func(c symbolic.Constraint) bool {
		_, ok := c.Condition.Eval(sizes)
		return !ok
	})
	var needs, nearest []string
	for _, c := range symbolic.Broken(decided, sizes) {
		needs = append(needs, c.String())
	}
	if len(needs) == 0 {
		return ""
	}
	for _, direction := range []int{-1, 1} {
		if found := symbolic.Nearest(decided, sizes, direction); found != nil {
			nearest = append(nearest, listed(shapes.changes(inputs, given, found), " with "))
		}
	}
	advice := ". It needs: " + listed(needs, ". And: ")
	if len(nearest) > 0 {
		advice += ". The nearest sizes that fit: " + strings.Join(slices.Compact(nearest), " or ")
	}
	return advice
}

// changes describes the inputs whose shapes at some sizes differ from the given ones.
func (s *Shapes) changes(inputs []Port, given map[string]tensor.Shape, sizes map[string]int) (changed []string) {
	for i, p := range inputs {
		shape := slices.Clone(given[p.Name])
		for axis := range shape {
			if size, ok := s.Inputs[i][axis].Eval(sizes); ok {
				shape[axis] = size
			}
		}
		if !slices.Equal(shape, given[p.Name]) {
			changed = append(changed, p.Name+" "+shape.String())
		}
	}
	return changed
}

func listed(items []string, separator string) string {
	if len(items) > maxAdvised {
		items = append(items[:maxAdvised:maxAdvised], fmt.Sprintf("%d more", len(items)-maxAdvised))
	}
	return strings.Join(items, separator)
}
