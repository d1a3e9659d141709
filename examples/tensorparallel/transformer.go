package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

const (
	layers     = 3
	heads      = 12
	headSize   = 8
	width      = heads * headSize
	vocabulary = 100
)

// transformer builds an encoder. It knows nothing of ranks.
type transformer struct {
	*ir.Builder
	model  *core.Model
	random *rand.Rand
}

// newTransformer returns a model with the same random weights on every rank.
func newTransformer() (*core.Model, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	t := transformer{model.Builder(), model, rand.New(rand.NewPCG(1, 2))}
	ids := t.Value("data", "ids", []int{tensor.Unknown, tensor.Unknown}, tensor.Int64)
	x := t.Value("embedding", ids, t.weight("embedding", vocabulary, width))
	for layer := range layers {
		prefix := fmt.Sprintf("%d.", layer)
		x = t.addAndNormalize(x, t.attention(prefix, x))
		x = t.addAndNormalize(x, t.feedForward(prefix, x))
	}
	t.Op("fetch", x, "encoded", 0)
	return model, t.Err()
}

func (t transformer) attention(prefix string, x *ir.Value) *ir.Value {
	swapHeadsAndTokens := func(v *ir.Value) *ir.Value { return t.Value("transpose", v, []int{0, 2, 1, 3}) }
	project := func(name string) *ir.Value {
		return swapHeadsAndTokens(t.Value("reshape", t.linear(prefix+name, x, width, width), []int{0, 0, heads, headSize}))
	}
	scores := t.Value("matmul", project("query"), project("key"), ir.Named{"transpose_y": true})
	attended := t.Value("matmul", t.Value("softmax", t.Value("scale", scores, 1/math.Sqrt(headSize))), project("value"))
	return t.linear(prefix+"out", t.Value("reshape", swapHeadsAndTokens(attended), []int{0, 0, width}), width, width)
}

func (t transformer) feedForward(prefix string, x *ir.Value) *ir.Value {
	return t.linear(prefix+"down", t.Value("gelu", t.linear(prefix+"up", x, width, 4*width)), 4*width, width)
}

func (t transformer) addAndNormalize(x, y *ir.Value) *ir.Value {
	return t.Value("layer_norm", t.Value("add", x, y), ir.Named{"begin_norm_axis": 2})
}

func (t transformer) linear(name string, x *ir.Value, in, out int) *ir.Value {
	return t.Value("add", t.Value("matmul", x, t.weight(name+".w", in, out)), t.weight(name+".b", out))
}

func (t transformer) weight(name string, shape ...int) *ir.Value {
	values := make([]float32, tensor.Shape(shape).Len())
	for i := range values {
		values[i] = float32(t.random.NormFloat64() / math.Sqrt(float64(shape[0])))
	}
	return t.model.AddParameter(name, tensor.Must(tensor.New(values, shape...)))
}
