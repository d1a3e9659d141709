package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/testenv"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "-mpi") {
		main()
		return
	}
	m.Run()
}

func times(x []float64, matrix *tensor.Tensor) []float64 {
	product := make([]float64, matrix.Shape()[1])
	for i, weight := range tensor.Values[float64](matrix) {
		product[i%len(product)] += x[i/len(product)] * weight
	}
	return product
}

// plainMixture takes one token at a time.
func plainMixture() (all []float64) {
	for x := range slices.Chunk(tensor.Values[float64](seeded(inputSeed, tokens, width)), width) {
		odds, total, y := times(x, seeded(gateSeed, width, experts)), 0.0, make([]float64, width)
		for i := range odds {
			odds[i] = math.Exp(odds[i])
			total += odds[i]
		}
		for range choices {
			best := slices.Index(odds, slices.Max(odds))
			up, down := expertWeights(best)
			inner := times(x, up)
			for i := range inner {
				inner[i] = max(inner[i], 0)
			}
			for i, value := range times(inner, down) {
				y[i] += value * odds[best] / total
			}
			odds[best] = 0
		}
		all = append(all, y...)
	}
	return all
}

func TestAnyNumberOfRanksGivesTheSameAnswer(t *testing.T) {
	want := plainMixture()
	for _, ranks := range []int{1, 2, 4, 8} {
		require.NoError(t, core.RunRanks(t.Context(), ranks, func(ctx context.Context, rank core.Rank) error {
			y, _, err := mix(ctx, rank)
			if err == nil {
				assert.InDeltaSlice(t, want, tensor.Values[float64](y), 1e-5, "%d ranks", ranks)
			}
			return err
		}))
	}
}

func TestUnderMPI(t *testing.T) {
	output, err := testenv.MPIRun(t, 4, testenv.SharedMemory, os.Args[0], "-mpi").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), fmt.Sprintf("the answer starts with %.4f", plainMixture()[:4]))
}
