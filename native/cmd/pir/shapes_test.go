package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// unet halves an image three times, enlarges it again and joins the two. It then flattens that by its shape.
const unet = `
%x = "data"() {name: "x", shape: [-1, 3, -1, -1], dtype: float32}
%small = "pool2d"(%x) {kernel_size: [8, 8], strides: [8, 8], pooling_type: "max"}
%large = "nearest_interp"(%small) {scale: [8, 8], interp_method: "nearest"}
%both = "builtin.combine"(%x, %large)
%joined = "concat"(%both) {axis: 1}
%shape = "shape64"(%joined)
%front = "slice"(%shape) {axes: [0], starts: [0], ends: [2]}
%rest = "full_int_array"() {value: [-1]}
%parts = "builtin.combine"(%front, %rest)
%flat = "concat"(%parts)
%y = "reshape"(%joined, %flat)
%z = "relu"(%y)
"fetch"(%z) {name: "y", col: 0}
`

func textFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestInfoGivesFormulas(t *testing.T) {
	model := textFile(t, "unet.pir", unet)
	for _, shape := range []string{"x=N,3,H,W", "x=Nx3xHxW", "x=[N, 3, H, W]"} {
		report := decoded[infoReport](t, "info", model, "--shape", shape)
		require.Equal(t, []string{"N", "6", "H * W"}, report.Outputs[0].Dims)
		require.Equal(t, []string{"H % 8 == 0", "W % 8 == 0"}, report.Constraints)
		require.Contains(t, *report.FLOPsFormula, "6 * H * N * W")
	}
	require.Contains(t, succeed(t, "info", model), "x_2 is a multiple of 8\n")
}

func TestConvertFoldsShapesAndNamesPorts(t *testing.T) {
	model, out := textFile(t, "unet.pir", unet), filepath.Join(t.TempDir(), "fixed.json")
	succeed(t, "convert", model, out, "--shape", "x=2,3,8,16")
	report := decoded[infoReport](t, "info", out)
	require.NotContains(t, report.Ops, "pd_op.shape64")
	require.NotContains(t, report.Ops, "pd_op.slice")
	require.Equal(t, []int{2, 6, 128}, report.Outputs[0].Shape)

	succeed(t, "convert", model, out, "--feed", "coarse=%small", "--fetch", "fine=%large")
	report = decoded[infoReport](t, "info", out)
	require.Equal(t, []string{"coarse", "fine"}, []string{report.Inputs[0].Name, report.Outputs[0].Name})
}

func TestBenchMakesInputs(t *testing.T) {
	require.Positive(t, decoded[benchReport](t, "bench", textFile(t, "unet.pir", unet), "--shape", "x=1,3,8,8", "--seconds=0").Runs)
}

func TestRulesFlag(t *testing.T) {
	rules := textFile(t, "abs.rules", `rule r match { "relu"(%x) } replace { "abs"(%x) }`)
	require.Contains(t, succeed(t, "print", textFile(t, "unet.pir", unet), "--rules", rules), `"pd_op.abs"`)
}
