package passes_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

var programs = flag.Int("programs", 150, "how many random programs to try")

// TestRandomPrograms grows networks of the ops that the passes look for, with forks, and with fetches anywhere.
func TestRandomPrograms(t *testing.T) {
	decompose, err := core.Passes("decompose")
	require.NoError(t, err)
	for seed := range uint64(*programs) {
		model, err := core.NewModel()
		require.NoError(t, err)
		g := &graph{model.Builder(), model, map[string]*tensor.Tensor{}, rand.New(rand.NewPCG(seed, 0))}
		g.growNetwork()
		require.NoError(t, g.Err(), "seed %d", seed)
		want := run(t, model, g.inputs, core.Options{Unoptimized: true})
		decomposed := model.Clone()
		require.NoError(t, decomposed.Apply(nil, decompose...), "seed %d", seed)
		for _, variant := range []*core.Model{model, decomposed} {
			for i, got := range run(t, variant, g.inputs, core.Options{}) {
				require.NoError(t, conformance.DefaultTolerance.Compare(got, want[i]), "seed %d, output %d of %v", seed, i, variant)
			}
		}
	}
}

func pick[T any](g *graph, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *graph) growNetwork() {
	values := []*ir.Value{g.feed(pick(g, 1, 2), pick(g, 1, 3, 8), 1+g.random.IntN(24), 1+g.random.IntN(24))}
	for range 1 + g.random.IntN(16) {
		x := values[max(len(values)-pick(g, 1, 1, 1, 2, 3), 0)]
		values = append(values, pick(g, layers...)(g, x, values))
	}
	g.fetch(values[len(values)-1], pick(g, values...))
}

// partner returns an earlier value, or else a new weight, that broadcasts to x.
func (g *graph) partner(x *ir.Value, earlier []*ir.Value) *ir.Value {
	y := pick(g, earlier...)
	if slices.EqualFunc(x.Type.Shape, y.Type.Shape, func(a, b int) bool { return a == b || b == 1 }) {
		return y
	}
	shape := slices.Clone(x.Type.Shape[g.random.IntN(5):])
	for i := range shape {
		shape[i] = pick(g, 1, shape[i])
	}
	return g.weight(shape...)
}

// layers each give an image from an image x.
var layers = []func(g *graph, x *ir.Value, earlier []*ir.Value) *ir.Value{
	randomConv, randomConv, randomConv, randomArithmetic, randomArithmetic, randomArithmetic,
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		return g.Value(pick(g, "relu", "relu6", "hardswish", "hardsigmoid", "sigmoid", "swish", "tanh", "gelu", "leaky_relu", "abs", "softmax", "assign"), x)
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		return g.Value("scale", x, pick(g, 1, 0.5, -2, 0), pick(g, 0, 0.25), pick(g, true, false))
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		c := x.Type.Shape[1]
		return g.Value("batch_norm", x, g.weight(c), g.Value("exp", g.weight(c)), g.weight(c), g.weight(c), true)
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		args := ir.Named{"pooling_type": pick(g, "max", "avg"), "strides": []int{2, 1}, "paddings": []int{1, 1}, "global_pooling": pick(g, true, false)}
		return g.Value("pool2d", x, []int{3, 3}, args)
	},
	func(g *graph, x *ir.Value, earlier []*ir.Value) *ir.Value {
		size, method := pick(g, earlier...).Type.Shape, pick(g, "nearest", "bilinear")
		return g.Value(method+"_interp", x, ir.Named{"out_h": size[2], "out_w": size[3], "interp_method": method, "align_corners": false})
	},
	func(g *graph, x *ir.Value, earlier []*ir.Value) *ir.Value {
		return g.Value("concat", []*ir.Value{x, randomArithmetic(g, x, earlier)}, pick(g, 1, 1, -1, 0))
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		axis := pick(g, 1, 2)
		return pick(g, g.Split(g.Value("split_with_num", x, 2-x.Type.Shape[axis]%2, axis))...)
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		return g.Value(pick(g, "mean", "max"), x, ir.Named{"axis": pick(g, []int{1}, []int{2, 3}, []int{-1}), "keepdim": true})
	},
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value { return g.Value("transpose", x, g.random.Perm(4)) },
	func(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
		return g.Value("matmul", x, g.weight(pick(g, 1, 5), x.Type.Shape[3]), false, true)
	},
	func(g *graph, x *ir.Value, earlier []*ir.Value) *ir.Value {
		scores := g.Value("scale", g.Value("matmul", g.Value("tanh", x), g.Value("sigmoid", x), false, true), 0.3)
		return g.Value("matmul", g.Value("softmax", g.Value("add", scores, g.partner(scores, earlier))), x)
	},
}

func randomArithmetic(g *graph, x *ir.Value, earlier []*ir.Value) *ir.Value {
	operands := []any{x, g.partner(x, earlier)}
	if pick(g, true, false) {
		slices.Reverse(operands)
	}
	return g.Value(pick(g, "add", "add", "multiply", "subtract", "maximum"), operands...)
}

func randomConv(g *graph, x *ir.Value, _ []*ir.Value) *ir.Value {
	in, size, stride := x.Type.Shape[1], pick(g, 1, 1, 2, 3, 3, 5), pick(g, 1, 1, 2)
	groups := pick(g, 1, 1, in)
	out := pick(g, groups, groups, 2*groups)
	if groups == 1 {
		out = pick(g, 1, in, 7, 16, 24)
	}
	name, filter := "conv2d", []int{out, in / groups, size, size}
	padding := size / 2
	if g.random.IntN(6) == 0 && x.Type.Shape.Len() < 4000 {
		name, filter, padding = "conv2d_transpose", []int{in, out / groups, size, size}, (size-1)/2
	}
	weights := g.Value("scale", g.weight(filter...), 1/float64(size))
	return g.Value(name, x, weights, ir.Named{"strides": []int{stride, stride}, "paddings": []int{padding, padding}, "groups": groups})
}
