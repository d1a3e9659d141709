package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest"
)

func TestADeclaredIntegerQuotientSurvivesPassesAndSaving(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1,1,1,2],dtype:float32}
		%w = "full"() {shape:[1,1,1,1],value:1,dtype:float32}
		%image = "conv2d"(%x, %w)
		%i = "cast"(%image) {dtype:int32}
		%two = "full"() {shape:[1],value:2,dtype:int32}
		%truncated = "divide"(%i, %two) -> tensor<1x1x1x2xi32>
		%exact = "divide"(%i, %two)
		%copy = "assign"(%i)
		%inPlace = "divide_"(%copy, %two) -> tensor<1x1x1x2xi32>
		"fetch"(%truncated) {name:"truncated",col:0}
		"fetch"(%exact) {name:"exact",col:1}
		"fetch"(%copy) {name:"copy",col:2}`)
	x, truncated := tensor.Must(tensor.New([]float32{3, -5}, 1, 1, 1, 2)), tensor.Must(tensor.New([]int32{1, -2}, 1, 1, 1, 2))
	want := []*tensor.Tensor{truncated, tensor.Must(tensor.New([]float32{1.5, -2.5}, 1, 1, 1, 2)), truncated}
	models, plain := []*core.Model{model}, model.Clone()
	require.NoError(t, plain.Apply()) // Paddle has no op that truncates in place
	for _, file := range []string{"m.json", "m.pdmodel", "m.pir"} {
		models = append(models, modeltest.Reloaded(t, plain, file))
	}
	for _, model := range models {
		for _, unoptimized := range []bool{false, true} {
			got, err := open(t, model, core.Options{Unoptimized: unoptimized}).Run(t.Context(), feeds{"x": x})
			require.NoError(t, err)
			require.Equal(t, want, got, model.Format)
		}
	}
}
