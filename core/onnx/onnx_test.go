package onnx

import (
	"bytes"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// program returns a model that computes %out from the feed %x.
func program(t *testing.T, feed, body string) *core.Model {
	text := `%x = "data"() {name:"x",` + feed + "}\n" + body + "\n" + `%f = "fetch"(%out) {name:"out",col:0}`
	model, err := core.LoadFS(fstest.MapFS{"model.pir": {Data: []byte(text)}}, "model.pir")
	require.NoError(t, err)
	return model
}

func built(t *testing.T, model *core.Model, opset int) *builder {
	b, err := build(model, Options{Opset: opset})
	require.NoError(t, err)
	return b
}

func kinds(b *builder) (all []string) {
	for _, n := range b.graph.nodes {
		all = append(all, n.kind)
	}
	return all
}

func TestEachRuleIsThatOfAnOp(t *testing.T) {
	model, err := core.NewModel()
	require.NoError(t, err)
	for name := range allRules() {
		if schema := model.Registry.Lookup(name); assert.NotNil(t, schema, name) {
			assert.Contains(t, []string{name, "pd_op." + name}, schema.Name)
		}
	}
}

func TestAllRefusalsComeInOneError(t *testing.T) {
	_, err := Encode(program(t, "shape:[3],dtype:float32", `%a = "lgamma"(%x)
		%b = "custom_op.mine"(%a) : (tensor<3xf32>) -> tensor<3xf32>
		%out = "digamma"(%b)`), "model.onnx", Options{})
	assert.EqualError(t, err, "these ops cannot be written as ONNX: custom_op.mine (it is not a known op); "+
		"pd_op.digamma (ONNX has no such op); pd_op.lgamma (ONNX has no such op)")
}

func TestTheOpsetRisesOnlyIfNoneIsChosen(t *testing.T) {
	model := program(t, "shape:[3],dtype:int32", `%out = "bitwise_xor"(%x, %x)`)
	assert.Equal(t, 18, built(t, model, 0).opset)
	_, err := build(model, Options{Opset: 17})
	assert.ErrorContains(t, err, "pd_op.bitwise_xor (it needs opset 18)")
}

func TestImagesAreOpenUnlessTheyAreFixedOrMustBe(t *testing.T) {
	const image = "shape:[4,3,8,8],dtype:float32"
	model := program(t, image, `%out = "exp"(%x)`)
	assert.Equal(t, []string{"x_0", "3", "x_2", "x_3"}, built(t, model, 0).graph.inputs[0].dims)
	require.NoError(t, model.FixInput("x", tensor.Unknown, 3, 8, 8))
	assert.Equal(t, []string{"x_0", "3", "8", "8"}, built(t, model, 0).graph.inputs[0].dims)

	flattened := program(t, image, `%sizes = "full_int_array"() {value:[0,192]}
		%out = "reshape"(%x, %sizes)`)
	assert.Equal(t, []string{"x_0", "3", "8", "8"}, built(t, flattened, 0).graph.inputs[0].dims)
}

func TestDimensionsAreNamedByTheirFormulas(t *testing.T) {
	model := program(t, "shape:[-1,6],dtype:float32", `%both = "builtin.combine"(%x, %x)
		%axis = "full"() {shape:[1],value:1,dtype:int32}
		%out = "concat"(%both, %axis)`)
	assert.Equal(t, []string{"x_0", "12"}, built(t, model, 0).graph.outputs[0].dims)
	b, err := build(model, Options{Dims: map[string][]string{"x": {"2", "W"}}})
	require.NoError(t, err)
	assert.Equal(t, []string{"2", "W"}, b.graph.inputs[0].dims)
	assert.Equal(t, []string{"2", "2 * W"}, b.graph.outputs[0].dims)
}

func TestFakeQuantisationBecomesQDQ(t *testing.T) {
	b := built(t, program(t, "shape:[1,2],dtype:float32", `%scale = "full"() {shape:[1],value:4,dtype:float32}
		%w = "assign_value"() {shape:[2,2],dtype:float32,values:[1,-2,3,4]}
		%qx, %a, %b, %c = "fake_quantize_dequantize_moving_average_abs_max"(%x, %scale) {is_test:true,round_type:0}
		%qw, %scales = "fake_channel_wise_quantize_dequantize_abs_max"(%w) {quant_axis:1}
		%out = "matmul"(%qx, %qw)`), 0)
	assert.Equal(t, []string{"QuantizeLinear", "DequantizeLinear", "DequantizeLinear", "MatMul", "Identity"}, kinds(b))
	assert.True(t, slices.ContainsFunc(b.initializers, func(v value) bool {
		return v.dtype == tensor.Int8 && slices.Equal(v.contents.Ints(), []int{42, -64, 127, 127})
	}), "the weight is stored as int8")
}

func TestExternalDataHoldsTheWeights(t *testing.T) {
	model, err := core.Load("../../examples/sample/reader")
	require.NoError(t, err)
	files, err := Encode(model, "out/model.onnx", Options{ExternalData: true})
	require.NoError(t, err)
	for name, weight := range model.Params {
		if len(weight.Bytes()) > maxInlineSize {
			assert.Zero(t, bytes.Index(files["out/model.onnx.data"], weight.Bytes())%dataAlignment, name)
			assert.False(t, bytes.Contains(files["out/model.onnx"], weight.Bytes()), name)
		}
	}

	clear(model.Params)
	_, err = Encode(model, "model.onnx", Options{})
	assert.ErrorContains(t, err, "has no weights")
}
