package exec

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pir/pir/core/internal/memory"
)

const (
	// idleLife is how long a workspace is kept after the last run that needed it.
	idleLife = 10 * time.Second
	// oversize is how many times larger than a run's need a workspace may be, and still count as needed by it.
	oversize = 4
)

// workspace is the memory that one run leaves to the next.
type workspace struct {
	// arena holds the temporaries of one plan at a time.
	arena []byte
	// free holds the slabs that no value is in, by size. Together they have spare bytes.
	free  map[int][]*slab
	spare int
	// expires is when the pool lets go of it, unless a run needs it first.
	expires time.Time
}

func (w *workspace) size() int { return len(w.arena) + w.spare }

// sizeClass rounds a size up to one of four steps in each doubling, so that what keeps growing is seldom made anew.
func sizeClass(size int) int {
	return roundUp(size, max(memory.CacheLine, 1<<bits.Len(uint(size))>>3))
}

// memoryPool lends workspaces to runs. What the runs have reserved and the idle workspaces stay within the budget together.
type memoryPool struct {
	// budget is 0 for none, and then nothing is reserved.
	budget     int
	unreserved *semaphore.Weighted
	// lastPeak is what the latest run needed, which is the best guess for one whose first plan does not tell.
	lastPeak atomic.Int64

	mu       sync.Mutex
	reserved int
	idle     []*workspace // smallest arena first
	sweeper  *time.Timer
	closed   bool
}

func newMemoryPool(budget int64) *memoryPool {
	return &memoryPool{budget: int(min(budget, forever)), unreserved: semaphore.NewWeighted(budget)}
}

// reserve waits for a part of the budget.
func (p *memoryPool) reserve(ctx context.Context, size int) error {
	if err := p.unreserved.Acquire(ctx, int64(size)); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved += size
	return nil
}

// tryReserve takes a part of the budget if that needs no waiting.
func (p *memoryPool) tryReserve(size int) bool {
	if !p.unreserved.TryAcquire(int64(size)) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved += size
	p.evict()
	return true
}

// evict drops the idle workspaces for which the budget no longer has room.
func (p *memoryPool) evict() {
	room := p.budget - p.reserved
	p.idle = slices.DeleteFunc(p.idle, func(w *workspace) bool {
		if p.budget > 0 && w.size() > room {
			return true
		}
		room -= w.size()
		return false
	})
}

// take returns the idle workspace with the smallest arena that is large enough, or else with the largest.
func (p *memoryPool) take(arena int) *workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &workspace{}
	}
	i := min(p.position(arena), len(p.idle)-1)
	w := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	p.evict()
	return w
}

func (p *memoryPool) position(arena int) int {
	i, _ := slices.BinarySearchFunc(p.idle, arena, func(w *workspace, arena int) int { return len(w.arena) - arena })
	return i
}

// put takes back a run's reservation and its workspace, of which it needed peak bytes.
func (p *memoryPool) put(w *workspace, peak, reserved int) {
	now := time.Now()
	if peak >= w.size()/oversize {
		w.expires = now.Add(idleLife)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved -= reserved
	if !p.closed && w.size() > 0 && now.Before(w.expires) {
		p.idle = slices.Insert(p.idle, p.position(len(w.arena)), w)
		if p.sweeper == nil {
			p.sweeper = time.AfterFunc(w.expires.Sub(now), p.sweep)
		}
	}
	p.unreserved.Release(int64(reserved))
}

// sweep drops the workspaces that have expired, and comes back when the next one does.
func (p *memoryPool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.idle = slices.DeleteFunc(p.idle, func(w *workspace) bool { return !now.Before(w.expires) })
	if p.sweeper = nil; len(p.idle) > 0 {
		next := slices.MinFunc(p.idle, func(a, b *workspace) int { return a.expires.Compare(b.expires) })
		p.sweeper = time.AfterFunc(next.expires.Sub(now), p.sweep)
	}
}

// close drops the idle workspaces at once, and those that are still lent as they come back.
func (p *memoryPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.closed = nil, true
}
