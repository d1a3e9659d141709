package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

func likeX(m *op.Meta) error {
	m.SetLike("out", "x")
	return nil
}

// registry adds ops that Paddle lacks in each of the ways there are.
var registry = func() *op.Registry {
	registry, err := ops.Registry().With(
		op.Def{Signature: "test.twice(Tensor x) -> out", InferMeta: likeX, Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
			return []*ir.Value{b.Value("add", in.Value("x"), in.Value("x"))}
		}},
		op.Def{Signature: "test.foreign(Tensor x) -> out", InferMeta: likeX},
		op.Def{Signature: "removed(Tensor x) -> out", InferMeta: likeX, Traits: op.Unsaved},
		(&declare.Op{Signature: "grown(Tensor x, int old = 1, int added = 2) -> out", InferMeta: likeX, UnsavedAttrs: []string{"added"}}).Def(),
	)
	if err != nil {
		panic(err)
	}
	return registry
}()

func encode(program *ir.Program, name string) (files, error) {
	encoded, err := format.Encode(program, registry, name)
	if err != nil {
		return nil, err
	}
	saved := files{}
	for _, file := range encoded {
		var data strings.Builder
		if err := file.Write(&data); err != nil {
			return nil, err
		}
		saved[file.Name] = data.String()
	}
	return saved, nil
}

func parse(t *testing.T, text string) *ir.Program {
	program, err := ir.Parse(text, registry)
	require.NoError(t, err)
	return program
}

func paddleModel(t *testing.T) *ir.Program {
	model, err := files{"a.json": testdata(t, "paddle.json"), "a.pdiparams": testdata(t, "paddle.pdiparams")}.load(".")
	require.NoError(t, err)
	return model.Program
}

func TestTextIsSavedWithItsWeights(t *testing.T) {
	saved, err := encode(paddleModel(t), "out/m.pir")
	require.NoError(t, err)
	assert.Equal(t, files{"out/m.pir": testdata(t, "paddle.golden"), "out/m.pdiparams": testdata(t, "paddle.pdiparams")}, saved)
}

func TestJSONHasOnlyWhatPaddleDefines(t *testing.T) {
	program := parse(t, `
		%b = "feed"() {name:"b", col:1, op_role:0} -> tensor<-1xf32>
		%a = "feed"() {name:"a", col:0, stop_gradient:[false]} -> tensor<2xf32>
		%w = "builtin.parameter"() {parameter_name:"w"} -> tensor<2xf32>
		%unused = "test.foreign"(%a)
		%twice = "test.twice"(%w)
		%scaled = "scale"(%twice) {scale:3, bias:(Int64)1}
		%grown = "grown"(%b) {added:2}
		%custom = "custom_op.unknown"(%grown) {any:(Int32)1} -> tensor<f32>
		"fetch"(%custom) {name:"second", col:1}
		"fetch"(%scaled) {name:"first", col:0}`)
	before := program.String()
	saved, err := encode(program, "m.json")
	require.NoError(t, err)
	assert.Equal(t, before, program.String())
	assert.Len(t, saved, 1)

	model, err := saved.load("m.json")
	require.NoError(t, err)
	assertGolden(t, "conformed.golden", model.Program.String())
}

func TestEveryLackingOpIsNamed(t *testing.T) {
	_, err := encode(parse(t, `
		%0 = "data"() {name:"x", shape:[2], dtype:float32}
		%1 = "test.foreign"(%0)
		%2 = "removed"(%1)
		%3 = "grown"(%2) {added:3}
		%4 = "mystery"(%3) -> tensor<f32>
		"fetch"(%4) {name:"y", col:0}`), "m.json")
	assert.EqualError(t, err, "cannot save for Paddle 3.2.2, which lacks "+
		"pd_op.mystery (an unknown op), pd_op.removed, test.foreign, the attribute added of pd_op.grown")
}

func TestRefusals(t *testing.T) {
	program := paddleModel(t)
	_, err := encode(program, "m.onnx")
	require.EqualError(t, err, `the extension is ".onnx", want .json, .pdmodel or .pir`)
	delete(program.Params, "w")
	_, err = encode(program, "m.json")
	require.EqualError(t, err, "1 of the parameters lack their weights: w")
	program.Body.Append(program.Body.First())
	_, err = encode(program, "m.pir")
	require.ErrorContains(t, err, "is not defined before this op")
}

func TestDeclarationsAdjustOrRefuse(t *testing.T) {
	const text = `
		%0 = "data"() {name:"x", shape:[5], dtype:int64}
		%1, %2, %3, %4 = "unique"(%0) {is_sorted:true}
		"fetch"(%4) {name:"counts", col:0}`
	saved, err := encode(parse(t, text), "m.json")
	require.NoError(t, err)
	assert.Contains(t, saved["m.json"], `"D":true},"N":"return_counts"`)

	_, err = encode(parse(t, strings.Replace(text, "true", "false", 1)), "m.json")
	assert.EqualError(t, err, "cannot save for Paddle 3.2.2: pd_op.unique (op 1): is_sorted is false, and Paddle 3 always sorts")
}
