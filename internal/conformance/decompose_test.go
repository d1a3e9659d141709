package conformance_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/testenv"
)

// decomposed returns a copy after the pass, and the reason for each op that it keeps, by name.
func decomposed(t *testing.T, model *core.Model) (*core.Model, map[string]string) {
	model, kept := model.Clone(), map[string]string{}
	require.NoError(t, model.ApplyTraced(func(event rewrite.Event) {
		if event.Note != "" {
			kept[event.Op.Name] = event.Note
		}
	}, core.Decompose(core.DecomposeOptions{})))
	return model, kept
}

// withOpenSizes returns a copy whose feeds declare no size.
func withOpenSizes(t *testing.T, model *core.Model) *core.Model {
	model = model.Clone()
	for _, input := range model.Inputs() {
		for i := range input.Shape {
			input.Shape[i] = tensor.Unknown
		}
		require.NoError(t, model.FixInput(input.Name, input.Shape...))
	}
	return model
}

func TestCasesAfterDecompose(t *testing.T) {
	var cases []conformance.Case
	for i, c := range allCases(t) {
		if testenv.Sampled(i) || path.Dir(c.Name) == "decompose.zip" {
			cases = append(cases, c)
		}
	}
	eachOf(t, cases, func(t *testing.T, c conformance.Case, model *core.Model) {
		if !c.Judged() {
			decomposed(t, model)
			return
		}
		for _, source := range []*core.Model{model, withOpenSizes(t, model)} {
			primitive, kept := decomposed(t, source)
			require.NoError(t, c.Check(t.Context(), session(t, primitive, core.Options{Unoptimized: source != model})))
			if path.Dir(c.Name) == "decompose.zip" && source == model {
				checkPrimitive(t, c, primitive, kept)
			}
		}
	})
}

// checkPrimitive admits primitives, structure, and the ops that the pass reported in a case with a run-time attribute.
func checkPrimitive(t *testing.T, c conformance.Case, model *core.Model, kept map[string]string) {
	for name, reason := range kept {
		require.Contains(t, reason, op.ErrNotKnown.Error(), name)
		require.True(t, strings.Contains(c.Name, "_tensor") || strings.HasSuffix(c.Name, "_axis_list"), "it keeps %s", name)
	}
	for o := range model.Body.Walk() {
		structural := !strings.HasPrefix(o.Name, "pd_op.") || len(o.Regions()) > 0
		if !structural && kept[o.Name] == "" {
			require.True(t, model.Registry.Lookup(o.Name).Traits.Has(op.Primitive|op.Feed|op.Fetch), "%s is left", o.Name)
		}
	}
}

// TestSampleAfterFusionAndDecompose takes the rules of the fused ops through a whole model.
func TestSampleAfterFusionAndDecompose(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("../../examples/sample"), "reader")
	require.NoError(t, err)
	model := withOpenSizes(t, load(t, cases[0]))
	optimize, err := core.Passes("optimize")
	require.NoError(t, err)
	require.NoError(t, model.Apply(optimize...))
	require.Contains(t, model.String(), `"fused.`)
	model, _ = decomposed(t, model)
	require.NotContains(t, model.String(), `"fused.`)
	require.NoError(t, cases[0].Check(t.Context(), session(t, model, core.Options{})))
}

func TestRealModelsAfterDecompose(t *testing.T) {
	for _, c := range realModels(t) {
		t.Run(c.Name, func(t *testing.T) {
			model := load(t, c)
			if c.Has("params.tsv") {
				seedWeights(t, c, model)
			}
			model, kept := decomposed(t, model)
			require.Empty(t, kept)
			if c.Judged() {
				require.NoError(t, c.Check(t.Context(), session(t, model, core.Options{})))
			}
		})
	}
}
