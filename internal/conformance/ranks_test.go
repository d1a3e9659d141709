package conformance_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
)

func TestCollectiveCases(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("testdata"), "collective.zip")
	require.NoError(t, err)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			require.True(t, c.Has("expected.0.npz") || c.Has("expected.1.npz") || c.Has("expected.2.npz"), "no rank is judged")
			model := load(t, c)
			for _, unoptimized := range []bool{true, false} {
				open := func(rank core.Rank) (conformance.Runner, error) {
					return core.NewSession(model, core.Options{Rank: rank, Unoptimized: unoptimized})
				}
				require.NoError(t, core.RunRanks(t.Context(), c.Ranks(), func(ctx context.Context, rank core.Rank) error {
					return c.CheckRank(ctx, rank, open)
				}))
			}
		})
	}
}
