package passes_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// afterEachPass checks a new graph after each built-in pass alone, and after all in a row.
func afterEachPass(t *testing.T, build func(g *graph), check func(t *testing.T, g *graph, before *core.Model)) {
	all := core.AllPasses()
	for i := range len(all) + 1 {
		name, sequence := "all", all
		if i < len(all) {
			name, sequence = all[i].Name, all[i:i+1]
		}
		t.Run(name, func(t *testing.T) {
			g := newGraph(t)
			build(g)
			require.NoError(t, g.Err())
			before := g.Model.Clone()
			require.NoError(t, g.Model.Apply(sequence...))
			check(t, g, before)
		})
	}
}

func (g *graph) number(value int) *ir.Value { return g.Value("full", []int{1}, value, tensor.Int64) }

// threeTimes builds a loop without values of its own.
func (g *graph) threeTimes(step func(body *ir.Builder)) {
	while := ir.NewOp("pd_op.while", []*ir.Value{g.Value("less_than", g.number(0), g.number(3)), g.number(0)}, nil)
	three, block := g.number(3), while.AddRegion().Block()
	body := g.At(block)
	next := body.Value("scale", block.AddArg(ir.TensorOf(tensor.Int64, 1)), 1, 1)
	step(body)
	body.Yield(body.Value("less_than", next, three), next)
	g.Insert(while)
}

func TestPassesRespectInPlaceOps(t *testing.T) {
	for name, build := range map[string]func(g *graph){
		"an in-place form": func(g *graph) {
			x := g.Feed(3)
			a, twin := g.Value("exp", x), g.Value("exp", x)
			g.Op("scale_", a, 2)
			g.Fetch(a, twin)
		},
		"twin constants": func(g *graph) {
			a, twin := g.Value("full", []int{3}, 0), g.Value("full", []int{3}, 0)
			g.Op("assign_out_", g.Feed(3), a)
			g.Fetch(a, twin)
		},
		"a snapshot": func(g *graph) {
			a := g.Value("exp", g.Feed(3))
			snapshot, sum := g.Value("assign", a), g.Value("add_n", []*ir.Value{a})
			g.Op("assign_out_", g.Feed(3), a)
			g.Fetch(a, snapshot, sum)
		},
		"twin arrays": func(g *graph) {
			a, twin := g.Value("create_array", tensor.Float32), g.Value("create_array", tensor.Float32)
			g.Op("array_write_", a, g.Feed(3), g.number(0))
			g.Fetch(g.Value("array_length", a), g.Value("array_length", twin))
		},
		"a fresh constant on each iteration": func(g *graph) {
			x, total := g.Feed(3), g.Feed(3)
			g.threeTimes(func(body *ir.Builder) {
				fresh := body.Value("full", []int{3}, 1)
				body.Op("assign_out_", body.Value("add", fresh, x), fresh)
				body.Op("add_", total, fresh)
			})
			g.Fetch(total)
		},
	} {
		t.Run(name, func(t *testing.T) {
			afterEachPass(t, build, func(t *testing.T, g *graph, before *core.Model) {
				options := core.Options{Unoptimized: true}
				require.Equal(t, run(t, before, g.Inputs, options), run(t, g.Model, g.Inputs, options), g.Model.String())
			})
		})
	}
}

func TestPassesRespectCollectives(t *testing.T) {
	afterEachPass(t, func(g *graph) {
		w := g.Weight(3)
		g.Op("all_reduce", w)                             // unread, and on a constant
		twin := g.Value("relu", g.Value("all_reduce", w)) // the same again
		g.threeTimes(func(body *ir.Builder) { body.Op("broadcast", w) })
		g.Op("send_v2", g.Value("exp", g.Feed(3)))
		g.Fetch(twin)
	}, func(t *testing.T, g *graph, _ *core.Model) {
		words := strings.Fields(strings.NewReplacer("{", "{ ", "}", " }").Replace(summary(g.Model.Body)))
		want := []string{"all_reduce", "all_reduce", "{", "broadcast", "}", "exp", "send_v2"}
		require.Equal(t, want, slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(want, word) }))
	})
}

func TestPassesKeepWhatPushDenseNames(t *testing.T) {
	names := []string{"inner@GRAD", "twin@GRAD", "copy@GRAD", "folded@GRAD", "whole@GRAD", "rewritten@GRAD"}
	afterEachPass(t, func(g *graph) {
		x, w := g.Feed(2, 3), g.Weight(3, 4)
		stale, product := g.Value("exp", x), g.Value("matmul", x, w)
		stale.Name = names[5]
		for i, v := range []*ir.Value{
			product, g.Value("matmul", x, w), g.Value("assign", x), g.Value("exp", w), g.Value("relu", product), g.Value("abs", x),
		} {
			v.Name = names[i]
		}
		g.Op("push_dense", []*ir.Value{x}, 1, ir.Named{"input_names": append(names, "absent@GRAD")})
		g.Fetch(x)
	}, func(t *testing.T, g *graph, before *core.Model) {
		require.Contains(t, summary(g.Model.Body), "push_dense")
		require.NotContains(t, g.Model.String(), "rewrite.")
		latest := func(model *core.Model) []*tensor.Tensor {
			named := map[string]*ir.Value{}
			for o := range model.Body.Ops() {
				for _, v := range o.Results() {
					named[v.Name] = v
				}
			}
			b := model.Builder()
			for i, name := range names {
				require.NotNil(t, named[name], name)
				b.Op("fetch", named[name], name, 1+i)
			}
			return run(t, model, g.Inputs, core.Options{Unoptimized: true})
		}
		require.Equal(t, latest(before), latest(g.Model))
	})
}
