package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

const (
	// tuningTime is how long further candidates are compiled for, which is most of what tuning takes.
	tuningTime = 2 * time.Second
	// The timed GEMM is the least square, between these sides, that takes leastTimed.
	leastSide, mostSide = 256, 2048
	leastTimed          = 2 * time.Millisecond
	tuningRounds        = 4
	// margin is by how much a tile must beat an earlier one, so that noise decides nothing.
	margin = 1.05
)

// tuner tries tiles on a device.
type tuner struct {
	*accelerator
	// answers holds the results of the first default tile, which [Engine.Check] has tried.
	answers map[*trial][]float32
}

// A trial is a step whose result fills no tile evenly. It reads probeIn.
type trial struct {
	step   driver.Step
	length int
}

var (
	gemmTrial = &trial{gemmOf(133, 132, 27), 133 * 132}
	convTrial = &trial{&driver.Conv{
		DType: tensor.Float32, Batch: 1, InChannels: 4, OutChannels: 132, Groups: 1, X: probeIn, Filter: probeIn, Out: probeOut,
		Window: driver.Window{
			Input: driver.Extent{1, 12, 13}, Output: driver.Extent{1, 12, 13},
			Size: driver.Extent{1, 3, 3}, Stride: driver.Extent{1, 1, 1}, Dilation: driver.Extent{1, 1, 1}, Pad: driver.Extent{0, 1, 1},
		},
	}, 12 * 13 * 132}
)

// trialInputs covers the largest operand of a trial, which is the filter.
const trialInputs = 132 * 4 * 9

func gemmOf(m, n, k int) driver.Step {
	return &driver.GEMM{
		DType: tensor.Float32, M: m, N: n, K: k,
		A: driver.Dense(probeIn, tensor.Shape{m, k}), B: driver.Dense(probeIn, tensor.Shape{k, n}), Out: driver.Dense(probeOut, tensor.Shape{m, n}),
	}
}

// tune returns the fastest tile of each class that gives the same bits as the default, and beats the narrower classes.
// It stops taking up candidates after that time.
func (e *Engine) tune(ctx context.Context, patience time.Duration) (chosen []shader.RatedTile, err error) {
	t := &tuner{e.newSession(), map[*trial][]float32{}}
	defer func() { err = cmp.Or(err, t.Close()) }()
	tiles, err := t.shortlist(ctx, time.Now().Add(patience))
	if err != nil {
		return nil, err
	}
	if len(tiles) == 0 { // the device does not even give the same bits twice
		return shader.DefaultTiles, nil
	}
	speeds, err := t.race(ctx, tiles)
	if err != nil {
		return nil, err
	}
	for _, winner := range winners(speeds) {
		sound := isDefault(winner.Tile)
		if !sound {
			if sound, err = t.passes(ctx, winner.Tile, convTrial); err != nil {
				return nil, err
			}
		}
		if !sound {
			return shader.DefaultTiles, nil
		}
		chosen = append(chosen, winner)
	}
	return chosen, nil
}

func isDefault(tile shader.Tile) bool {
	return slices.ContainsFunc(shader.DefaultTiles, func(t shader.RatedTile) bool { return t.Tile == tile })
}

// winners picks among the tiles that have a speed.
func winners(speeds map[shader.Tile]float64) (chosen []shader.RatedTile) {
	var best shader.RatedTile
	for _, class := range shader.Candidates {
		narrower := best
		for _, tile := range class {
			if speeds[tile] > margin*best.Speed {
				best = shader.RatedTile{Tile: tile, Speed: speeds[tile]}
			}
		}
		if best != narrower {
			chosen = append(chosen, best)
		}
	}
	return chosen
}

// shortlist returns the candidates that fit the device and multiply rightly. It takes them from each class in turn.
func (t *tuner) shortlist(ctx context.Context, deadline time.Time) (tiles []shader.Tile, err error) {
	for rank, more := 0, true; more; rank++ {
		more = false
		for _, class := range shader.Candidates {
			if rank >= len(class) {
				continue
			}
			more = true
			tile := class[rank]
			if !tile.Fits(t.adapter.MaxThreads, t.adapter.MaxShared) || !isDefault(tile) && time.Now().After(deadline) {
				continue
			}
			if sound, err := t.passes(ctx, tile, gemmTrial); err != nil {
				return nil, err
			} else if sound {
				tiles = append(tiles, tile)
			}
		}
	}
	return tiles, nil
}

func (t *tuner) with(tile shader.Tile) shader.Target {
	target := t.target
	target.Tiles = []shader.RatedTile{{Tile: tile, Speed: 1}}
	return target
}

// passes reports whether a tile gives the default's bits. One that the driver cannot compile does not.
func (t *tuner) passes(ctx context.Context, tile shader.Tile, trial *trial) (bool, error) {
	x := make([]float32, trialInputs)
	for i := range x {
		x[i] = float32(math.Sin(float64(i))) // whose sums depend on their order
	}
	if t.answers[trial] == nil {
		want, err := t.evaluate(ctx, t.with(shader.DefaultTiles[0].Tile), trial.step, x, trial.length)
		if err != nil {
			return false, err
		}
		t.answers[trial] = want
	}
	got, err := t.evaluate(ctx, t.with(tile), trial.step, x, trial.length)
	if errors.Is(err, vk.ErrCompiling) {
		return false, nil
	}
	return slices.Equal(got, t.answers[trial]), err
}

// race returns the GFLOP/s of each tile. They take turns, since a GPU's clock rises as it works.
func (t *tuner) race(ctx context.Context, tiles []shader.Tile) (map[shader.Tile]float64, error) {
	side := leastSide
	for ; side < mostSide; side *= 2 {
		if took, err := t.time(ctx, shader.DefaultTiles[0].Tile, side); err != nil {
			return nil, err
		} else if took >= leastTimed {
			break
		}
	}
	speeds := map[shader.Tile]float64{}
	for range tuningRounds {
		for _, tile := range tiles {
			took, err := t.time(ctx, tile, side)
			if err != nil {
				return nil, err
			}
			speeds[tile] = max(speeds[tile], float64(gemmOf(side, side, side).FLOPs())/float64(max(took, 1)))
		}
	}
	return speeds, nil
}

// time returns that of a square GEMM, by the device's clock if it has one.
func (t *tuner) time(ctx context.Context, tile shader.Tile, side int) (time.Duration, error) {
	loaded, err := t.loadProbe(t.with(tile), gemmOf(side, side, side), side*side, side*side)
	if err != nil {
		return 0, err
	}
	loaded.inputs, loaded.outputs = loaded.inputs[:1], nil
	ones := tensor.Vector(slices.Repeat([]float32{1}, side*side)...)
	call := &driver.Call{Inputs: []driver.Operand{{Memory: ones.Bytes()}}, Times: make([]time.Duration, 1)}
	started := time.Now()
	err = loaded.Run(ctx, call)
	return cmp.Or(call.Times[0], time.Since(started)), err
}
