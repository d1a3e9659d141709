package exec

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
)

// ErrOverBudget is the error of a run that alone needs more than Config.MemoryBudget.
var ErrOverBudget = errors.New("over the memory budget")

// errRestart ends a run that needs memory which others hold. If it waited with values in hand, two runs could
// wait for each other for good, so it gives up all that it has and starts again.
var errRestart = errors.New("the run must wait for memory")

// lease is what a run has of its pool.
type lease struct {
	heap
	pool *memoryPool
	// reserved is the run's part of the budget, and wanted the least that it reserves at its start.
	reserved, wanted int
	// peak is the most that it has needed at once.
	peak int
	// deviceArena is the most of a device's memory that its plans have needed, which the device keeps.
	deviceArena int
	// counted is the size of the loose values when they were last counted.
	counted int
	// starved says that the run has ended with errRestart.
	starved bool
}

// demand is the memory that a plan needs beside the values that exist.
type demand struct{ arena, results int }

// provide makes the arena large enough, and the reservation cover it, the values and the results to come.
// Whole says that the run will ask for nothing more.
func (r *run) provide(d demand, whole bool) error {
	if r.workspace == nil {
		if err := r.openLease(d, whole); err != nil {
			return err
		}
	}
	size := len(r.arena)
	if size < d.arena {
		size = sizeClass(d.arena)
	}
	if r.pool.budget > 0 {
		var err error
		if size, err = r.fitBudget(size, d); err != nil {
			return err
		}
	}
	r.peak = max(r.peak, r.need(d))
	if size != len(r.arena) {
		r.arena = nil // so that the collector can make room
		r.arena = memory.Lasting(size)
	}
	return nil
}

func (l *lease) need(d demand) int { return d.arena + d.results + l.held + l.loose + l.deviceArena }

// openLease is the one place where a run waits for others, since it holds nothing yet.
func (r *run) openLease(d demand, whole bool) error {
	if budget := r.pool.budget; budget > 0 {
		if r.need(d) > budget {
			return r.overBudget(d)
		}
		size := max(r.need(demand{sizeClass(d.arena), d.results}), r.wanted)
		switch {
		case whole:
		case r.hasEffects || r.observe != nil: // it must not start again
			size = budget
		default:
			size = max(size, int(r.pool.lastPeak.Load())*3/2) // with room for rounding and free slabs
		}
		size = min(size, budget)
		if err := r.pool.reserve(r.frame.Context, size); err != nil {
			return err
		}
		r.reserved = size
	}
	r.workspace = r.pool.take(d.arena)
	return nil
}

// recountSlack is how much loose memory a run may seem to have before it is worth counting.
const recountSlack = 64 << 10

// fitBudget returns the size of arena that the run can afford: the preferred one, or else the least.
func (r *run) fitBudget(preferred int, d demand) (int, error) {
	if r.loose > 2*r.counted+recountSlack {
		r.countLoose()
	}
	if r.cover(r.need(demand{preferred, d.results}) + r.spare) {
		return preferred, nil
	}
	r.dropFree()
	if r.cover(r.need(demand{preferred, d.results})) {
		return preferred, nil
	}
	r.countLoose()
	switch need := r.need(d); {
	case need > r.pool.budget:
		return 0, r.overBudget(d)
	case !r.cover(need):
		r.starved, r.wanted = true, 2*need
		return 0, errRestart
	}
	return d.arena, nil
}

// cover raises the reservation to a size, if that needs no waiting.
func (l *lease) cover(size int) bool {
	if size > l.reserved && l.pool.tryReserve(size-l.reserved) {
		l.reserved = size
	}
	return size <= l.reserved
}

func (l *lease) overBudget(d demand) error {
	return fmt.Errorf("%w: the run needs at least %d bytes, and the budget is %d", ErrOverBudget, l.need(d), l.pool.budget)
}

// countLoose finds the true size of the loose values, of which some may have died. Feeds and weights are not the run's.
func (r *run) countLoose() {
	seen := map[*byte]bool{}
	exclude := func(t *tensor.Tensor) { seen[unsafe.SliceData(t.Bytes())] = true }
	for _, feed := range r.inputs {
		exclude(feed)
	}
	r.Weights.EachPinned(exclude)
	r.loose = 0
	for _, v := range r.values {
		eachMemory(v.Datum, func(memory []byte) {
			if !seen[&memory[0]] && r.slabOf(memory) == nil {
				seen[&memory[0]], r.loose = true, r.loose+len(memory)
			}
		})
	}
	r.counted = r.loose
}

// discard leaves the run's memory to the collector. A process that has run out needs it more than the next run does.
func (l *lease) discard() {
	if l.workspace != nil {
		clear(l.live)
		l.workspace = &workspace{}
	}
}

// closeLease gives all back to the pool. Only what a restart wants is remembered.
func (l *lease) closeLease() {
	if l.workspace != nil {
		for _, s := range l.live {
			l.recycle(s)
		}
		if l.pool.budget > 0 && l.size() > l.reserved { // a run that failed may not have covered its workspace
			l.workspace = &workspace{}
		}
		l.pool.put(l.workspace, l.peak, l.reserved)
	}
	*l = lease{heap: heap{live: l.live}, pool: l.pool, wanted: l.wanted}
}
