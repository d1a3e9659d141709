package conformance_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

type arrays = map[string]*tensor.Tensor

func TestGradients(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("testdata"), "grad.zip")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			inputs := inputsOf(t, c)
			for key, cotangent := range recorded(t, c, "cotangent") {
				inputs["cotangent."+key] = cotangent
			}
			backward := savedGradient(t, load(t, c))
			first := checkGradients(t, c, backward, inputs, recorded(t, c, "grad"))
			if testing.Short() {
				return
			}
			// The second gradients are those of the sum of the squares of the first.
			for n, gradient := range first {
				inputs[fmt.Sprint("cotangent2.", n)] = shifted(gradient, 1, gradient)
			}
			checkGradients(t, c, savedGradient(t, backward), inputs, recorded(t, c, "grad2"))
		})
	}
}

// recorded reads Paddle's arrays, or else the central differences that stand in for them, or else nothing.
func recorded(t *testing.T, c conformance.Case, name string) arrays {
	found := arrays{}
	for _, file := range []string{name + "_numeric.npz", name + ".npz"} {
		if c.Has(file) {
			read, err := c.Arrays(file)
			require.NoError(t, err)
			maps.Copy(found, read)
		}
	}
	return found
}

// savedGradient goes through Paddle's format, which holds only ops that Paddle has.
func savedGradient(t *testing.T, model *core.Model) *core.Model {
	backward, err := model.Gradient(core.GradientOptions{})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "backward.json")
	require.NoError(t, core.Save(backward, path))
	backward, err = core.Load(path)
	require.NoError(t, err)
	backward.Registry = model.Registry
	require.NoError(t, backward.Infer(backward.Registry))
	return backward
}

func checkGradients(t *testing.T, c conformance.Case, backward *core.Model, inputs, want arrays) (got []*tensor.Tensor) {
	for _, options := range []core.Options{{Unoptimized: true}, {}} {
		var err error
		got, err = session(t, backward, options).Run(t.Context(), inputs)
		require.NoError(t, err)
		byFeed := arrays{}
		for i, output := range backward.Outputs() {
			byFeed[strings.TrimSuffix(output.Name, "@GRAD")] = got[i]
		}
		for feed, gradient := range want {
			require.Contains(t, byFeed, feed)
			require.NoError(t, c.Tolerance.Compare(byFeed[feed], gradient), "the gradient of %s, with %+v", feed, options)
		}
	}
	return got
}

// shifted returns x + step·direction.
func shifted(x *tensor.Tensor, step float64, direction *tensor.Tensor) *tensor.Tensor {
	sum := make([]float64, x.Len())
	along := tensor.Values[float64](direction)
	for i, value := range tensor.Values[float64](x) {
		sum[i] = value + step*along[i]
	}
	return tensor.Must(tensor.New(sum, x.Shape()...)).As(x.DType())
}
