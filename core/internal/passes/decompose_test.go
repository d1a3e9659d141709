package passes_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

func TestNoPrimitiveHasARule(t *testing.T) {
	for _, schema := range core.Registry().All() {
		require.False(t, schema.Traits.Has(op.Primitive) && schema.Decompose != nil, schema.Name)
	}
}

func TestDecomposeLists(t *testing.T) {
	for want, options := range map[string]core.DecomposeOptions{
		"multiply sigmoid multiply": {},
		"multiply silu":             {Allow: []string{"pd_op.square"}},
		"square sigmoid multiply":   {Deny: []string{"square_"}},
		"square silu":               {Allow: []string{"silu"}, Deny: []string{"silu"}},
	} {
		g := newGraph(t)
		g.Fetch(g.Value("silu_", g.Value("square", g.Feed(3))))
		require.NoError(t, g.Model.Apply(core.Decompose(options)))
		require.Equal(t, want, summary(g.Model.Body))
	}
	require.ErrorIs(t, newGraph(t).Model.Apply(core.Decompose(core.DecomposeOptions{Deny: []string{"sillu"}})), ir.ErrUnknownOp)
}

// sameAfterDecompose compares a graph's results before and after the strict pass.
func sameAfterDecompose(t *testing.T, g *graph) {
	require.NoError(t, g.Err())
	want := run(t, g.Model, g.Inputs, core.Options{Unoptimized: true})
	require.NoError(t, g.Model.Apply(core.Decompose(core.DecomposeOptions{Strict: true})))
	for i, got := range run(t, g.Model, g.Inputs, core.Options{Unoptimized: true}) {
		require.NoError(t, conformance.Tolerance{Relative: 1e-5, Absolute: 1e-6}.Compare(got, want[i]), "output %d", i)
	}
}

func TestDecomposeFoldsAttributes(t *testing.T) {
	g := newGraph(t)
	one := g.Value("argmax", g.Value("exp", g.Constant(tensor.Vector[float32](0, 5, 2))), 0, true)
	parts := g.Split(g.Value("split_with_num", g.Value("cumsum", g.Constant(tensor.Vector[int64](1, 1)), 0), 2, 0))
	x := g.Feed(2, 3, 4)
	g.Fetch(g.Value("mean", x, one), g.Value("unsqueeze", x, parts), g.Value("gather", x, one, parts[1]))
	sameAfterDecompose(t, g)
}

func TestDecomposeCopiesNoDeclaredSize(t *testing.T) {
	g := newGraph(t)
	x := g.Feed(2, 4, 3)
	g.Fetch(
		g.Value("mean", x), g.Value("flatten", x, 0, 1), g.Value("stack", []*ir.Value{x, x}, 1), g.Value("numel", x),
		g.Value("full_like", x, 2), g.Value("layer_norm", x), g.Value("group_norm", x, ir.Named{"groups": 2}), g.Value("var", x),
	)
	g.Inputs["x0"] = g.Noise(3, 6, 5)
	sameAfterDecompose(t, g)
}

func TestDecomposedSqueezeKeepsAxesThatTurnOutLonger(t *testing.T) {
	for _, shape := range [][]int{{2, 1, 1}, {2, 3, 1}, {1, 3, 4}} {
		g := newGraph(t)
		g.Fetch(g.Value("squeeze", g.Value("data", "x", []int{-1, -1, -1}, tensor.Float32), []int{1, 2}))
		g.Inputs["x"] = g.Noise(shape...)
		sameAfterDecompose(t, g)
	}
}

func TestDecomposeOpsThatPaddle32Lacks(t *testing.T) {
	g := newGraph(t)
	x := g.Feed(2, 3, 3)
	g.Fetch(append(g.Op("slogdet_v2", x).Results(), g.Value("std", x, []int{0, 2}), g.Value("fused_rms_norm_quant", x, nil, nil, g.Weight(9)))...)
	sameAfterDecompose(t, g)
}

func TestRulesMatchKernelsAtExtremes(t *testing.T) {
	inf := float32(math.Inf(1))
	extremes := []float32{float32(math.NaN()), -inf, inf, 1, -200, 200, 0, 6, -3, 3, 0.5, -1e-3}
	calls := [][]any{
		{"softmax"}, {"log_softmax"}, {"clip", -3, 3}, {"leaky_relu", 2}, {"gelu", true}, {"mean", []int{1}}, {"nansum", []int{1}}, {"any", []int{1}},
		{"all", []int{1}}, {"swiglu"}, {"dropout", ir.Named{"fix_seed": true, "seed": 7, "mode": "upscale_in_train"}},
	}
	for _, p := range []float64{0, 1, 2, 3, -1, math.Inf(1), math.Inf(-1)} {
		calls = append(calls, []any{"p_norm", p})
	}
	for _, schema := range core.Registry().All() {
		takesOnlyX := !slices.ContainsFunc(schema.Params[min(len(schema.Params), 1):], func(p op.Param) bool { return p.Default == nil })
		if declare.Of(schema).Formula != nil && schema.Decompose != nil && takesOnlyX && schema.Name != "pd_op.increment" {
			calls = append(calls, []any{schema.Name})
		}
	}
	for _, call := range calls {
		t.Run(fmt.Sprint(call...), func(t *testing.T) {
			g := newGraph(t)
			g.Fetch(g.Value(call[0].(string), append([]any{g.Feed(6, 2)}, call[1:]...)...))
			g.Inputs["x0"] = tensor.Must(tensor.New(extremes, 6, 2))
			sameAfterDecompose(t, g)
		})
	}
}

func TestRuleMayLeaveAnIntermediateResultEmpty(t *testing.T) {
	twice := op.Def{
		Signature: "custom_op.twice(Tensor x) -> out, intermediate xshape",
		InferMeta: func(m *op.Meta) error {
			m.SetLike("out", "x")
			m.SetLike("xshape", "x")
			return nil
		},
		Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
			return []*ir.Value{b.Value("add", in.Value("x"), in.Value("x")), nil}
		},
	}
	g := newGraph(t, twice)
	g.Fetch(g.Value("custom_op.twice", g.Feed(3)))
	require.NoError(t, g.Model.Apply(core.Decompose(core.DecomposeOptions{})))
	require.Equal(t, "add", summary(g.Model.Body))

	g = newGraph(t, twice)
	g.Fetch(g.Op("custom_op.twice", g.Feed(3)).Results()...)
	err := g.Model.Apply(core.Decompose(core.DecomposeOptions{}))
	require.ErrorContains(t, err, "rule custom_op.twice: it gives nothing for result 1, which is used")
}
