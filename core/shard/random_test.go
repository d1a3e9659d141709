package shard_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// TestAnyPlanGivesThePlainAnswers places any values of a random program anyhow, on any mesh.
func TestAnyPlanGivesThePlainAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &grower{Graph: newGraph(t, rapid.Uint64().Draw(t, "seed")), t: t}
		g.grow()
		require.NoError(t, g.Err())
		plan := drawPlan(t, g.Model)
		open := rapid.Bool().Draw(t, "open sizes")
		if open {
			for _, input := range g.Model.Inputs() {
				require.NoError(t, g.Model.FixInput(input.Name, slices.Repeat([]int{tensor.Unknown}, len(input.Shape))...))
			}
		}
		t.Log(plan, "\n", g.Model)
		job := divide(t, g.Model, plan)
		job.Options.Unoptimized = rapid.Bool().Draw(t, "unoptimized")
		got, err := job.Run(t.Context(), g.Inputs)
		if err != nil && open && g.reshapesToComputedSizes {
			require.ErrorContains(t, err, "cannot be divided into")
			return
		}
		require.NoError(t, err)
		agree(t, got, plain(t, g.Model, g.Inputs))
	})
}

// TestAnyPlanForNetworks does the same for convolutional networks with branches and loops.
func TestAnyPlanForNetworks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model, inputs, err := randmodel.New(rapid.Uint64().Draw(t, "seed"))
		require.NoError(t, err)
		if inputs["x0"].Len() > 1024 {
			t.Skip("a large image takes long, and meets the same rules")
		}
		for _, input := range model.Inputs() {
			require.NoError(t, model.FixInput(input.Name, inputs[input.Name].Shape()...))
		}
		got, err := divide(t, model, drawPlan(t, model)).Run(t.Context(), inputs)
		require.NoError(t, err)
		agree(t, got, plain(t, model, inputs))
	})
}

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func drawPlan(t *rapid.T, model *core.Model) shard.Plan {
	plan := shard.Plan{Mesh: oneOf(t, []shard.Mesh{{2}, {2, 2}, {3}, {4}, {2, 3}, {2, 1, 2}, {1}}...), Placements: placements{}}
	labels := model.Labels()
	for o := range model.Body.Walk() {
		v := o.Result(0)
		if v == nil || v.Type.DType != tensor.Float32 || v.Type.Kind != ir.Tensor || v.NumUses() == 0 {
			continue
		}
		// Sources are placed more often, so that their layouts travel.
		if rapid.IntRange(0, 1+4*len(o.Operands())).Draw(t, "skip") == 0 {
			plan.Placements[labels[v]] = drawLayout(t, plan.Mesh, slices.Clone(v.Type.Shape))
		}
	}
	return plan
}

func drawLayout(t *rapid.T, mesh shard.Mesh, left tensor.Shape) []shard.Placement {
	layout := make([]shard.Placement, len(mesh))
	for dim, count := range mesh {
		switch axis := rapid.IntRange(0, len(left)+1).Draw(t, "axis"); {
		case axis == len(left):
			layout[dim] = shard.Partial()
		case axis < len(left) && left[axis] > 0 && left[axis]%count == 0:
			layout[dim], left[axis] = shard.Split(axis), left[axis]/count
		}
	}
	return layout
}

// grower makes a program of the ops that have rules, over sizes that often divide.
type grower struct {
	*randmodel.Graph
	t                       *rapid.T
	values                  []*ir.Value
	reshapesToComputedSizes bool
}

func (g *grower) size() int { return oneOf(g.t, 4, 2, 6, 12, 1, 3) }

func (g *grower) axis(x *ir.Value) int {
	return rapid.IntRange(-x.Type.Rank(), x.Type.Rank()-1).Draw(g.t, "axis")
}

func (g *grower) source(shape ...int) *ir.Value { return oneOf(g.t, g.Weight, g.Feed)(shape...) }

func (g *grower) grow() {
	const maxRank, maxElements = 5, 5000
	g.values = []*ir.Value{g.Feed([]int{g.size(), g.size(), g.size()}[:oneOf(g.t, 3, 2, 1)]...)}
	for range rapid.IntRange(1, 8).Draw(g.t, "ops") {
		x := g.values[max(len(g.values)-oneOf(g.t, 1, 1, 2), 0)]
		y := oneOf(g.t, g.blend, g.multiply, g.reduce, g.reshape, g.transpose, g.normalize, g.join, g.pick, g.repeat)(x)
		if y.Type.Rank() == 0 {
			y = g.Value("unsqueeze", y, []int{0})
		}
		if y.Type.Rank() <= maxRank && y.Type.Shape.Len() <= maxElements {
			g.values = append(g.values, y)
		}
	}
	g.Fetch(g.values[len(g.values)-1], oneOf(g.t, g.values...))
}

// partner returns a value that broadcasts to x.
func (g *grower) partner(x *ir.Value) *ir.Value {
	if y := oneOf(g.t, g.values...); slices.Equal(y.Type.Shape, x.Type.Shape) {
		return y
	}
	shape := slices.Clone(x.Type.Shape[rapid.IntRange(0, x.Type.Rank()).Draw(g.t, "lacking"):])
	for i := range shape {
		shape[i] = oneOf(g.t, shape[i], 1)
	}
	return g.source(shape...)
}

func (g *grower) blend(x *ir.Value) *ir.Value {
	switch name := oneOf(g.t, "add", "subtract", "multiply", "maximum", "scale", "tanh", "add_n"); name {
	case "scale":
		return g.Value(name, x, 0.5, oneOf(g.t, 0.0, 1.0))
	case "tanh":
		return g.Value(name, x)
	case "add_n":
		return g.Value(name, []*ir.Value{x, g.source(x.Type.Shape...)})
	default:
		return g.Value(name, x, g.partner(x))
	}
}

func (g *grower) multiply(x *ir.Value) *ir.Value {
	inner := x.Type.Shape[x.Type.Rank()-1]
	switch oneOf(g.t, "matrix", "vector", "itself", "from the left") {
	case "matrix":
		return g.Value("matmul", x, g.source(inner, g.size()))
	case "vector":
		return g.Value("matmul", x, g.source(inner))
	case "itself":
		x = g.Value("tanh", x)
		return g.Value("matmul", x, x, false, true)
	}
	return g.Value("matmul", g.source(inner, g.size()), x, true, true)
}

func (g *grower) reduce(x *ir.Value) *ir.Value {
	name := oneOf(g.t, "sum", "mean", "max", "min", "prod", "logsumexp")
	if name == "prod" {
		x = g.Value("cos", x)
	}
	return g.Value(name, x, oneOf(g.t, []int{g.axis(x)}, []int{}), ir.Named{"keepdim": oneOf(g.t, false, true)})
}

// reshape keeps some leading sizes, spelled in any way, and deals the factors of the others out anew.
func (g *grower) reshape(x *ir.Value) *ir.Value {
	kept := rapid.IntRange(0, x.Type.Rank()).Draw(g.t, "kept")
	sizes, left := slices.Clone(x.Type.Shape[:kept]), x.Type.Shape[kept:].Len()
	for range oneOf(g.t, 1, 0, 2) {
		if size := g.size(); left%size == 0 {
			sizes, left = append(sizes, size), left/size
		}
	}
	sizes = append(sizes, left)
	open := rapid.IntRange(0, len(sizes)).Draw(g.t, "open")
	items := make([]*ir.Value, len(sizes))
	for i, size := range sizes {
		switch spelling := oneOf(g.t, "copied", "computed", "number"); {
		case i == open:
			size = -1
		case i < kept && spelling == "copied":
			size = 0
		case i < kept && spelling == "computed":
			items[i] = g.Value("slice", g.Value("shape", x), []int{0}, []int{i}, []int{i + 1})
			g.reshapesToComputedSizes = true
			continue
		}
		items[i] = g.Value("full_int_array", []int{size}, tensor.Int32)
	}
	return g.Value("reshape", x, items)
}

func (g *grower) transpose(x *ir.Value) *ir.Value {
	return g.Value("transpose", x, rapid.Permutation([]int{0, 1, 2, 3, 4}[:x.Type.Rank()]).Draw(g.t, "perm"))
}

func (g *grower) normalize(x *ir.Value) *ir.Value {
	name := oneOf(g.t, "softmax", "layer_norm", "cumsum")
	if name != "layer_norm" {
		return g.Value(name, x, g.axis(x))
	}
	first := rapid.IntRange(0, x.Type.Rank()-1).Draw(g.t, "first")
	return g.Value(name, x, g.Weight(x.Type.Shape[first:].Len()), nil, 0.1, first)
}

func (g *grower) join(x *ir.Value) *ir.Value {
	return g.Value(oneOf(g.t, "concat", "stack"), []*ir.Value{x, g.source(x.Type.Shape...)}, g.axis(x))
}

func (g *grower) pick(x *ir.Value) *ir.Value {
	axis := rapid.IntRange(0, x.Type.Rank()-1).Draw(g.t, "axis")
	switch oneOf(g.t, "slice", "split", "flatten", "embedding") {
	case "slice":
		return g.Value("slice", x, []int{axis}, []int{-1}, []int{1 << 30}, nil, oneOf(g.t, []int{axis}, []int{}))
	case "split":
		return g.Value(ir.SliceOp, g.Value("split_with_num", x, x.Type.Shape[axis], axis), 0)
	case "flatten":
		return g.Value("flatten", x, axis, -1)
	}
	rows := g.size()
	ids := rapid.SliceOfN(rapid.Int64Range(0, int64(rows-1)), 4, 4).Draw(g.t, "ids")
	table := g.Value("matmul", g.Weight(rows, 1), g.Value("reshape", x, []int{1, x.Type.Shape.Len()}))
	return g.Value("embedding", g.Constant(tensor.Vector(ids...)), g.Value("tanh", table), oneOf(g.t, -1, 0, rows-1))
}

func (g *grower) repeat(x *ir.Value) *ir.Value {
	if rapid.Bool().Draw(g.t, "tile") {
		return g.Value("tile", x, []int{oneOf(g.t, 1, 2), oneOf(g.t, 1, 2)})
	}
	return g.Value("expand", x, g.Value("concat", []*ir.Value{g.Value("full_int_array", []int{2}), g.Value("shape64", x)}))
}
