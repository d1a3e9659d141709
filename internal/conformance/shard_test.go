package conformance_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/conformance/shardtest"
)

type placements = map[string][]shard.Placement

func sharded(t testing.TB, model *core.Model, mesh shard.Mesh, placed placements) *shardtest.Job {
	job, err := shardtest.New(model, shard.Plan{Mesh: mesh, Placements: placed})
	require.NoError(t, err)
	return job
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
