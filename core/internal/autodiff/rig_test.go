package autodiff_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

type arrays = map[string]*tensor.Tensor

// An expression adds ops to a model, and returns the last.
type expression func(m *core.Model, b *ir.Builder) *ir.Op

// call is an op whose arguments may be expressions, which stand for their first results, or lists of them.
func call(name string, args ...any) expression {
	return func(m *core.Model, b *ir.Builder) *ir.Op {
		var build func(arg any) any
		build = func(arg any) any {
			switch a := arg.(type) {
			case expression:
				if o := a(m, b); o != nil {
					return o.Result(0)
				}
				return &ir.Value{}
			case list:
				var items []*ir.Value
				for _, item := range a {
					items = append(items, build(item).(*ir.Value))
				}
				return items
			}
			return arg
		}
		built := make([]any, len(args))
		for i, arg := range args {
			built[i] = build(arg)
		}
		return b.Op(name, built...)
	}
}

type list []expression

// x is a new input, with elements between -1 and 1.
func x(shape ...int) expression {
	return func(m *core.Model, b *ir.Builder) *ir.Op {
		return b.Op("data", fmt.Sprint("x", len(m.Inputs())), append([]int{}, shape...), tensor.Float64)
	}
}

func within(low, high float64, shape ...int) expression {
	return call("scale", x(shape...), (high-low)/2, (high+low)/2)
}

func constant(dtype tensor.DType, shape []int, values ...float64) expression {
	return call("assign_value", shape, dtype, values)
}

func ints(values ...float64) expression { return constant(tensor.Int64, []int{len(values)}, values...) }

// modelOf fetches all the float results of an expression.
func modelOf(t *testing.T, e expression) *core.Model {
	m, err := core.NewModel()
	require.NoError(t, err)
	b := m.Builder()
	last := e(m, b)
	require.NoError(t, b.Err())
	for i, result := range last.Results() {
		if schema := m.Registry.Lookup(last.Name); schema.Results[i].Intermediate || !autodiff.Continuous(result.Type) {
			continue
		}
		items := []*ir.Value{result}
		if result.Type.Kind == ir.Vector {
			items = b.Split(result)
		}
		for _, item := range items {
			b.Op("fetch", item, fmt.Sprint("y", len(m.Outputs())), len(m.Outputs()))
		}
	}
	require.NoError(t, b.Err())
	return m
}

func parse(t *testing.T, text string) *core.Model {
	m, err := core.NewModel()
	require.NoError(t, err)
	m.Program, err = ir.Parse(text, m.Registry)
	require.NoError(t, err)
	return m
}

func noise(random *rand.Rand, shape tensor.Shape) *tensor.Tensor {
	values := make([]float64, shape.Len())
	for i := range values {
		values[i] = 2*random.Float64() - 1
	}
	return tensor.Must(tensor.New(values, shape...))
}

func runner(t *testing.T, m *core.Model) func(arrays) []*tensor.Tensor {
	s, err := core.NewSession(m, core.Options{Threads: 1})
	require.NoError(t, err)
	return func(inputs arrays) []*tensor.Tensor {
		outputs, err := s.Run(t.Context(), inputs)
		require.NoError(t, err)
		return outputs
	}
}

func dot(a, b *tensor.Tensor) (sum float64) {
	others := tensor.Values[float64](b)
	for i, value := range tensor.Values[float64](a) {
		sum += value * others[i]
	}
	return sum
}

// checkDifferences compares the gradients of a model, up to an order, with central differences along a random
// direction for each input.
func checkDifferences(t *testing.T, m *core.Model, orders int) {
	const step, tolerance = 1e-6, 1e-6
	if testing.Short() {
		orders = 1
	}
	random, inputs := rand.New(rand.NewPCG(1, 2)), arrays{}
	for _, input := range m.Inputs() {
		inputs[input.Name] = noise(random, input.Shape)
	}
	for order := 1; order <= orders; order++ {
		backward, err := m.Gradient(core.GradientOptions{})
		require.NoError(t, err)
		forward, weighted := runner(t, m), maps.Clone(inputs)
		var cotangents []*tensor.Tensor
		for i, output := range forward(inputs) {
			cotangents = append(cotangents, noise(random, output.Shape()))
			weighted[backward.Inputs()[len(inputs)+i].Name] = cotangents[i]
		}
		for i, gradient := range runner(t, backward)(weighted) {
			name := strings.TrimSuffix(backward.Outputs()[i].Name, "@GRAD")
			require.Equal(t, inputs[name].Shape().String(), gradient.Shape().String(), "the shape of the gradient of %s", name)
			direction, difference := noise(random, gradient.Shape()), 0.0
			for _, sign := range []float64{1, -1} {
				moved := maps.Clone(inputs)
				moved[name] = shifted(inputs[name], sign*step, direction)
				for j, output := range forward(moved) {
					difference += sign * dot(output, cotangents[j]) / (2 * step)
				}
			}
			require.InDelta(t, difference, dot(gradient, direction), tolerance*(1+math.Abs(difference)), "order %d, along %s", order, name)
		}
		m, inputs = backward, weighted
	}
}

func shifted(from *tensor.Tensor, step float64, direction *tensor.Tensor) *tensor.Tensor {
	values := make([]float64, from.Len())
	for i := range values {
		values[i] = tensor.Values[float64](from)[i] + step*tensor.Values[float64](direction)[i]
	}
	return tensor.Must(tensor.New(values, from.Shape()...))
}
