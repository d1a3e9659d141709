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
				alive[id], b.offset = true, space.take(b.footprint())
			}
		})
		t.eachBuffer(func(id driver.Buffer) {
			if b := &buffers[id]; alive[id] && lastTask[id] == i {
				alive[id] = false
				space.release(gap{b.offset, b.offset + b.footprint()})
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

// renumbered returns what layOut needs of tasks, with other numbers for their buffers.
func renumbered(tasks []task, number func(driver.Buffer) driver.Buffer) []task {
	return mapped(tasks, func(t task) task { return task{reads: mapped(t.reads, number), writes: mapped(t.writes, number)} })
}

// freeList holds the gaps below end, in order, with no two adjacent.
type freeList struct {
	gaps []gap
	end  int
}

type gap struct{ start, end int }

func (g gap) size() int { return g.end - g.start }

// take returns the offset of so many bytes: in the smallest gap that fits, or else at the end.
func (f *freeList) take(size int) int {
	best := -1
	for i, g := range f.gaps {
		if g.size() >= size && (best < 0 || g.size() < f.gaps[best].size()) {
			best = i
		}
	}
	if best < 0 {
		return f.grow(size)
	}
	offset := f.gaps[best].start
	f.gaps[best].start += size
	if f.gaps[best].size() == 0 {
		f.gaps = slices.Delete(f.gaps, best, best+1)
	}
	return offset
}

// grow moves the end up, by less than size if there is a gap just below it.
func (f *freeList) grow(size int) (offset int) {
	offset = f.end
	if last := len(f.gaps) - 1; last >= 0 && f.gaps[last].end == f.end {
		offset, f.gaps = f.gaps[last].start, f.gaps[:last]
	}
	f.end = offset + size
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

// footprint is the room that a buffer takes in an arena.
func (b *buffer) footprint() int { return roundUp(b.size, memory.CacheLine) }

func roundUp(size, multiple int) int { return (size + multiple - 1) / multiple * multiple }
