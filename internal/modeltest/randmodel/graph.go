package randmodel

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Graph builds a model with random weights and inputs.
type Graph struct {
	*ir.Builder
	Model *core.Model
	// Inputs holds a tensor for each feed.
	Inputs map[string]*tensor.Tensor
	random *rand.Rand
}

// NewGraph returns a graph that appends to a model.
func NewGraph(model *core.Model, seed uint64) *Graph {
	return &Graph{model.Builder(), model, map[string]*tensor.Tensor{}, rand.New(rand.NewPCG(seed, 0))}
}

// Noise returns float32 values between -1 and 1.
func (g *Graph) Noise(shape ...int) *tensor.Tensor { return g.uniform(1, shape) }

// Feed adds a feed, and noise for its input.
func (g *Graph) Feed(shape ...int) *ir.Value {
	name := fmt.Sprint("x", len(g.Inputs))
	g.Inputs[name] = g.Noise(shape...)
	return g.Value("data", name, shape, tensor.Float32)
}

// Constant adds a parameter at the start of the program.
func (g *Graph) Constant(t *tensor.Tensor) *ir.Value {
	return g.Model.AddParameter(fmt.Sprint("w", len(g.Model.Params)), t)
}

// Weight adds a parameter of noise.
func (g *Graph) Weight(shape ...int) *ir.Value { return g.Constant(g.Noise(shape...)) }

// Fetch makes values the model's outputs.
func (g *Graph) Fetch(values ...*ir.Value) {
	for col, v := range values {
		g.Op("fetch", v, fmt.Sprint("y", col), col)
	}
}

// filter is a weight whose sums of so many terms keep the size of the values, so that rounding errors do too.
func (g *Graph) filter(terms int, shape ...int) *ir.Value {
	return g.Constant(g.uniform(math.Sqrt(3/float64(terms)), shape))
}

func (g *Graph) uniform(bound float64, shape []int) *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(tensor.Float32, shape...))
	for i, values := 0, tensor.Values[float32](t); i < len(values); i++ {
		values[i] = float32(bound) * (2*g.random.Float32() - 1)
	}
	return t
}

func pick[T any](g *Graph, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *Graph) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// divisor returns one of the numbers up to most that divide n.
func (g *Graph) divisor(n, most int) int {
	d := 1 + g.random.IntN(most)
	for n%d != 0 {
		d--
	}
	return d
}
