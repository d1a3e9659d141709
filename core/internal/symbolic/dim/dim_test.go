package dim

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

var x, y = Symbol("x", AtLeast(1)), Symbol("y", AtLeast(1))

func TestFormulasRead(t *testing.T) {
	halve := func(e Expr) Expr { return e.Plus(-1).Over(2).Plus(1) }
	for want, got := range map[string]Expr{
		"(x + 7) // 8":       halve(halve(halve(x))),
		"7 * ((x + 6) // 7)": x.Add(Of(7).Sub(x.Mod(Of(7))).Mod(Of(7))),
		"y + x % 4":          x.Mod(Of(4)).Add(y),
		"max(x // 4, 1)":     Max(Max(x.Over(2), Of(1)).Over(2), Of(1)),
		"3 * y":              Product(x.Plus(1), y, Of(6)).Div(x.Plus(1).Times(2)),
		"x":                  Min(x, x.Plus(31).Over(32).Times(32)),
		"-(x // 2)":          x.Over(2).Times(-1),
		"x * y == 12":        Eq(x.Mul(y).Times(2), Of(24)),
		"x <= 3 or y != 2":   Not(And(Gt(x, Of(3)), Eq(y, Of(2)))),
		"?":                  x.Times(1 << 40).Times(1 << 40),
	} {
		require.Equal(t, want, got.String())
	}
}

// randomExpr returns an expression, and the function that it must equal.
func randomExpr(random *rand.Rand, depth int, symbols ...Expr) (Expr, func(sizes map[string]int) int) {
	if n := random.IntN(13) - 4; depth == 0 && random.IntN(3) == 0 {
		return Of(n), func(map[string]int) int { return n }
	} else if depth == 0 {
		symbol := symbols[random.IntN(len(symbols))]
		return symbol, func(sizes map[string]int) int { return sizes[symbol.String()] }
	}
	a, f := randomExpr(random, depth-1, symbols...)
	b, g := randomExpr(random, random.IntN(depth), symbols...)
	n := 1 + random.IntN(6)
	choices := []struct {
		build func() Expr
		plain func(a, b int) int
	}{
		{func() Expr { return a.Add(b) }, func(a, b int) int { return a + b }},
		{func() Expr { return a.Times(n).Sub(b) }, func(a, b int) int { return a*n - b }},
		{func() Expr { return a.Mul(b) }, func(a, b int) int { return a * b }},
		{func() Expr { return a.Over(n) }, func(a, _ int) int { return floorDiv(a, n) }},
		{func() Expr { return a.Mod(Of(n)) }, func(a, _ int) int { return floorMod(a, n) }},
		{func() Expr { return a.Div(Max(b, Of(1))) }, func(a, b int) int { return floorDiv(a, max(b, 1)) }},
		{func() Expr { return Max(a, b) }, func(a, b int) int { return max(a, b) }},
		{func() Expr { return Min(a, b) }, func(a, b int) int { return min(a, b) }},
		{func() Expr { return Ge(a, b) }, func(a, b int) int { return truth(a >= b) }},
		{func() Expr { return Or(Eq(a, b), Not(a)) }, func(a, b int) int { return truth(a == b || a == 0) }},
	}
	choice := choices[random.IntN(len(choices))]
	return choice.build(), func(sizes map[string]int) int { return choice.plain(f(sizes), g(sizes)) }
}

func TestSimplifyingKeepsTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		e, plain := randomExpr(random, 4, x, y)
		for range 8 {
			sizes := map[string]int{"x": 1 + random.IntN(20), "y": 1 + random.IntN(4)}
			for _, form := range []Expr{e, e.withRemainders()} {
				if got, ok := form.Eval(sizes); e.Known() && (!ok || got != plain(sizes)) {
					t.Fatalf("%v is %d at %v, want %d", form, got, sizes, plain(sizes))
				}
			}
		}
	}
}

func TestSolvingKeepsTheSizes(t *testing.T) {
	random, solved := rand.New(rand.NewPCG(3, 4)), 0
	for range 1000 {
		e, plain := randomExpr(random, 4, x)
		set, ok := Solve([]Expr{Eq(e, Of(1))})
		if !ok {
			continue
		}
		solved++
		condition := set.Condition("x")
		for n := 1; n < 300; n++ {
			if condition.at(n) != truth(plain(map[string]int{"x": n}) == 1) {
				t.Fatalf("%v == 1 was solved as %v, which is wrong at %d", e, condition, n)
			}
		}
	}
	require.Greater(t, solved, 500)
}

func TestImplied(t *testing.T) {
	broadcast := func(a, b Expr) Expr { return Or(Eq(a, b), Eq(a, Of(1)), Eq(b, Of(1))) }
	require.True(t, Implied(broadcast(x, Max(x, y)), []Expr{broadcast(x, y)}))
	require.False(t, Implied(broadcast(x, y), []Expr{broadcast(x, Max(x, y))}))
	require.False(t, Implied(Ge(Of(100), x.Add(y)), nil), "it holds for all the sizes that are tried, and not for all")
}

func TestSetsInWords(t *testing.T) {
	multiple := Not(x.Mod(Of(32)))
	for want, conditions := range map[string][]Expr{
		"a multiple of 32":                               {multiple},
		"a multiple of 32, and at least 96":              {multiple, Gt(x, Of(64))},
		"a multiple of 32, and at most 512":              {multiple, Ge(Of(520), x)},
		"a multiple of 32 or up to 3 less; or at most 4": {Or(Eq(x.Plus(3).Over(4), x.Plus(31).Over(32).Times(8)), Ge(Of(4), x))},
		"a multiple of 8 plus 1":                         {Eq(x.Mod(Of(8)), Of(1))},
		"from 16 to 31":                                  {Eq(x.Over(16), Of(1))},
		"impossible":                                     {multiple, Ge(Of(31), x)},
	} {
		set, ok := Solve(conditions)
		require.True(t, ok)
		require.Equal(t, want, set.String())
	}
}
