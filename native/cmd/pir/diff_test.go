package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/native/internal/modeldiff"
)

func writeProgram(t *testing.T, body string) string {
	path := filepath.Join(t.TempDir(), "model.pir")
	text := `%x = "data"() {name:"x",shape:[4],dtype:float32}` + "\n" + body + "\n" + `%f = "fetch"(%out) {name:"out",col:0}`
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestDiffFindsNothingBetweenFormats(t *testing.T) {
	legacy := filepath.Join(t.TempDir(), "model.pdmodel")
	succeed(t, "convert", sampleModel, legacy)
	report := decoded[diffReport](t, "diff", sampleModel, legacy, "--inputs", sampleInputs, "--atol=1e-5")
	assert.Empty(t, report.Weights)
	assert.Greater(t, len(report.Values), 20)
	assert.Nil(t, report.First)
}

func TestDiffNamesTheFirstValueAfterAChangedWeight(t *testing.T) {
	model, err := core.Load(sampleModel)
	require.NoError(t, err)
	var name, label string
	for o := range model.Body.Ops() {
		if o.Name == "pd_op.conv2d" { // the last stays
			name, _ = o.Operand(1).Op().ParameterName()
			label = model.Labels()[o.Result(0)]
		}
	}
	model.Params[name] = model.Params[name].Clone()
	tensor.Values[float32](model.Params[name])[0] += 8
	changed := filepath.Join(t.TempDir(), "model.pir")
	require.NoError(t, core.Save(model, changed))

	status, out, log := invoke(t, "diff", sampleModel, changed, "--inputs", sampleInputs, "--json")
	assert.Equal(t, failed, status)
	assert.Contains(t, log, "leaves the tolerance")
	var report diffReport
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	assert.Empty(t, report.Ops)
	require.Len(t, report.Weights, 1)
	assert.Equal(t, name, report.Weights[0].A)
	assert.Contains(t, report.Weights[0].Detail, "largest difference 8,")
	assert.Equal(t, label, report.First.A)
}

func TestDiffShowsThatAFusionKeptTheAnswers(t *testing.T) {
	byHand := writeProgram(t, `%a = "tanh"(%x)
		%b = "hardsigmoid"(%a) {slope:0.16666667,offset:0.5}
		%c = "multiply"(%a, %b)
		%out = "multiply"(%c, %x)`)
	fused := writeProgram(t, `%a = "tanh"(%x)
		%c = "hardswish"(%a)
		%out = "multiply"(%c, %x)`)
	report := decoded[diffReport](t, "diff", byHand, fused, "--inputs", saveArray(t, "x", tensor.Vector[float32](-2, -1, 1, 2)))
	assert.Equal(t, []modeldiff.Op{
		{Change: modeldiff.Removed, Name: "pd_op.hardsigmoid", A: "%2"},
		{Change: modeldiff.Removed, Name: "pd_op.multiply", A: "%3"},
		{Change: modeldiff.Added, Name: "pd_op.hardswish", B: "%2"},
	}, report.Ops)
	var pairs []string
	for _, v := range report.Values {
		pairs = append(pairs, v.A+" "+v.B)
	}
	assert.Equal(t, []string{"%1 %1", "%3 %2", "%4 %3"}, pairs)
	assert.Nil(t, report.First)
}

func TestDiffNamesChangedAttributesAndOperands(t *testing.T) {
	const body = `%a = "leaky_relu"(%x) {negative_slope:0.5}
		%b = "exp"(%x)
		%out = "subtract"(%a, %b)`
	other := strings.NewReplacer("0.5", "0.25", "%a, %b", "%b, %a").Replace(body)
	out := succeed(t, "diff", writeProgram(t, body), writeProgram(t, other))
	assert.Contains(t, out, "~ %1 pd_op.leaky_relu: negative_slope (Float)0.5 -> (Float)0.25\n")
	assert.Contains(t, out, "~ %3 pd_op.subtract: reads %1 -> %2, reads %2 -> %1\n")
}

func TestDiffOfOneModelComparesItsFusedRun(t *testing.T) {
	const image = "../../../examples/sample/hello.png"
	fused := decoded[diffReport](t, "diff", sampleModel, image)
	plain := decoded[diffReport](t, "diff", sampleModel, image, "--unoptimized")
	assert.Less(t, len(fused.Values), len(plain.Values), "values inside fused work are not fetched")
	assert.Positive(t, float64(fused.Outputs[0].Error))
	assert.Zero(t, plain.Outputs[0].Error)

	status, out, _ := invoke(t, "diff", sampleModel, image, "--rtol=0", "--atol=0")
	assert.Equal(t, failed, status)
	assert.Contains(t, out, "The first value to leave the tolerance")
}

func TestCheckGivesTheLargestErrorOfACaseThatPasses(t *testing.T) {
	model := writeProgram(t, `%out = "abs"(%x)`)
	dir := filepath.Dir(model)
	require.NoError(t, os.Rename(saveArray(t, "x", tensor.Vector[float32](-1, 2, 3, 4)), filepath.Join(dir, "inputs.npz")))
	require.NoError(t, os.Rename(saveArray(t, "0", tensor.Vector[float32](1, 2.25, 3.5, 4)), filepath.Join(dir, "expected.npz")))
	assert.Contains(t, succeed(t, "check", dir, "--atol=1"), "(largest error 0.5)")
	assert.InDelta(t, 0.5, float64(*decoded[[]caseReport](t, "check", dir, "--atol=1")[0].LargestError), 0)
}
