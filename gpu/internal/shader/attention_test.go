package shader

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var discrete = Target{Subgroups: true, Breadth: 128, Tiles: DefaultTiles}

func attentionOf(t *testing.T, heads, queries, keys int) (*driver.Attention, *Program) {
	const depth = 64
	view := func(id driver.Buffer, rows int) driver.View {
		return driver.Dense(id, tensor.Shape{1, heads, rows, depth})
	}
	step := &driver.Attention{
		Batch: 1, Heads: heads, Queries: queries, Keys: keys, Depth: depth, ValueDepth: depth,
		Q: view(1, queries), K: view(2, keys), V: view(3, keys), Out: view(4, queries),
	}
	p := NewProgram(discrete, func(driver.Buffer) driver.Weight { return nil })
	require.True(t, p.Add(step))
	return step, p
}

func TestAttentionStoresNoScores(t *testing.T) {
	_, p := attentionOf(t, 16, 8192, 8192)
	require.Empty(t, p.Sizes)
}

func TestLongAttentionCanBeCutIntoShortSubmits(t *testing.T) {
	step, p := attentionOf(t, 1, 1<<17, 1<<17)
	d := p.Dispatches[0]
	require.GreaterOrEqual(t, d.Work, step.FLOPs())
	require.Less(t, d.Work/int64(d.Groups), int64(1<<28))
}

func TestOneQueryKeepsTheDeviceBusy(t *testing.T) {
	_, p := attentionOf(t, 8, 1, 8192)
	require.GreaterOrEqual(t, p.Dispatches[0].Groups, discrete.Breadth)
}
