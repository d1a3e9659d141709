//go:build vulkan

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/gpu/internal/shader"
)

func TestEveryCandidateGivesTheSameBits(t *testing.T) {
	tuner := &tuner{open(t, true), map[*trial][]float32{}}
	for _, tile := range slices.Concat(shader.Candidates...) {
		for _, trial := range []*trial{gemmTrial, convTrial} {
			sound, err := tuner.passes(t.Context(), tile, trial)
			require.NoError(t, err)
			require.True(t, sound, "%v: %s", tile, trial.step.Describe())
		}
	}
}

func TestTilesThatAreWrongOrTooLargeAreLeftOut(t *testing.T) {
	tuner := &tuner{open(t, true), map[*trial][]float32{}}
	kernelOf := func(tile shader.Tile) shader.Kernel {
		program := shader.NewProgram(tuner.with(tile), noConstants)
		program.Add(gemmTrial.step)
		return program.Dispatches[0].Kernel
	}
	narrow, err := tuner.pipeline(kernelOf(shader.Candidates[0][0]))
	require.NoError(t, err)
	tuner.pipelines[fmt.Sprint(kernelOf(shader.Candidates[1][3]))] = narrow // which then has too few workgroups
	tuner.adapter.MaxThreads = 64
	tiles, err := tuner.shortlist(t.Context(), time.Now().Add(time.Hour))
	require.NoError(t, err)
	require.Equal(t, shader.Candidates[0][1:], tiles)

	least := tuner.adapter.Portable()
	for _, tile := range shader.DefaultTiles {
		require.True(t, tile.Fits(least.MaxThreads, least.MaxShared))
	}
	require.False(t, shader.Candidates[2][1].Fits(1024, least.MaxShared))
}

func TestATileMustClearlyBeatThoseBeforeIt(t *testing.T) {
	c := shader.Candidates
	require.Equal(t, []shader.RatedTile{{Tile: c[0][0], Speed: 100}, {Tile: c[1][2], Speed: 150}},
		winners(map[shader.Tile]float64{c[0][0]: 100, c[0][1]: 103, c[1][0]: 120, c[1][2]: 150, c[2][0]: 152}))
}

func TestTilesAreTimedOnceAndKept(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	first := open(t, true).Engine
	require.NoError(t, first.Start(t.Context(), folder))
	require.NoError(t, first.Close())
	kept := readCache(folder, first.adapter)
	require.Equal(t, first.target.Tiles, kept.Tiles)
	require.NotEqual(t, shader.DefaultTiles, kept.Tiles, "they have no measured speeds")
	require.NotEmpty(t, kept.Pipelines)

	second := open(t, true).Engine
	require.NoError(t, second.Start(t.Context(), folder))
	require.Equal(t, kept.Tiles, second.target.Tiles)
	require.NoError(t, second.Close())

	require.NoError(t, os.Truncate(kept.path, 100))
	third := open(t, true).Engine
	require.NoError(t, third.Start(t.Context(), folder))
	require.Equal(t, third.target.Tiles, readCache(folder, first.adapter).Tiles)
}

func TestADamagedOrForeignCacheIsEmpty(t *testing.T) {
	folder, adapter := t.TempDir(), open(t, false).adapter
	c := readCache(folder, adapter)
	c.record = record{shader.DefaultTiles, []byte("pipelines")}
	require.NoError(t, c.write())
	require.Equal(t, c.record, readCache(folder, adapter).record)

	updated := adapter
	updated.Driver += "+"
	require.Equal(t, c.path, readCache(folder, updated).path)
	require.Zero(t, readCache(folder, updated).record)
	require.NotEqual(t, c.path, readCache(folder, adapter.Portable()).path)

	sound, err := os.ReadFile(c.path)
	require.NoError(t, err)
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{sound[:i], flipped} {
			require.NoError(t, os.WriteFile(c.path, damaged, 0o600))
			require.Zero(t, readCache(folder, adapter).record)
		}
	}
}

func TestACacheThatCannotBeWrittenIsDoneWithout(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	a := open(t, true)
	require.NoError(t, a.Start(t.Context(), filepath.Join(file, "folder")))
	require.Equal(t, shader.DefaultTiles, a.target.Tiles)
}
