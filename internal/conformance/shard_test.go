package conformance_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/seeded"
	"github.com/pir/pir/internal/shardtest"
)

type placements = map[string][]shard.Placement

func sharded(t testing.TB, model *core.Model, mesh shard.Mesh, placed placements) *shardtest.Job {
	job, err := shardtest.New(model, shard.Plan{Mesh: mesh, Placements: placed})
	require.NoError(t, err)
	return job
}

var everyAxis = flag.Bool("every-axis", false, "shard every case along every axis of its feeds, not each op's case along one")

// TestShardedCases holds the sharding rules to Paddle's answers, by splitting the feeds that meet a rule.
func TestShardedCases(t *testing.T) {
	for n, c := range allCases(t) {
		if !seeded.Sampled(n) || !c.Judged() || !*everyAxis && !strings.HasPrefix(c.Name, "ops-pir") && !strings.HasPrefix(c.Name, "ops-more") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			model := load(t, c)
			plans := feedSplits(t, model, inputsOf(t, c))
			if len(plans) > 0 && !*everyAxis {
				plans = plans[n%len(plans):][:1]
			}
			for _, plan := range plans {
				job := sharded(t, model, plan.Mesh, plan.Placements)
				job.Options = core.Options{Unoptimized: true, Threads: 1}
				require.NoError(t, c.Check(t.Context(), job), "%v", plan)
			}
		})
	}
}

// feedSplits fixes a model's sizes, and returns a plan for each axis that a few ranks can share. Sequences have none.
func feedSplits(t *testing.T, model *core.Model, inputs arrays) []shard.Plan {
	for _, input := range model.Inputs() {
		if inputs[input.Name].LoD() != nil {
			return nil
		}
		require.NoError(t, model.FixInput(input.Name, inputs[input.Name].Shape()...))
	}
	var plans []shard.Plan
	for _, feed := range feedsWithRules(model) {
		for axis, size := range inputs[feed].Shape() {
			ranks := 2
			for size%ranks != 0 && ranks < 5 {
				ranks++
			}
			if size > 0 && size%ranks == 0 {
				plans = append(plans, shard.Plan{Mesh: shard.Mesh{ranks}, Placements: placements{feed: {shard.Split(axis)}}})
			}
		}
	}
	return plans
}

// feedsWithRules names the feeds that an op with a sharding rule reads, alone or in a vector.
func feedsWithRules(model *core.Model) []string {
	var names []string
	for o := range model.Body.Walk() {
		schema := model.Registry.Lookup(o.Name)
		if schema == nil || schema.Shard == nil && !schema.Traits.Has(op.Elementwise) && o.Name != ir.CombineOp {
			continue
		}
		for _, operand := range o.Operands() {
			if source := operand.Op(); source != nil && (source.Name == "pd_op.data" || source.Name == "pd_op.feed") {
				name, _ := source.Attrs["name"].(ir.String)
				names = append(names, string(name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestCustomOpsSharded(t *testing.T) { checkCustomSharding(t, customDefs(t)) }

// checkCustomSharding splits the rows of the first feed. An op with a rule then needs no collective before its outputs.
func checkCustomSharding(t *testing.T, defs []op.Def) {
	cases, err := conformance.Find(os.DirFS("testdata"), "custom.zip")
	require.NoError(t, err)
	ruled := []string{"optional_absent", "optional_given", "vector_input", "vector_input_repeated", "inplace", "two_outputs"}
	for _, c := range cases {
		model, err := core.LoadFS(c.FS, c.Dir, defs...)
		require.NoError(t, err)
		x := model.Inputs()[0].Name
		mesh, placed := shard.Mesh{inputsOf(t, c)[x].Shape()[0]}, placements{x: {shard.Split(0)}}
		require.NoError(t, c.Check(t.Context(), sharded(t, model, mesh, placed)), c.Name)

		for _, output := range model.Outputs() {
			placed[output.Name] = placed[x]
		}
		switch _, name, _ := strings.Cut(c.Dir, "_"); {
		case slices.Contains(ruled, name):
			require.Greater(t, mesh.Size(), 1)
			require.Empty(t, sharded(t, model, mesh, placed).Collectives(), c.Name)
		case name == "relu":
			require.Equal(t, map[string]int{"all_gather": 1}, sharded(t, model, mesh, placed).Collectives(), c.Name)
		}
	}
}

func TestRealModelsShardedTransformer(t *testing.T) {
	const layers, weights, layerWeights = 6, 14_064_000, 12*384*384 + 7*384
	models := realModels(t)
	c := models[slices.IndexFunc(models, func(c conformance.Case) bool { return c.Name == "pir-transformer-encoder" })]
	model := load(t, c)
	seedWeights(t, c, model)
	// megatron splits the columns of each layer's query, key, value and first feed-forward matrix. The rest follows.
	megatron := func(before ...shard.Placement) placements {
		placed := placements{}
		for layer := range layers {
			for _, linear := range []int{0, 1, 2, 4} {
				placed[fmt.Sprintf("linear_%d.w_0", 6*layer+linear)] = append(slices.Clone(before), shard.Split(1))
			}
		}
		return placed
	}
	for _, ranks := range []int{2, 4} {
		job := sharded(t, model, shard.Mesh{ranks}, megatron())
		require.NoError(t, c.Check(t.Context(), job))
		require.Equal(t, map[string]int{"all_reduce": 2 * layers}, job.Collectives())
		held := 0
		for _, weight := range job.Models[ranks-1].Params {
			held += weight.Len()
		}
		require.Equal(t, weights-layers*layerWeights+layers*layerWeights/ranks, held)
	}

	placed := megatron(shard.Replicated())
	placed["ids"] = []shard.Placement{shard.Split(0), shard.Replicated()}
	placed["embedding_0.w_0"] = []shard.Placement{shard.Replicated(), shard.Split(0)}
	job := sharded(t, model, shard.Mesh{2, 2}, placed)
	require.NoError(t, c.Check(t.Context(), job), "by batch and by head, with the vocabulary split")
	require.Equal(t, map[string]int{"all_reduce": 2*layers + 1, "all_gather": 2}, job.Collectives())
	_, err := job.Run(t.Context(), arrays{"ids": tensor.Must(tensor.Zeros(tensor.Int64, 3, 4))})
	require.ErrorContains(t, err, "a dimension of 3 cannot be divided into 2 equal parts")
}
