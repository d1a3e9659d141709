package conformance_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/modeltest"
)

func TestRulesKeepTheAnswersOfRealModels(t *testing.T) {
	cases, err := conformance.Find(os.DirFS(modeltest.Shared(t, "")), "ppocr-cls-v2")
	require.NoError(t, err)
	model := load(t, cases[0])
	apply := func(text string) map[string]int {
		rules, err := rewrite.ParseRules(text, model.Registry)
		require.NoError(t, err)
		counts, err := model.ApplyRules(rules, nil)
		require.NoError(t, err)
		require.NoError(t, cases[0].Check(t.Context(), session(t, model, core.Options{})))
		return counts
	}
	require.Equal(t, 18, apply(`rule spell-out match { "hardswish"(%x) }
		replace { %a = "add"(%x, 3)  %b = "clip"(%a, 0, 6)  %c = "multiply"(%b, %x)  "divide"(%c, 6) }`)["spell-out"])
	text, err := os.ReadFile("../../examples/rules/hardswish.rules")
	require.NoError(t, err)
	require.Equal(t, 18, apply(string(text))["hardswish"])
}
