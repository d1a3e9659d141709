package autodiff_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// sized is like x, but its sizes are known whatever the input's are, as those of a parameter.
func sized(shape ...int) expression { return call("reshape", x(tensor.Shape(shape).Len()), shape) }

// requireSameResults runs two models that have the same inputs.
func requireSameResults(t *testing.T, a, b *core.Model) {
	random, inputs := rand.New(rand.NewPCG(1, 2)), arrays{}
	for _, input := range a.Inputs() {
		inputs[input.Name] = noise(random, input.Shape)
	}
	want := runner(t, a)(inputs)
	for i, got := range runner(t, b)(inputs) {
		require.Equal(t, want[i].Shape(), got.Shape())
		require.InDeltaSlice(t, tensor.Values[float64](want[i]), tensor.Values[float64](got), 1e-12)
	}
}

func TestTheGradientOfADepthwiseFilter(t *testing.T) {
	for _, attrs := range []named{
		{"paddings": is{1, 0, 2, 3}},
		{"dilations": is{2, 1}, "strides": is{1, 2}, "data_format": "NHWC"},
		{"strides": is{2, 3}, "padding_algorithm": "SAME"},
	} {
		attrs["groups"] = 6
		for _, name := range []string{"conv2d", "conv2d_transpose"} {
			m := modelOf(t, call(name, x(2, 6, 5, 6), sized(6, 1, 3, 2), attrs))
			checkDifferences(t, m, 2)
			backward := gradientOf(t, m, core.GradientOptions{})
			require.Contains(t, backward.String(), "gradient.depthwise_filter")
			requireSameResults(t, backward, reloaded(t, backward, "backward.json"))
		}
	}
}

func TestBatchNormsMoveToTheFilter(t *testing.T) {
	mean, variance := constant(tensor.Float64, is{3}, 0.5, -1, 2), constant(tensor.Float64, is{3}, 1, 4, 0.25)
	norm := func(images expression, attrs named) expression {
		return call("tanh", call("batch_norm", images, mean, variance, x(3), x(3), attrs))
	}
	fixed, last := named{"is_test": true, "epsilon": 0.5}, named{"use_global_stats": true, "data_format": "NHWC"}
	conv := call("conv2d", x(2, 2, 4, 4), sized(3, 2, 2, 2))
	for name, c := range map[string]struct {
		model expression
		moves bool
	}{
		"fixed statistics":     {norm(conv, fixed), true},
		"no scale or bias":     {call("tanh", call("batch_norm", conv, mean, variance, fixed)), true},
		"channels last":        {norm(call("depthwise_conv2d", x(2, 4, 5, 3), sized(3, 1, 2, 2), named{"groups": 3, "data_format": "NHWC"}), last), true},
		"those of the batch":   {norm(conv, named{}), false},
		"along another axis":   {norm(conv, last), false},
		"a filter that is big": {norm(call("conv2d", x(1, 65, 2, 2), sized(3, 65, 2, 2)), fixed), false},
	} {
		t.Run(name, func(t *testing.T) {
			m := modelOf(t, c.model)
			checkDifferences(t, m, 2)
			backward := gradientOf(t, m, core.GradientOptions{KeepOutputs: true})
			ops := slices.Collect(backward.Body.Ops())
			require.Equal(t, c.moves, !slices.ContainsFunc(ops, normalizesImages))
			require.NoError(t, backward.Cut(nil, []string{"y0"}))
			requireSameResults(t, m, backward)
		})
	}
}

func normalizesImages(o *ir.Op) bool {
	return o.Name == "pd_op.batch_norm" && o.Operand(0).Type.Rank() == 4
}

func TestAMovedBatchNormKeepsItsStops(t *testing.T) {
	for stops, want := range map[[2]string][]float64{
		{"false", "false"}: {15, 10, 6}, {"true", "false"}: {0, 0, 6}, {"false", "true"}: {0, 0, 0},
	} {
		m := parse(t, `%x = "data"() {name:"x",shape:[1,1,1,1],dtype:float64,stop_gradient:[false]}
			%w = "data"() {name:"w",shape:[1],dtype:float64}
			%scale = "data"() {name:"scale",shape:[1],dtype:float64,stop_gradient:[false]}
			%mean = "full"() {shape:[1],value:0,dtype:float64}
			%variance = "full"() {shape:[1],value:1,dtype:float64}
			%filter = "reshape"(%w) {shape:[1,1,1,1]}
			%images = "conv2d"(%x, %filter) {stop_gradient:[`+stops[0]+`]}
			%y = "batch_norm"(%images, %mean, %variance, %scale) {is_test:true,epsilon:0,stop_gradient:[`+stops[1]+`]}`+fetchY)
		pixel := func(value float64) *tensor.Tensor { return tensor.Must(tensor.New([]float64{value}, 1, 1, 1, 1)) }
		inputs := arrays{"x": pixel(2), "w": tensor.Vector(3.0), "scale": tensor.Vector(5.0), "cotangent.0": pixel(1)}
		for i, gradient := range runner(t, gradientOf(t, m, core.GradientOptions{}))(inputs) {
			require.Equal(t, want[i:i+1], tensor.Values[float64](gradient), "%v", stops)
		}
	}
}
