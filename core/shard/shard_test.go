package shard_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/conformance/shardtest"
	"github.com/pir/pir/internal/modeltest"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

type (
	placements = map[string][]shard.Placement
	arrays     = map[string]*tensor.Tensor
	counts     = map[string]int
)

// tester is a test, or one trial of a property.
type tester interface {
	require.TestingT
	Context() context.Context
}

func newGraph(t tester, seed uint64, custom ...op.Def) *randmodel.Graph {
	model, err := core.NewModel(custom...)
	require.NoError(t, err)
	return randmodel.NewGraph(model, seed)
}

func divide(t tester, model *core.Model, plan shard.Plan) *shardtest.Job {
	job, err := shardtest.New(model, plan)
	require.NoError(t, err)
	return job
}

func plain(t tester, model *core.Model, inputs arrays) []*tensor.Tensor {
	session, err := core.NewSession(model, core.Options{Unoptimized: true})
	require.NoError(t, err)
	outputs, err := session.Run(t.Context(), inputs)
	require.NoError(t, err)
	return outputs
}

func agree(t tester, got, want []*tensor.Tensor) {
	require.Len(t, got, len(want))
	for i := range want {
		require.NoError(t, conformance.DefaultTolerance.Compare(got[i], want[i]), "output %d", i)
	}
}

// scene is a model being built, with a plan for it.
type scene struct {
	*randmodel.Graph
	placed map[*ir.Value][]shard.Placement
}

func (s scene) put(v *ir.Value, layout ...shard.Placement) *ir.Value {
	s.placed[v] = layout
	return v
}

// stage builds a model that fetches one value, and returns it with its plan.
func stage(t *testing.T, mesh shard.Mesh, build func(s scene) *ir.Value, custom ...op.Def) (*randmodel.Graph, shard.Plan) {
	s := scene{newGraph(t, 1, custom...), map[*ir.Value][]shard.Placement{}}
	s.Fetch(build(s))
	require.NoError(t, s.Err())
	plan, labels := shard.Plan{Mesh: mesh, Placements: placements{}}, s.Model.Labels()
	for v, layout := range s.placed {
		plan.Placements[labels[v]] = layout
	}
	return s.Graph, plan
}

// check wants the plain answers from just these collectives.
func check(t *testing.T, g *randmodel.Graph, plan shard.Plan, want counts) *shardtest.Job {
	job := divide(t, g.Model, plan)
	require.Equal(t, want, job.Collectives(), job.Models[0].String())
	got, err := job.Run(t.Context(), g.Inputs)
	require.NoError(t, err)
	agree(t, got, plain(t, g.Model, g.Inputs))
	return job
}

var rows, columns, whole = shard.Split(0), shard.Split(1), shard.Replicated()

func perceptron(s scene) *ir.Value {
	hidden := s.Value("add", s.Value("matmul", s.Feed(4, 6), s.put(s.Weight(6, 8), columns)), s.Weight(8))
	return s.Value("add", s.Value("matmul", s.Value("relu", hidden), s.Weight(8, 6)), s.Weight(6))
}

func TestCollectivesStandOnlyWhereNeeded(t *testing.T) {
	reduce, gather := counts{"all_reduce": 1}, counts{"all_gather": 1}
	product := func(s scene) *ir.Value { return s.Value("matmul", s.Feed(4, 6), s.put(s.Weight(6, 2), rows)) }
	for name, c := range map[string]struct {
		build func(s scene) *ir.Value
		want  counts
	}{
		"nothing is placed":   {func(s scene) *ir.Value { return s.Value("exp", s.Feed(4)) }, nil},
		"columns, then rows":  {perceptron, reduce},
		"partial sums add up": {func(s scene) *ir.Value { return s.Value("add", product(s), s.Value("scale", product(s), 2)) }, reduce},
		"two readers share one": {func(s scene) *ir.Value {
			y := product(s)
			return s.Value("add", s.Value("exp", y), s.Value("scale", y, 2))
		}, reduce},
		"a maximum":            {func(s scene) *ir.Value { return s.Value("max", s.put(s.Feed(4, 6), columns), []int{1}) }, reduce},
		"a mean":               {func(s scene) *ir.Value { return s.Value("mean", s.put(s.Feed(4, 6), rows)) }, reduce},
		"a shape":              {func(s scene) *ir.Value { return s.Value("shape", s.put(s.Feed(4, 6), rows)) }, nil},
		"softmax of rows":      {func(s scene) *ir.Value { return s.Value("sum", s.Value("softmax", s.put(s.Feed(4, 6), rows))) }, reduce},
		"softmax across ranks": {func(s scene) *ir.Value { return s.Value("sum", s.Value("softmax", s.put(s.Feed(4, 6), columns))) }, gather},
		"an op with no rule":   {func(s scene) *ir.Value { return s.Value("sum", s.Value("trace", s.put(s.Feed(4, 4), rows))) }, gather},
		"heads that do not divide": {func(s scene) *ir.Value {
			return s.Value("sum", s.Value("reshape", s.put(s.Feed(4, 6), columns), []int{0, 3, 2}))
		}, gather},
		"a network by batch": {func(s scene) *ir.Value {
			x := s.Value("conv2d", s.put(s.Feed(4, 3, 5, 5), rows), s.Weight(2, 3, 3, 3))
			x = s.Value("batch_norm", x, s.Weight(2), s.Value("exp", s.Weight(2)), nil, nil, true)
			return s.Value("sum", s.Value("flatten", s.Value("pool2d", x, []int{2, 2}, ir.Named{"pooling_type": "max"}), 1, 3))
		}, reduce},
		"the smaller operand moves": {func(s scene) *ir.Value {
			return s.Value("sum", s.Value("matmul", s.put(s.Feed(64, 2), rows), s.put(s.Weight(2, 2), columns)))
		}, counts{"all_gather": 1, "all_reduce": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			g, plan := stage(t, shard.Mesh{2}, c.build)
			check(t, g, plan, c.want)
		})
	}
}

func TestARanksModelHasOnlyItsPiecesAndSaves(t *testing.T) {
	g, plan := stage(t, shard.Mesh{4}, perceptron)
	before := g.Model.String()
	job := check(t, g, plan, counts{"all_reduce": 1})
	require.Equal(t, before, g.Model.String())
	var shapes []tensor.Shape
	for name, weight := range job.Models[3].Params {
		require.Contains(t, g.Model.Params, name)
		shapes = append(shapes, weight.Shape())
	}
	require.ElementsMatch(t, []tensor.Shape{{6, 2}, {2}, {2, 6}, {6}}, shapes)

	for _, name := range []string{"m.json", "m.pdmodel", "m.pir"} {
		saved := &shardtest.Job{Mesh: job.Mesh}
		for _, model := range job.Models {
			saved.Models = append(saved.Models, modeltest.Reloaded(t, model, name))
		}
		got, err := saved.Run(t.Context(), g.Inputs)
		require.NoError(t, err, name)
		agree(t, got, plain(t, g.Model, g.Inputs))
	}
}

func TestOutputsThatThePlanNamesStayInPieces(t *testing.T) {
	g, plan := stage(t, shard.Mesh{2, 2}, func(s scene) *ir.Value { return s.Constant(tensor.Vector[float32](0, 1, 2, 3)) })
	for _, c := range []struct {
		layout []shard.Placement
		want   [][]float32
	}{
		{[]shard.Placement{rows, rows}, [][]float32{{0}, {1}, {2}, {3}}},
		{[]shard.Placement{whole, shard.Split(-1)}, [][]float32{{0, 1}, {2, 3}, {0, 1}, {2, 3}}},
		{[]shard.Placement{rows, shard.Partial()}, [][]float32{{0, 1}, {0, 0}, {2, 3}, {0, 0}}},
	} {
		plan.Placements[g.Model.Outputs()[0].Name] = c.layout
		outputs, err := divide(t, g.Model, plan).RunEach(t.Context(), nil)
		require.NoError(t, err)
		for rank, want := range c.want {
			assert.Equal(t, want, tensor.Values[float32](outputs[rank][0]), "%v, rank %d", c.layout, rank)
		}
	}
}

func TestEveryRankDrawsTheSameNumbers(t *testing.T) {
	g, plan := stage(t, shard.Mesh{3}, func(s scene) *ir.Value { return s.Value("dropout", s.put(s.Feed(60), rows)) })
	job := divide(t, g.Model, plan)
	require.Equal(t, counts{"all_gather": 1, "broadcast": 1}, job.Collectives())
	_, err := job.Run(t.Context(), g.Inputs)
	require.NoError(t, err)
}

func TestAnIDThatNoRankHoldsIsAnError(t *testing.T) {
	for _, id := range []int64{-1, 6} {
		g, plan := stage(t, shard.Mesh{3}, func(s scene) *ir.Value {
			return s.Value("embedding", s.Value("data", "ids", []int{1}, tensor.Int64), s.put(s.Weight(6, 2), rows))
		})
		_, err := divide(t, g.Model, plan).Run(t.Context(), arrays{"ids": tensor.Vector(id)})
		require.ErrorContains(t, err, "is out of range")
	}
}

func TestDeclaredSizesAreFixed(t *testing.T) {
	g, plan := stage(t, shard.Mesh{2}, func(s scene) *ir.Value { return s.put(s.Value("data", "x", []int{4}, tensor.Float32), rows) })
	_, err := divide(t, g.Model, plan).Run(t.Context(), arrays{"x": g.Noise(6)})
	require.ErrorContains(t, err, "fixed at [4]")

	require.NoError(t, g.Model.FixInput("x", tensor.Unknown))
	job := divide(t, g.Model, plan)
	_, err = job.Run(t.Context(), arrays{"x": g.Noise(6)})
	require.NoError(t, err)
	_, err = job.Run(t.Context(), arrays{"x": g.Noise(5)})
	require.ErrorIs(t, err, core.ErrInput)
	require.ErrorContains(t, err, "a dimension of 5 cannot be divided into 2 equal parts")
}

func TestTwoCutsOfAnUnknownSizeAreNotCombined(t *testing.T) {
	g, plan := stage(t, shard.Mesh{2, 2}, func(s scene) *ir.Value {
		return s.Value("add", s.put(s.Feed(2), rows, whole), s.put(s.Feed(2), whole, rows))
	})
	for name := range g.Inputs {
		require.NoError(t, g.Model.FixInput(name, tensor.Unknown))
	}
	check(t, g, plan, counts{"all_gather": 2})
}

func TestWrongPlansSayWhy(t *testing.T) {
	g, _ := stage(t, shard.Mesh{2}, func(s scene) *ir.Value { return s.Value("data", "x", []int{6, 4}, tensor.Bool) })
	x := func(layout ...shard.Placement) placements { return placements{"x": layout} }
	for want, plan := range map[string]shard.Plan{
		"the mesh is []":                          {},
		"the mesh is [2, 0]":                      {Mesh: shard.Mesh{2, 0}},
		"1 to 65536 ranks":                        {Mesh: shard.Mesh{1 << 16, 1 << 16, 1 << 16, 1 << 16}},
		"the rank is 1, want 0 to 0":              {Mesh: shard.Mesh{1}},
		"no parameter, input, output or value":    {Mesh: shard.Mesh{2}, Placements: placements{"w": {rows}}},
		"one placement for each dimension":        {Mesh: shard.Mesh{2, 2}, Placements: x(rows)},
		"as [Split(-3)]: it has no axis -3":       {Mesh: shard.Mesh{2}, Placements: x(shard.Split(-3))},
		"6 elements, want a multiple of 4 ranks":  {Mesh: shard.Mesh{2, 2}, Placements: x(rows, rows)},
		"only real numbers can be partial":        {Mesh: shard.Mesh{2}, Placements: x(shard.Partial())},
		"under another name it is [Replicated()]": {Mesh: shard.Mesh{2}, Placements: placements{"%0": {whole}, "x": {rows}}},
	} {
		_, err := plan.Apply(g.Model, 1)
		assert.ErrorContains(t, err, want)
	}
}

func TestRingsAreTheLinesOfTheMesh(t *testing.T) {
	require.Empty(t, shard.Mesh{1, 4}.Rings())
	require.ElementsMatch(t, [][]int{{0, 3}, {1, 4}, {2, 5}, {0, 1, 2}, {3, 4, 5}}, slices.Collect(maps.Values(shard.Mesh{2, 3}.Rings())))
}
