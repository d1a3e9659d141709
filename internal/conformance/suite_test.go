package conformance_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

var findAll = sync.OnceValues(func() ([]conformance.Case, error) { return conformance.Find(os.DirFS("testdata"), ".") })

func allCases(t *testing.T) []conformance.Case {
	cases, err := findAll()
	require.NoError(t, err)
	return cases
}

func eachOf(t *testing.T, cases []conformance.Case, test func(t *testing.T, c conformance.Case, model *core.Model)) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			test(t, c, load(t, c))
		})
	}
}

func eachCase(t *testing.T, test func(t *testing.T, c conformance.Case, model *core.Model)) {
	eachOf(t, allCases(t), test)
}

func load(t testing.TB, c conformance.Case) *core.Model {
	var defs []op.Def
	if strings.Contains(c.Name, "custom") { // registering them costs more than most cases do
		defs = customDefs(t)
	}
	model, err := core.LoadFS(c.FS, c.Dir, defs...)
	require.NoError(t, err)
	return model
}

func session(t testing.TB, model *core.Model, options core.Options) *core.Session {
	s, err := core.NewSession(model, options)
	require.NoError(t, err)
	return s
}

func TestCases(t *testing.T) {
	eachCase(t, checkModel)
}

// checkModel holds a model to all that is promised of any: its text form is exact, its types are right,
// and it gives Paddle's answers with the passes on and off.
func checkModel(t *testing.T, c conformance.Case, model *core.Model) {
	require.NoError(t, model.Verify(model.Registry))
	if !c.Judged() {
		reparsed(t, model)
		return
	}
	require.NoError(t, c.Check(t.Context(), session(t, model, core.Options{Unoptimized: true})), "with the passes off")
	optimized := session(t, model, core.Options{})
	require.NoError(t, c.Check(t.Context(), optimized))
	if testing.Short() { // for another instruction set or target, on which the rest does not depend
		return
	}

	inputs := inputsOf(t, c)
	want, err := optimized.Run(t.Context(), inputs)
	require.NoError(t, err)
	got, err := session(t, reparsed(t, model), core.Options{Threads: 1}).Run(t.Context(), inputs)
	require.NoError(t, err)
	require.Equal(t, want, got, "the parsed text, on one thread, gives other bits")
	checkInference(t, model, inputs, true)
	checkInference(t, model, inputs, false)
}

func inputsOf(t testing.TB, c conformance.Case) map[string]*tensor.Tensor {
	if !c.Has("inputs.npz") {
		return nil
	}
	inputs, err := c.Arrays("inputs.npz")
	require.NoError(t, err)
	return inputs
}

func reparsed(t *testing.T, model *core.Model) *core.Model {
	text := model.String()
	program, err := ir.Parse(text, nil)
	require.NoError(t, err)
	parsed := model.Clone()
	program.Params, parsed.Program = parsed.Params, program
	require.NoError(t, parsed.Infer(parsed.Registry))
	require.Equal(t, text, parsed.String())
	return parsed
}

// checkInference fetches every tensor that is used, and compares it with the type inferred for the inputs'
// real sizes, or else for unknown ones. With those, the rank after a squeeze is a guess, as in Paddle.
func checkInference(t *testing.T, model *core.Model, inputs map[string]*tensor.Tensor, sized bool) {
	model = model.Clone()
	for _, input := range model.Inputs() {
		for i := range input.Shape {
			if input.Shape[i] = tensor.Unknown; sized {
				input.Shape[i] = inputs[input.Name].Shape()[i]
			}
		}
		require.NoError(t, model.FixInput(input.Name, input.Shape...))
	}
	require.NoError(t, model.Apply())
	b, fetches := model.Builder(), len(model.Outputs())
	var sources []*ir.Op
	guessed := map[*ir.Op]bool{}
	for _, o := range slices.Collect(model.Body.Ops()) {
		guessed[o] = !sized && o.Name == "pd_op.squeeze" || slices.ContainsFunc(o.Operands(), func(v *ir.Value) bool { return guessed[v.Op()] })
		for _, v := range o.Results() {
			if v.Type.Kind == ir.Tensor && v.NumUses() > 0 && v.Type.Const == nil {
				b.Op("fetch", v, o.Name, fetches+len(sources))
				sources = append(sources, o)
			}
		}
	}
	require.NoError(t, b.Err())
	outputs, err := session(t, model, core.Options{Unoptimized: true}).Run(t.Context(), inputs)
	require.NoError(t, err)
	for i, inferred := range model.Outputs()[fetches:] {
		got := outputs[fetches+i]
		otherRank := guessed[sources[i]] && len(inferred.Shape) != len(got.Shape())
		require.True(t, inferred.DType == got.DType() && (otherRank || inferred.Shape.Admits(got.Shape())), "inferred %v, but the run gave %v", inferred, got)
	}
}
