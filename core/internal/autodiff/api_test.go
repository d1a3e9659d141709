package autodiff_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func gradientOf(t *testing.T, m *core.Model, options core.GradientOptions) *core.Model {
	backward, err := m.Gradient(options)
	require.NoError(t, err)
	return backward
}

func reloaded(t *testing.T, m *core.Model, name string) *core.Model {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, core.Save(m, path))
	m, err := core.Load(path)
	require.NoError(t, err)
	return m
}

func TestStopGradient(t *testing.T) {
	for name, c := range map[string]struct {
		feed, square string
		want         float64
	}{
		"nothing is stopped":                      {"false", "false", 27},
		"a stopped value is a constant":           {"false", "true", 9},
		"a flag from a stopped feed cuts nothing": {"true", "true", 27},
	} {
		t.Run(name, func(t *testing.T) {
			m := parse(t, `%x = "data"() {name:"x",shape:[1],dtype:float64,stop_gradient:[`+c.feed+`]}
				%square = "multiply"(%x, %x) {stop_gradient:[`+c.square+`]}
				%y = "multiply"(%square, %x)`+fetchY)
			for _, m := range []*core.Model{m, reloaded(t, m, "model.json")} {
				got := runner(t, gradientOf(t, m, core.GradientOptions{}))(arrays{"x": tensor.Vector(3.0), "cotangent.0": tensor.Vector(1.0)})
				require.Equal(t, []float64{c.want}, tensor.Values[float64](got[0]))
			}
		})
	}
}

func TestAStopOnControlFlowCutsOnlyIfItIsItsOwn(t *testing.T) {
	const prefix = `%x = "data"() {name:"x",shape:[1],dtype:float64,stop_gradient:[false]}
		%zeros = "full"() {shape:[1],value:0,dtype:float64,stop_gradient:[true]}
		%yes = "full"() {shape:[1],value:1,dtype:bool}  %no = "logical_not"(%yes)
		`
	const oneTurn = `{stop_gradient:[true]} { ^%sum  %next = "add"(%sum, %x) {stop_gradient:[false]}  "cf.yield"(%no, %next) }`
	for flow, want := range map[string]float64{
		`(%y) = "while"(cond=%yes, inputs=%zeros) ` + oneTurn:                                  1,
		`(%y) = "while"(cond=%yes, inputs=%x) ` + oneTurn:                                      0,
		`%y = "if"(%no) {stop_gradient:[true]} { "cf.yield"(%zeros) } else { "cf.yield"(%x) }`: 1,
		`%y = "if"(%no) {stop_gradient:[true]} { "cf.yield"(%x) } else { "cf.yield"(%x) }`:     0,
	} {
		backward := gradientOf(t, parse(t, prefix+flow+fetchY), core.GradientOptions{})
		got := runner(t, backward)(arrays{"x": tensor.Vector(3.0), "cotangent.0": tensor.Vector(1.0)})
		require.Equal(t, []float64{want}, tensor.Values[float64](got[0]), flow)
	}
}

func TestANamedValueThatIsCutOffIsRefused(t *testing.T) {
	const prefix = `%x = "data"() {name:"x",shape:[1],dtype:float64,stop_gradient:[false]}
		%unused = "data"() {name:"unused",shape:[1],dtype:float64}
		%yes = "full"() {shape:[1],value:1,dtype:bool}  %no = "logical_not"(%yes)
		%square = "multiply"(%x, %x) {stop_gradient:[true]}
		`
	gradient := func(m *core.Model, options core.GradientOptions) []float64 {
		inputs := arrays{"x": tensor.Vector(3.0), "unused": tensor.Vector(1.0), "cotangent.0": tensor.Vector(1.0)}
		return tensor.Values[float64](runner(t, gradientOf(t, m, options))(inputs)[0])
	}
	for _, rest := range []string{
		`%y = "assign"(%square)`,
		`%y = "if"(%yes) { "cf.yield"(%square) } else { "cf.yield"(%square) }`,
		`(%y) = "while"(cond=%yes, inputs=%square) { ^%v  %w = "assign"(%v)  "cf.yield"(%no, %w) }`,
	} {
		m := parse(t, prefix+rest+fetchY)
		_, err := m.Gradient(core.GradientOptions{Of: []string{"x"}})
		require.ErrorContains(t, err, "pd_op.multiply (op 4, giving square): its stop_gradient cuts x off", rest)
		require.Equal(t, []float64{6}, gradient(m, core.GradientOptions{Of: []string{"x"}, IgnoreStopGradient: true}), rest)
		require.Equal(t, []float64{0}, gradient(m, core.GradientOptions{Of: []string{"unused"}}), rest)
	}
	withAnotherPath := parse(t, prefix+`%y = "multiply"(%square, %x)`+fetchY)
	require.Equal(t, []float64{9}, gradient(withAnotherPath, core.GradientOptions{Of: []string{"x"}}))
}

func TestABackwardModelTakesOtherSizesThanTheDeclaredOnes(t *testing.T) {
	backward := gradientOf(t, modelOf(t, call("mean", call("multiply", x(3), x(3)))), core.GradientOptions{})
	require.Equal(t, "x0: float64[3]", backward.Inputs()[0].String())
	for _, m := range []*core.Model{backward, reloaded(t, backward, "backward.json"), reloaded(t, backward, "backward.pdmodel")} {
		got := runner(t, m)(arrays{"x0": tensor.Vector(4.0, 8.0), "x1": tensor.Vector(6.0), "cotangent.0": tensor.Scalar(1.0)})
		require.Equal(t, []float64{3, 3}, tensor.Values[float64](got[0]))
		require.Equal(t, []float64{6}, tensor.Values[float64](got[1]))
	}
}

func TestTheGradientPassesThroughFakeQuantization(t *testing.T) {
	backward := gradientOf(t, modelOf(t, call("assign", call("fake_quantize_dequantize_abs_max", x(2)))), core.GradientOptions{})
	got := runner(t, backward)(arrays{"x0": tensor.Vector(0.3, 1), "cotangent.0": tensor.Vector(5.0, 7.0)})
	require.Equal(t, []float64{5, 7}, tensor.Values[float64](got[0]))
}

func TestACotangentMustHaveItsOutputsShape(t *testing.T) {
	s, err := core.NewSession(gradientOf(t, modelOf(t, call("sin", x(2))), core.GradientOptions{}), core.Options{})
	require.NoError(t, err)
	_, err = s.Run(t.Context(), arrays{"x0": tensor.Vector(1.0, 2.0), "cotangent.0": tensor.Vector(1.0)})
	require.ErrorIs(t, err, core.ErrInput)
}

func TestRefusals(t *testing.T) {
	random := flowInputs + `%y = "if"(%yes) { %p = "dropout"(%x)  "cf.yield"(%p) } else { "cf.yield"(%x) }` + fetchY
	for want, m := range map[string]*core.Model{
		"pd_op.nextafter (op 2): it has no gradient rule": modelOf(t, call("nextafter", x(2), x(2))),
		"want 2 values":                                modelOf(t, call("pool2d", x(1, 1, 4, 4), is{2, 2}, is{1, 1, 1}, named{"pooling_type": "max", "adaptive": true})),
		"the model has no float input":                 modelOf(t, call("full", []int{2}, 1)),
		"the model has no float output":                modelOf(t, call("isnan", x(2))),
		"pd_op.dropout (op 0, giving p): it is random": parse(t, random),
	} {
		_, err := m.Gradient(core.GradientOptions{})
		require.ErrorContains(t, err, want)
	}
	_, err := modelOf(t, call("sin", x(2))).Gradient(core.GradientOptions{Of: []string{"w"}})
	require.ErrorContains(t, err, "the model has no input or parameter w")
}

func TestASplitMayListMoreResultsThanItems(t *testing.T) {
	m := parse(t, `
		%x = "data"() {name:"x",shape:[1],dtype:float64}
		%parts = "unbind"(%x)
		%y, %spare = "builtin.split"(%parts) -> tensor<f64>, tensor<f64>`+fetchY)
	require.Equal(t, tensor.Shape{1}, gradientOf(t, m, core.GradientOptions{}).Outputs()[0].Shape)
}

func TestAChoiceMayBeAbsentButIsNotSaved(t *testing.T) {
	m := parse(t, flowInputs+`%y = "select_input"(%zero, %x, <<NULL VALUE>>)`+fetchY)
	_, err := core.Encode(gradientOf(t, m, core.GradientOptions{}), "m.json")
	require.ErrorContains(t, err, "one of its choices is absent")
}
