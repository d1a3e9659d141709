package passes_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// graph builds a model with random weights and inputs.
type graph struct {
	*ir.Builder
	model  *core.Model
	inputs map[string]*tensor.Tensor
	random *rand.Rand
}

func newGraph(tb testing.TB, custom ...op.Def) *graph {
	model, err := core.NewModel(custom...)
	require.NoError(tb, err)
	return &graph{model.Builder(), model, map[string]*tensor.Tensor{}, rand.New(rand.NewPCG(1, 2))}
}

func (g *graph) noise(shape []int) *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(tensor.Float32, shape...))
	for i, values := 0, tensor.Values[float32](t); i < len(values); i++ {
		values[i] = 2*g.random.Float32() - 1
	}
	return t
}

func (g *graph) feed(shape ...int) *ir.Value {
	name := fmt.Sprint("x", len(g.inputs))
	g.inputs[name] = g.noise(shape)
	return g.Value("data", name, shape, tensor.Float32)
}

func (g *graph) constant(t *tensor.Tensor) *ir.Value {
	name := fmt.Sprint("w", len(g.model.Params))
	g.model.Params[name] = t
	return g.Insert(ir.NewOp(ir.ParameterOp, nil, ir.Attrs{"parameter_name": ir.String(name)}, ir.ConstOf(t))).Result(0)
}

func (g *graph) weight(shape ...int) *ir.Value { return g.constant(g.noise(shape)) }

// conv is a 3x3 convolution to four channels that keeps the size.
func (g *graph) conv(x *ir.Value) *ir.Value {
	return g.Value("conv2d", x, g.weight(4, max(x.Type.Shape[1], 1), 3, 3), ir.Named{"paddings": []int{1, 1}})
}

func (g *graph) batchNorm(x *ir.Value, inference bool) *ir.Value {
	variance := g.constant(tensor.Vector[float32](1, 2, 3, 4))
	return g.Value("batch_norm", x, g.weight(4), variance, g.weight(4), g.weight(4), inference)
}

func (g *graph) fetch(values ...*ir.Value) {
	for col, v := range values {
		g.Op("fetch", v, fmt.Sprint("y", col), col)
	}
}

// rewriting is a program, and the ops that must be left of it, apart from feeds, fetches, constants and vectors.
type rewriting struct {
	name, want string
	build      func(g *graph)
}

func check(t *testing.T, passes []string, cases []rewriting) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			g := newGraph(t)
			model := g.model
			c.build(g)
			require.NoError(t, g.Err())
			want := run(t, model, g.inputs, core.Options{Unoptimized: true})
			same := func(got []*tensor.Tensor) {
				for i := range want {
					require.NoError(t, conformance.Tolerance{Relative: 1e-4, Absolute: 1e-5}.Compare(got[i], want[i]))
				}
			}
			same(run(t, model, g.inputs, core.Options{}))

			sequence, err := core.Passes(passes...)
			require.NoError(t, err)
			require.NoError(t, model.Apply(nil, sequence...))
			require.Equal(t, c.want, summary(model.Body), model.String())
			same(run(t, model, g.inputs, core.Options{Unoptimized: true}))

			require.NoError(t, model.Apply(nil, core.Decompose(core.DecomposeOptions{})))
			require.NotContains(t, summary(model.Body), "fused.")
			same(run(t, model, g.inputs, core.Options{Unoptimized: true}))
		})
	}
}

func run(t *testing.T, model *core.Model, inputs map[string]*tensor.Tensor, options core.Options) []*tensor.Tensor {
	session, err := core.NewSession(model, options)
	require.NoError(t, err)
	outputs, err := session.Run(t.Context(), inputs)
	require.NoError(t, err)
	return outputs
}

func summary(b *ir.Block) string {
	var names []string
	for o := range b.Ops() {
		name := strings.TrimPrefix(o.Name, "pd_op.")
		if len(o.Operands()) > 0 && name != "fetch" && name != ir.YieldOp && name != ir.CombineOp {
			names = append(names, name)
		}
		for _, region := range o.Regions() {
			names = append(names, "{"+summary(region.Block())+"}")
		}
	}
	return strings.Join(names, " ")
}
