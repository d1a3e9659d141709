package core_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func TestFetchAnIntermediateValue(t *testing.T) {
	session := open(t, affine(t), core.Options{Fetch: []string{"%2"}})
	require.Equal(t, []float32{-37}, first(t, session, feeds{"x": matrix(2, 3, -4)}))

	_, err := core.NewSession(affine(t), core.Options{Fetch: []string{"%9"}})
	require.ErrorContains(t, err, `no value "%9"`)
}

func TestCutAtAnInput(t *testing.T) {
	model := affine(t)
	require.NoError(t, model.Cut([]string{"%2"}, nil))
	require.Equal(t, []core.Port{{Name: "%2", DType: tensor.Float32, Shape: tensor.Shape{1, 1}}}, model.Inputs())
	require.Empty(t, model.Params)
	require.Equal(t, []float32{0, 5}, first(t, open(t, model, core.Options{}), feeds{"%2": matrix(1, -1, 5)}))
}

func TestFixInput(t *testing.T) {
	model := affine(t)
	before := model.String()
	require.ErrorContains(t, model.FixInput("x", 4, 3), "cannot take x of shape [4, 3]")
	require.ErrorContains(t, model.FixInput("x", 4), "cannot have the shape [4]")
	require.ErrorContains(t, model.FixInput("z", 4, 2), "no input z")
	require.Equal(t, before, model.String())

	require.NoError(t, model.FixInput("x", 4, 2))
	require.Equal(t, tensor.Shape{4, 1}, model.Outputs()[0].Shape)
	flops, known := model.FLOPs()
	require.True(t, known)
	require.EqualValues(t, 2*4*2+4, flops)
	_, err := open(t, model, core.Options{}).Run(t.Context(), feeds{"x": matrix(2, 1, 2)})
	require.ErrorContains(t, err, "is fixed at [4, 2]")
}

func TestInsertReplaceAndErase(t *testing.T) {
	model := affine(t)
	y, err := model.Find("%3")
	require.NoError(t, err)
	relu := y.Op()
	require.ErrorContains(t, relu.Erase(), "still used")
	b := model.Builder().Before(relu)
	y.ReplaceWith(b.Value("abs", relu.Operand(0)))
	require.NoError(t, b.Err())
	require.NoError(t, relu.Erase())
	require.NoError(t, model.Verify(model.Registry))
	require.Equal(t, []float32{37}, first(t, open(t, model, core.Options{}), feeds{"x": matrix(2, 3, -4)}))
}

func TestSaveAndLoad(t *testing.T) {
	want := first(t, open(t, sample(t), core.Options{}), line(48))
	for _, name := range []string{"a.json", "naïve model.pdmodel", "c.pir"} {
		dir := t.TempDir()
		require.NoError(t, core.Save(sample(t), filepath.Join(dir, name)))
		loaded, err := core.Load(dir)
		require.NoError(t, err)
		require.Equal(t, want, first(t, open(t, loaded, core.Options{}), line(48)), name)
	}
}

func TestAFailedSaveLeavesNoFile(t *testing.T) {
	dir, model := t.TempDir(), affine(t)
	model.Body.Last().Prev().Name = "pd_op.invented"
	for _, name := range []string{"model.json", "model.pdmodel"} {
		require.ErrorContains(t, core.Save(model, filepath.Join(dir, name)), "invented")
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "model.pdiparams"), 0o777))
	require.ErrorContains(t, core.Save(model, filepath.Join(dir, "model.pir")), "model.pdiparams")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestSaveKeepsAnotherGraphsWeights(t *testing.T) {
	dir, model := t.TempDir(), affine(t)
	require.NoError(t, core.Save(model, filepath.Join(dir, "model.pdmodel")))
	require.NoError(t, core.Save(model, filepath.Join(dir, "model.json")))
	model.Params["w"] = matrix(1, 2, 3)
	require.ErrorContains(t, core.Save(model, filepath.Join(dir, "model.json")), "model.pdmodel needs too")
}

func TestNoNamesGiveNoPasses(t *testing.T) {
	chosen, err := core.Passes()
	require.NoError(t, err)
	require.Empty(t, chosen)
}
