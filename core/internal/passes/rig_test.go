package passes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// graph adds the layers that many tests need.
type graph struct{ *randmodel.Graph }

func newGraph(tb testing.TB, custom ...op.Def) *graph {
	model, err := core.NewModel(custom...)
	require.NoError(tb, err)
	return &graph{randmodel.NewGraph(model, 1)}
}

// conv is a 3x3 convolution to four channels that keeps the size.
func (g *graph) conv(x *ir.Value) *ir.Value {
	return g.Value("conv2d", x, g.Weight(4, max(x.Type.Shape[1], 1), 3, 3), ir.Named{"paddings": []int{1, 1}})
}

func (g *graph) batchNorm(x *ir.Value, inference bool) *ir.Value {
	variance := g.Constant(tensor.Vector[float32](1, 2, 3, 4))
	return g.Value("batch_norm", x, g.Weight(4), variance, g.Weight(4), g.Weight(4), inference)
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
			model := g.Model
			c.build(g)
			require.NoError(t, g.Err())
			want := run(t, model, g.Inputs, core.Options{Unoptimized: true})
			same := func(got []*tensor.Tensor) {
				for i := range want {
					require.NoError(t, conformance.Tolerance{Relative: 1e-4, Absolute: 1e-5}.Compare(got[i], want[i]))
				}
			}
			same(run(t, model, g.Inputs, core.Options{}))

			sequence, err := core.Passes(passes...)
			require.NoError(t, err)
			require.NoError(t, model.Apply(sequence...))
			require.Equal(t, c.want, summary(model.Body), model.String())
			same(run(t, model, g.Inputs, core.Options{Unoptimized: true}))

			require.NoError(t, model.Apply(core.Decompose(core.DecomposeOptions{})))
			require.NotContains(t, summary(model.Body), "fused.")
			same(run(t, model, g.Inputs, core.Options{Unoptimized: true}))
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
