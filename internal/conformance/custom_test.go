package conformance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/conformance/customops"
)

func customDefs(t testing.TB) []op.Def {
	defs, err := custom.Defs(customops.All()...)
	require.NoError(t, err)
	return defs
}

func TestCustomOps(t *testing.T) { checkCustomCases(t, customDefs(t)) }

// checkCustomCases wants Paddle's values, also after saving in each format, and Paddle's gradients.
func checkCustomCases(t *testing.T, defs []op.Def) {
	cases, err := conformance.Find(os.DirFS("testdata"), "custom.zip")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			model, err := core.LoadFS(c.FS, c.Dir, defs...)
			require.NoError(t, err)
			require.NoError(t, c.Check(t.Context(), session(t, model, core.Options{})))
			for _, file := range []string{"model.json", "model.pdmodel", "model.pir"} {
				path := filepath.Join(t.TempDir(), file)
				require.NoError(t, core.Save(model, path))
				saved, err := core.Load(path, defs...)
				require.NoError(t, err)
				require.NoError(t, c.Check(t.Context(), session(t, saved, core.Options{})), file)
			}
			if c.Has("grad.npz") {
				checkCustomGradients(t, c, model)
			}
		})
	}
}

func checkCustomGradients(t *testing.T, c conformance.Case, model *core.Model) {
	inputs, backward := inputsOf(t, c), savedGradient(t, model)
	for key, cotangent := range recorded(t, c, "cotangent") {
		inputs["cotangent."+key] = cotangent
	}
	first := checkGradients(t, c, backward, inputs, recorded(t, c, "grad"))
	if c.Has("grad2.npz") && !testing.Short() {
		for n, gradient := range first {
			inputs[fmt.Sprint("cotangent2.", n)] = shifted(gradient, 1, gradient)
		}
		checkGradients(t, c, savedGradient(t, backward), inputs, recorded(t, c, "grad2"))
	}
}

func TestRealModelsGapAgreesWithPool2D(t *testing.T) {
	models := realModels(t)
	at := slices.IndexFunc(models, func(c conformance.Case) bool { return c.Name == "custom-op-gap" })
	require.NotEqual(t, -1, at, "the real models lack custom-op-gap")
	model, pooled := load(t, models[at]), load(t, models[at])
	for _, o := range slices.Collect(pooled.Body.Ops()) {
		if o.Name == "custom_op.gap" {
			b := pooled.Builder().Before(o)
			o.Result(0).ReplaceWith(b.Value("pool2d", o.Operand(0), []int{1, 1}, ir.Named{"pooling_type": "avg", "adaptive": true}))
			require.NoError(t, b.Err())
			require.NoError(t, o.Erase())
		}
	}
	require.NotEqual(t, model.String(), pooled.String())
	input := model.Inputs()[0]
	image := tensor.Must(tensor.Zeros(input.DType, input.Shape...))
	values, random := tensor.Values[float32](image), newTwister(1)
	for i := range values {
		values[i] = float32(random.float())
	}
	got, err := session(t, model, core.Options{}).Run(t.Context(), arrays{input.Name: image})
	require.NoError(t, err)
	want, err := session(t, pooled, core.Options{}).Run(t.Context(), arrays{input.Name: image})
	require.NoError(t, err)
	require.NoError(t, conformance.Tolerance{Relative: 1e-5, Absolute: 1e-5}.Compare(got[0], want[0]))
}
