package exec

import (
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/driver"
)

// layOut gives each arena buffer an offset, so that no two that are alive in the same task overlap.
// It returns the size of the arena.
func layOut(buffers []buffer, tasks []task) int {
	lastTask := lastTasks(buffers, tasks)
	var space freeList
	alive := make([]bool, len(buffers))
	for i, t := range tasks {
		t.eachBuffer(func(id driver.Buffer) {
			if b := &buffers[id]; b.storage == inArena && !alive[id] {
				alive[id], b.offset = true, space.take(aligned(b.size))
			}
		})
		t.eachBuffer(func(id driver.Buffer) {
			if alive[id] && lastTask[id] == i {
				alive[id] = false
				space.release(gap{buffers[id].offset, buffers[id].offset + aligned(buffers[id].size)})
				space.trim()
			}
		})
	}
	return space.end
}

// lastTasks returns, for each buffer, the number of the last task that uses it.
func lastTasks(buffers []buffer, tasks []task) []int {
	last := make([]int, len(buffers))
	for i, t := range tasks {
		t.eachBuffer(func(id driver.Buffer) { last[id] = i })
	}
	return last
}

func (t *task) eachBuffer(visit func(driver.Buffer)) {
	for _, id := range t.reads {
		visit(id)
	}
	for _, id := range t.writes {
		visit(id)
	}
}

// freeList holds the gaps below end, in order, with no two adjacent.
type freeList struct {
	gaps []gap
	end  int
}

type gap struct{ start, end int }

func (g gap) size() int { return g.end - g.start }

// take uses the smallest gap that fits. If none does it grows the arena, from a gap at its end if there is one.
func (f *freeList) take(size int) int {
	best := -1
	for i, g := range f.gaps {
		if g.size() >= size && (best < 0 || g.size() < f.gaps[best].size()) {
			best = i
		}
	}
	if best < 0 {
		f.release(gap{f.end, f.end + size})
		if best = len(f.gaps) - 1; size == 0 {
			return 0
		}
		f.end = f.gaps[best].start + size
		f.gaps[best].end = f.end
	}
	offset := f.gaps[best].start
	if f.gaps[best].start += size; f.gaps[best].start == f.gaps[best].end {
		f.gaps = slices.Delete(f.gaps, best, best+1)
	}
	return offset
}

func (f *freeList) release(freed gap) {
	if freed.start == freed.end {
		return
	}
	first, _ := slices.BinarySearchFunc(f.gaps, freed.start, func(g gap, start int) int { return g.start - start })
	last := first
	if last < len(f.gaps) && f.gaps[last].start == freed.end {
		freed.end = f.gaps[last].end
		last++
	}
	if first > 0 && f.gaps[first-1].end == freed.start {
		first--
		freed.start = f.gaps[first].start
	}
	f.gaps = slices.Replace(f.gaps, first, last, freed)
}

// maxGaps keeps the time to lay out a plan linear in its buffers. Real models have a few dozen gaps at most.
const maxGaps = 512

// trim gives up the smallest gap if there are too many.
func (f *freeList) trim() {
	if len(f.gaps) > maxGaps {
		i := slices.Index(f.gaps, slices.MinFunc(f.gaps, func(a, b gap) int { return a.size() - b.size() }))
		f.gaps = slices.Delete(f.gaps, i, i+1)
	}
}

func aligned(size int) int { return (size + memory.CacheLine - 1) &^ (memory.CacheLine - 1) }
