package order_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/parallel"
)

func TestSortStablyKeepsTiesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int64{1, 7, 900} {
		lane := make([]order.Entry, 1000)
		for i := range lane {
			lane[i] = order.Entry{Key: random.Int64N(keys), Position: i}
		}
		want := slices.SortedStableFunc(slices.Values(lane), func(a, b order.Entry) int { return cmp.Compare(a.Key, b.Key) })
		order.SortStably(&parallel.Meter{Context: t.Context()}, lane)
		require.Equal(t, want, lane)
	}
}
