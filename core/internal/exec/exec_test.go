package exec

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/internal/driver"
)

func TestLiveBuffersNeverOverlap(t *testing.T) {
	draw := rapid.Custom(func(t *rapid.T) *plan {
		p := &plan{buffers: []buffer{{storage: constant}}}
		for id := range rapid.IntRange(1, 40).Draw(t, "tasks") {
			reads := rapid.SliceOfN(rapid.Int32Range(0, int32(id)), 0, 3).Draw(t, "reads")
			p.buffers = append(p.buffers, buffer{size: rapid.IntRange(0, 500).Draw(t, "size")})
			p.tasks = append(p.tasks, task{reads: mapped(reads, func(id int32) driver.Buffer { return driver.Buffer(id) }), writes: []driver.Buffer{driver.Buffer(id + 1)}})
		}
		return p
	})
	for seed := range 300 {
		p := draw.Example(seed)
		arena := make([]driver.Buffer, layOut(p.buffers, p.tasks)) // who wrote each byte last
		bytesOf := func(id driver.Buffer) []driver.Buffer { return arena[p.buffers[id].offset:][:p.buffers[id].size] }
		for _, task := range p.tasks {
			for i := range bytesOf(task.writes[0]) {
				bytesOf(task.writes[0])[i] = task.writes[0]
			}
			for _, id := range task.reads {
				require.True(t, all(bytesOf(id), func(writer driver.Buffer) bool { return writer == id }), "seed %d", seed)
			}
		}
	}
}

func TestAChainNeedsTwoBuffers(t *testing.T) {
	buffers, tasks := []buffer{{storage: constant}}, []task{}
	for id := range driver.Buffer(100) {
		buffers, tasks = append(buffers, buffer{size: 640}), append(tasks, task{reads: []driver.Buffer{id}, writes: []driver.Buffer{id + 1}})
	}
	require.Equal(t, 2*640, layOut(buffers, tasks))
}

func TestTheFreeListIsBounded(t *testing.T) {
	var space freeList
	space.take(100 * maxGaps)
	space.release(gap{0, 50})
	for i := 1; i < 2*maxGaps; i++ {
		space.release(gap{50*i + 1, 50*i + 2})
		space.trim()
	}
	require.Len(t, space.gaps, maxGaps)
	require.Zero(t, space.take(50), "the largest gap is kept")
}

func TestThePlanCacheDropsTheLeastRecent(t *testing.T) {
	cache := newPlanCache(0)
	kept := cache.put("kept", &plan{})
	for i := range 10 * cachedSizes {
		cache.put(fmt.Sprint(i), &plan{})
		require.Same(t, kept, cache.get([]byte("kept")))
	}
	require.Len(t, cache.entries, cachedSizes)
	require.Nil(t, cache.get([]byte("0")))
	require.Same(t, kept, cache.put("kept", &plan{}))
}
