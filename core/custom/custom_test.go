package custom_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var floats = tensor.Values[float32]

// declare returns an op whose outputs stay as they start.
func declare(name, inputs, outputs string, changes ...func(*custom.Op)) custom.Op {
	o := custom.Op{Name: name, Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs), Kernel: func(*custom.Call) error { return nil }}
	for _, change := range changes {
		change(&o)
	}
	return o
}

func inPlace(input, output string) func(*custom.Op) {
	return func(o *custom.Op) { o.InPlace = map[string]string{input: output} }
}

func attrs(list ...string) func(*custom.Op) { return func(o *custom.Op) { o.Attrs = list } }

func kernel(run func(*custom.Call) error) func(*custom.Op) {
	return func(o *custom.Op) { o.Kernel = run }
}

func infers(types ...custom.Type) func(*custom.Op) {
	return func(o *custom.Op) { o.Infer = func(*custom.Meta) ([]custom.Type, error) { return types, nil } }
}

// build returns a model that fetches a function of x, a float32 vector.
func build(t *testing.T, body func(b *ir.Builder, x *ir.Value) *ir.Value, ops ...custom.Op) *core.Model {
	defs, err := custom.Defs(ops...)
	require.NoError(t, err)
	model, err := core.NewModel(defs...)
	require.NoError(t, err)
	b := model.Builder()
	b.Op("fetch", body(b, b.Value("data", "x", []int{2}, tensor.Float32)), "y", 0)
	require.NoError(t, b.Err())
	return model
}

func calling(name string, args ...any) func(*ir.Builder, *ir.Value) *ir.Value {
	return func(b *ir.Builder, x *ir.Value) *ir.Value { return b.Value(name, append([]any{x}, args...)...) }
}

// run feeds [1 2] to every input.
func run(t *testing.T, model *core.Model) ([]float32, error) {
	session, err := core.NewSession(model, core.Options{})
	require.NoError(t, err)
	inputs := map[string]*tensor.Tensor{}
	for _, input := range model.Inputs() {
		inputs[input.Name] = tensor.Vector[float32](1, 2)
	}
	outputs, err := session.Run(t.Context(), inputs)
	if err != nil {
		return nil, err
	}
	return floats(outputs[0]), nil
}

func gives(t *testing.T, model *core.Model, want ...float32) {
	got, err := run(t, model)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

var (
	plain  = declare("f", "X", "Out")
	first  = declare("f_grad", "X Out@GRAD", "X@GRAD")
	second = declare("f_grad_grad", "X X@GRAD@GRAD", "X@GRAD@NEW")
)

func TestRefusalsSayWhatToAdd(t *testing.T) {
	for want, ops := range map[string][]custom.Op{
		"f twice":                       {plain, plain},
		"only letters":                  {declare("f(", "X", "Out")},
		"add an InPlace map":            {declare("f_", "X", "Out")},
		"no output":                     {declare("f", "X", "")},
		"no Kernel":                     {declare("f", "X", "Out", kernel(nil))},
		"more than 256":                 {declare("f", strings.Repeat("X ", 256), "Out")},
		"used once":                     {declare("f", "X X", "Out")},
		"one of the types":              {declare("f", "X", "Out", attrs("gain: float"))},
		"InPlace maps Y to Out":         {declare("f", "X", "Out", inPlace("Y", "Out"))},
		"both or neither":               {declare("f", "X@VECTOR", "Out", inPlace("X@VECTOR", "Out"))},
		"Out is unknown: add an Infer":  {declare("f", "X Y", "Out")},
		"More is unknown: add an Infer": {declare("f", "X", "Out More", inPlace("X", "Out"))},
		"Out@VECTOR is unknown: add it to InPlace": {declare("f", "X@VECTOR", "Out@VECTOR")},
		"declare f with it":                        {first},
		"Y is not an input of f":                   {plain, declare("f_grad", "Y", "X@GRAD")},
		"Y@GRAD is not the @GRAD":                  {plain, declare("f_grad", "X", "Y@GRAD")},
		"or the input X":                           {plain, declare("f_grad", "Out", "X@GRAD")},
		`add its attribute "int n" to f`:           {plain, declare("f_grad", "X", "X@GRAD", attrs("int n"))},
		"f_grad_grad_grad: it is a gradient of order 3": {
			declare("f_grad_grad_grad", "X", "X@GRAD"), second, first, plain,
		},
	} {
		_, err := custom.Defs(ops...)
		assert.ErrorContains(t, err, want)
	}
}

func TestGradientsEndAtSecondOrder(t *testing.T) {
	_, err := build(t, calling("custom_op.f"), plain).Gradient(core.GradientOptions{})
	require.ErrorContains(t, err, "declare f_grad")

	model := build(t, calling("custom_op.f"), plain, first, second)
	for range 2 {
		model, err = model.Gradient(core.GradientOptions{Of: []string{"x"}})
		require.NoError(t, err)
	}
	_, err = model.Gradient(core.GradientOptions{})
	require.ErrorContains(t, err, "f has no gradient of order 3")
}

func TestGradInAnOpsOwnName(t *testing.T) {
	for _, name := range []string{"clip_gradient", "limit_grad"} {
		backward, err := build(t, calling("custom_op."+name),
			declare("limit", "X", "Out"), declare(name, "X", "Out"), declare(name+"_grad", "Out@GRAD", "X@GRAD"),
		).Gradient(core.GradientOptions{})
		require.NoError(t, err)
		assert.Contains(t, backward.String(), "custom_op."+name+"_grad")
	}
}

func TestFaultsNameTheOp(t *testing.T) {
	sets := func(tensors ...*tensor.Tensor) func(*custom.Call) error {
		return func(c *custom.Call) error { c.Set("Out", tensors...); return nil }
	}
	for want, fault := range map[string]func(*custom.Call) error{
		"refused":           func(*custom.Call) error { return errors.New("refused") },
		"panicked: no luck": func(*custom.Call) error { panic("no luck") },
		"Y is not declared": func(c *custom.Call) error { c.In("Y"); return nil },
		"no attribute n":    func(c *custom.Call) error { c.Int("n"); return nil },
		"as float32[3]":     sets(tensor.Vector[float32](1, 2, 3)),
		"as int32[2]":       sets(tensor.Vector[int32](1, 2)),
		"want 1":            sets(nil),
	} {
		_, err := run(t, build(t, calling("custom_op.f"), declare("f", "X", "Out", kernel(fault))))
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "custom_op.f")
	}
}

func TestInferGivesOnlyWhatIsNotInPlace(t *testing.T) {
	count := custom.Type{DType: tensor.Int64}
	model := build(t, func(_ *ir.Builder, x *ir.Value) *ir.Value { return x },
		declare("f", "X@OPTIONAL", "Out@OPTIONAL Count", inPlace("X@OPTIONAL", "Out@OPTIONAL"), infers(count)),
		declare("g", "X", "Out", infers(count, count)))
	scalar := ir.TensorOf(tensor.Float32)
	types, err := model.Registry.InferMeta("custom_op.f_", scalar)
	require.NoError(t, err)
	assert.Equal(t, []ir.Type{scalar, ir.TensorOf(tensor.Int64)}, types)
	types, err = model.Registry.InferMeta("custom_op.f_")
	require.NoError(t, err)
	assert.Equal(t, ir.Absent, types[0].Kind)
	_, err = model.Registry.InferMeta("custom_op.g", scalar)
	require.ErrorContains(t, err, "gives 2 types")
}

func TestShapeMayDependOnData(t *testing.T) {
	tail := declare("f", "X", "Out", infers(custom.Type{DType: tensor.Float32, Shape: tensor.Shape{tensor.Unknown}}),
		kernel(func(c *custom.Call) error { c.Set("Out", tensor.Vector(floats(c.In("X"))[1:]...)); return nil }))
	gives(t, build(t, calling("custom_op.f"), tail), 2)
}

func TestVectorInPlace(t *testing.T) {
	triples := func(output string) func(*custom.Op) {
		return kernel(func(c *custom.Call) error {
			for _, item := range c.Outputs[output] {
				floats(item)[0] *= 3
			}
			return nil
		})
	}
	model := build(t, func(b *ir.Builder, x *ir.Value) *ir.Value {
		return b.Value("add_n", b.Value("custom_op.f_", []*ir.Value{b.Value("scale", x, 2), b.Value("scale", x, 3)}))
	},
		declare("f", "X@VECTOR", "Out@VECTOR", inPlace("X@VECTOR", "Out@VECTOR"), triples("Out@VECTOR")),
		declare("f_grad", "Out@VECTOR@GRAD", "X@VECTOR@GRAD", inPlace("Out@VECTOR@GRAD", "X@VECTOR@GRAD"), triples("X@VECTOR@GRAD")))
	gives(t, model, 15, 10)
	backward, err := model.Gradient(core.GradientOptions{})
	require.NoError(t, err)
	gives(t, backward, 15, 10)
}

func TestEveryAttributeType(t *testing.T) {
	var got custom.Attrs
	f := declare("f", "X", "Out", attrs("double a", "bool[] b", "int64[] c", "double[] d"),
		kernel(func(c *custom.Call) error { got = c.Attrs; return nil }))
	defs, err := custom.Defs(f)
	require.NoError(t, err)
	model := build(t, calling("custom_op.f", 0.1, []bool{true, false}, []int{1 << 40}, []float64{0.3}), f)
	for _, file := range []string{"/model.json", "/model.pdmodel"} {
		path := t.TempDir() + file
		require.NoError(t, core.Save(model, path))
		saved, err := core.Load(path, defs...)
		require.NoError(t, err)
		gives(t, saved, 0, 0)
		assert.Equal(t, custom.Attrs{"a": 0.1, "b": []bool{true, false}, "c": []int{1 << 40}, "d": []float64{0.3}}, got)
	}
}

func TestPyOpIsCalledEachTime(t *testing.T) {
	calls := float32(0)
	counter := declare("f", "X", "Out", kernel(func(c *custom.Call) error { calls++; floats(c.Out("Out"))[0] = calls; return nil }))
	counter.PyOp = true
	model := build(t, func(b *ir.Builder, x *ir.Value) *ir.Value {
		return b.Value("add", b.Value("py_op.f", x), b.Value("py_op.f", x))
	}, counter)
	gives(t, model, 1+2, 0)
	require.ErrorContains(t, core.Save(model, t.TempDir()+"/model.json"), "py_op.f")
}
