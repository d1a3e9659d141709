package symbolic

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Demand returns a value's dimensions, and looks only at the ops that lead to it and that it has not seen yet.
// So a pass may ask as it rewrites, and pays for each op once. What enters or leaves a region has new symbols.
func (a *Analysis) Demand(v *ir.Value) []dim.Expr {
	for pending := []*ir.Value{v}; len(pending) > 0; {
		next := pending[len(pending)-1]
		source, waiting := next.Op(), len(pending)
		if _, seen := a.values[next]; seen {
			pending = pending[:waiting-1]
			continue
		}
		if source == nil || len(source.Regions()) > 0 {
			a.values[next] = a.settle(Value{}, next.Type, source)
			continue
		}
		for _, operand := range source.Operands() {
			if _, seen := a.values[operand]; !seen && operand != nil {
				pending = append(pending, operand)
			}
		}
		switch schema := a.registry.Lookup(source.Name); {
		case len(pending) > waiting:
		case schema != nil && schema.Traits.Has(op.Feed):
			a.values[next] = a.settle(Tensor(a.inputSymbols(next)...), next.Type, source)
		default:
			a.visit(source)
		}
	}
	return a.values[v].Dims
}

func (a *Analysis) inputSymbols(feed *ir.Value) []dim.Expr {
	name, _ := feed.Op().Attrs["name"].(ir.String)
	dims := make([]dim.Expr, feed.Type.Rank())
	for axis := range dims {
		dims[axis] = InputSymbol(string(name), axis, a.reserved)
	}
	return dims
}

// InputSymbol returns the symbol for an axis of an input, whose own name may hold anything, and adds it to those taken.
func InputSymbol(input string, axis int, taken map[string]bool) dim.Expr {
	name := strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, input) + "_" + strconv.Itoa(axis)
	for !dim.IsName(name) || taken[name] {
		name = "_" + name
	}
	taken[name] = true
	return dim.Symbol(name, dim.AtLeast(1))
}

// Independent reports whether two dimensions are formulas of the inputs that have no symbol in common.
func (a *Analysis) Independent(x, y dim.Expr) bool {
	xs, ys := x.Symbols(), y.Symbols()
	return len(xs) > 0 && len(ys) > 0 && a.ofInputs(x) && a.ofInputs(y) &&
		!slices.ContainsFunc(xs, func(name string) bool { return slices.Contains(ys, name) })
}

// Differ reports whether it finds sizes that the ops seen so far can take, at which two dimensions are not equal.
func (a *Analysis) Differ(x, y dim.Expr) bool {
	equal := dim.Eq(x, y)
	if _, decided := equal.Int(); decided || !a.ofInputs(equal) {
		return equal.Is(0)
	}
	const base, spacing = 64, 37
	sizes := map[string]int{}
	for i, name := range slices.Sorted(maps.Keys(a.reserved)) {
		sizes[name] = base + spacing*i
	}
	truth, ok := equal.Eval(Nearest(solve(a.needsOfInputs()), sizes, 1))
	return ok && truth == 0
}
