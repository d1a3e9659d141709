//go:build vulkan

package parity

import (
	"math"
	"testing"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (r *rig) attention(heads, queries, keys, depth, valueDepth int) *driver.Attention {
	return &driver.Attention{
		Batch: 1, Heads: heads, Queries: queries, Keys: keys, Depth: depth, ValueDepth: valueDepth, Scale: 0.7,
		Q: r.dense(1, heads, queries, depth), K: r.dense(1, heads, keys, depth), V: r.dense(1, heads, keys, valueDepth),
		Out: r.dense(1, heads, queries, valueDepth),
	}
}

// mask returns one that all heads share.
func (r *rig) mask(queries, keys int, value func(query, key int) float32) driver.View {
	values := make([]float32, queries*keys)
	for i := range values {
		values[i] = value(i/keys, i%keys)
	}
	return driver.View{Buffer: r.holding(values...), Strides: []int{0, 0, keys, 1}}
}

// attenders holds a number of queries for each shader.
var attenders = []int{2, 70}

func TestAttentionSizes(t *testing.T) {
	for _, mode := range []string{"", "portable"} {
		t.Setenv("PIR_GPU", mode)
		r := newRig(t)
		for _, queries := range attenders {
			// Heads, keys, depth and value depth. One head leaves the device idle unless its keys are divided.
			for _, size := range [][4]int{{3, 70, 12, 7}, {2, 1, 1, 1}, {2, 0, 4, 4}, {2, 5, 0, 3}, {0, 5, 4, 4}, {2, 130, 64, 64}, {2, 33, 35, 133}, {1, 600, 8, 5}} {
				r.compare(r.attention(size[0], queries, size[1], size[2], size[3]), 1e-5)
			}
		}
		r.compare(r.attention(1, 1, 600, 8, 5), 1e-5)
	}
}

// Lavapipe ends a thread's loops at 65,535 iterations in all.
func TestAttentionToVeryManyKeys(t *testing.T) {
	r := newRig(t)
	for _, queries := range []int{1, 9} {
		step := r.attention(2, queries, 250_000, 1, 1)
		step.Mask = r.mask(queries, step.Keys, func(_, key int) float32 { return float32(key) / 1000 })
		r.compare(step, 1e-4)
	}
}

func TestAttentionViews(t *testing.T) {
	r := newRig(t)
	const batch, heads, keys, depth = 2, 3, 45, 8
	for _, queries := range attenders {
		interleaved := func() driver.View {
			return driver.View{Buffer: r.noise(batch, queries, heads, depth), Strides: []int{queries * heads * depth, depth, heads * depth, 1}}
		}
		groupedAndTurned := func() driver.View {
			return driver.View{Buffer: r.noise(batch*depth*keys + 1), Offset: 1, Strides: []int{depth * keys, 0, 1, keys}}
		}
		r.compare(&driver.Attention{
			Batch: batch, Heads: heads, Queries: queries, Keys: keys, Depth: depth, ValueDepth: depth, Scale: 0.3,
			Q: interleaved(), K: groupedAndTurned(), V: groupedAndTurned(), Out: interleaved(),
			Mask: driver.View{Buffer: r.noise(batch, keys), Strides: []int{keys, 0, 0, 1}},
		}, 1e-5)
	}
}

func TestAttentionMasks(t *testing.T) {
	r := newRig(t)
	const keys = 300
	for name, hides := range map[string]func(query, key int) bool{
		"causal":          func(query, key int) bool { return key > query },
		"the first keys":  func(_, key int) bool { return key < 270 },
		"a window":        func(query, key int) bool { return key < 3*query || key > 3*query+5 },
		"all from a few":  func(query, key int) bool { return query%50 == 1 || key > query },
		"all but the odd": func(_, key int) bool { return key%2 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			r.T = t
			for _, queries := range attenders {
				for _, hidden := range []float32{-1e4, -1e9, -math.MaxFloat32, -inf} {
					step := r.attention(1, queries, keys, 4, 4)
					step.Mask = r.mask(queries, keys, func(query, key int) float32 {
						if hides(query, key) {
							return hidden
						}
						return 0
					})
					r.compare(step, 1e-4)
				}
			}
		})
	}
}

func TestAttentionToExtremeScores(t *testing.T) {
	r := newRig(t)
	const keys = 300
	for _, queries := range attenders {
		for _, value := range []func(query, key int) float32{
			func(_, key int) float32 { return float32(key) * 1e36 },
			func(_, key int) float32 { return float32(key%2*2-1) * math.MaxFloat32 },
			func(query, key int) float32 {
				return map[[2]int]float32{{0, 40}: nan, {1, 290}: inf}[[2]int{query, key}]
			},
		} {
			step := r.attention(1, queries, keys, 4, 4)
			step.Mask = r.mask(queries, keys, value)
			r.compare(step, 1e-5)
		}
	}
}

func (r *rig) integer(value int64) driver.Buffer { return r.add(tensor.Vector(value)) }

func TestAttentionToACache(t *testing.T) {
	r := newRig(t)
	const capacity = 528
	for _, queries := range []int{1, 9} {
		for _, ends := range [][3]int64{
			{0, 0, 0}, {1, 1, 1}, {37, 37, 37}, {400, 400, 1}, {-28, 500, 500}, {1 << 40, capacity, math.MaxInt64}, {math.MinInt64, 0, 0},
			{5, 6, 5}, {5, 5, 4}, {5, 1 << 32, 5},
		} {
			step := r.attention(1, queries, capacity, 8, 8)
			step.Mask = r.dense(1, 1, queries, capacity)
			prefix := func(end int64) driver.Prefix { return driver.Prefix{Extent: capacity, End: r.integer(end)} }
			step.Cache = &driver.Cache{K: prefix(ends[0]), V: prefix(ends[1]), Mask: prefix(ends[2])}
			for _, view := range []driver.View{step.K, step.V} {
				spare := tensor.Values[float32](r.buffers[view.Buffer])[8*step.Cache.K.Len(ends[0]):]
				for i := range spare {
					spare[i] = nan
				}
			}
			r.compare(step, 1e-5)
			step.Mask, step.Cache.Mask = driver.View{}, driver.Prefix{Extent: 1}
			r.compare(step, 1e-5)
		}
	}
}
