package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pir/pir/core/internal/memory"
)

// ErrOverBudget is the error of a run that alone needs more than Config.MemoryBudget.
var ErrOverBudget = errors.New("over the memory budget")

// idleLife is how long arenas are kept after the last run.
const idleLife = 10 * time.Second

// arenaPool lends arenas to runs. Those that are lent and those that are idle together stay within the budget:
// the idle ones were once all lent at the same time, and are dropped before a new one is made.
type arenaPool struct {
	budget int64
	lent   *semaphore.Weighted

	mu      sync.Mutex
	idle    [][]byte // smallest first
	sweeper *time.Timer
	closed  bool
}

// lease is an arena, with the part of the budget that its run holds.
type lease struct {
	arena    []byte
	reserved int64
}

func newArenaPool(budget int64) *arenaPool {
	if budget <= 0 {
		budget = math.MaxInt64
	}
	return &arenaPool{budget: budget, lent: semaphore.NewWeighted(budget)}
}

// ensure makes a lease hold an arena of size bytes, and extra bytes more of the budget. A run gives back what it
// has before it waits, so runs cannot block each other for good; an arena holds nothing between two plans.
func (p *arenaPool) ensure(ctx context.Context, l *lease, size, extra int) error {
	if len(l.arena) >= size && l.reserved >= int64(len(l.arena)+extra) {
		return nil
	}
	p.release(l)
	need := int64(size) + int64(extra)
	if need > p.budget {
		return fmt.Errorf("%w: the run needs %d bytes, and the budget is %d", ErrOverBudget, need, p.budget)
	}
	if err := p.lent.Acquire(ctx, need); err != nil {
		return err
	}
	l.reserved = need // to be given back even if the memory is refused
	if l.arena = p.takeIdle(size); l.arena == nil {
		l.arena = memory.Lasting(size)
	}
	l.reserved = int64(len(l.arena) + extra)
	return nil
}

// takeIdle returns the smallest idle arena that is large enough, if the budget covers what it has to spare.
func (p *arenaPool) takeIdle(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := p.position(size)
	if i == len(p.idle) || !p.lent.TryAcquire(int64(len(p.idle[i])-size)) {
		p.idle = nil
		return nil
	}
	arena := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return arena
}

func (p *arenaPool) position(size int) int {
	i, _ := slices.BinarySearchFunc(p.idle, size, func(arena []byte, size int) int { return len(arena) - size })
	return i
}

func (p *arenaPool) release(l *lease) {
	p.mu.Lock()
	if len(l.arena) > 0 && !p.closed {
		p.idle = slices.Insert(p.idle, p.position(len(l.arena)), l.arena)
		if p.sweeper == nil {
			p.sweeper = time.AfterFunc(idleLife, p.dropIdle)
		}
		p.sweeper.Reset(idleLife)
	}
	p.mu.Unlock()
	p.lent.Release(l.reserved)
	*l = lease{}
}

func (p *arenaPool) dropIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = nil
}

// close drops the idle arenas at once, and those that are still lent as they come back.
func (p *arenaPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.closed = nil, true
}
