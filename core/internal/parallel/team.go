package parallel

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/pir/pir/core/internal/abort"
)

// A team is the threads that work on one job. Teams are recycled.
type team struct {
	ctx   context.Context
	job   Job
	slots []slot
	// members counts the caller, and the workers that have been offered a slot and have not left it.
	members atomic.Int32
	// done wakes a caller that has gone to sleep before the last worker left.
	done chan struct{}
	// failure holds the first panic of a part.
	failure atomic.Pointer[abort.Cause]
}

// A worker slot is one thread's place in a team. It has a range of the parts, so that successive steps find their data
// in the same core's cache. A thread that finishes early steals from the other ranges.
type slot struct {
	team   *team
	number int
	next   atomic.Int64
	end    int64
	// offeredTo is for the caller alone.
	offeredTo *worker
	_         cpu.CacheLinePad
}

var teams = sync.Pool{New: func() any { return &team{done: make(chan struct{}, 1)} }}

// runInTeam draws on a pool of at least the given number of workers.
func runInTeam(ctx context.Context, pool, size, parts int, job Job) {
	t, _ := teams.Get().(*team)
	t.ctx, t.job = ctx, job
	t.divide(size, parts)
	t.dispatch(pool)
	defer t.join()
	t.slots[0].work()
}

func (t *team) divide(size, parts int) {
	if cap(t.slots) < size {
		t.slots = make([]slot, size)
	}
	t.slots = t.slots[:size]
	for i := range t.slots {
		s := &t.slots[i]
		s.team, s.number, s.offeredTo, s.end = t, i, nil, int64((i+1)*parts/size)
		s.next.Store(int64(i * parts / size))
	}
}

// dispatch offers the slots after the caller's to free workers. Some may stay empty.
func (t *team) dispatch(pool int) {
	t.members.Store(1)
	vacant := t.slots[1:]
	for _, w := range growPool(pool) {
		if len(vacant) == 0 {
			return
		}
		t.members.Add(1)
		if w.offer(&vacant[0]) {
			vacant[0].offeredTo, vacant = w, vacant[1:]
		} else {
			t.members.Add(-1)
		}
	}
}

// work does parts until none is left to start.
func (s *slot) work() {
	t := s.team
	for i := range t.slots {
		from := &t.slots[(s.number+i)%len(t.slots)]
		for from.next.Load() < from.end {
			if t.failure.Load() != nil || Checkpoint(t.ctx) != nil {
				return
			}
			if part := from.next.Add(1) - 1; part < from.end {
				t.job.Do(s.number, int(part))
			}
		}
	}
}

// leave is deferred by a worker, and carries its panic, with its stack, to the caller.
func (t *team) leave() {
	if value := recover(); value != nil {
		failure := abort.Cause{Err: abort.Recovered(value)}
		t.failure.CompareAndSwap(nil, &failure)
	}
	if t.members.Add(-1) == 0 {
		t.done <- struct{}{}
	}
}

// join takes back the offers that nobody has accepted, and waits for the parts that are under way.
func (t *team) join() {
	for i := range t.slots {
		s := &t.slots[i]
		// Parts are left only if the caller is panicking.
		if s.next.Load() < s.end {
			s.next.Store(s.end)
		}
		if s.offeredTo != nil && s.offeredTo.withdraw(s) {
			t.members.Add(-1)
		}
	}
	spinUntil(func() bool { return t.members.Load() == 1 })
	if t.members.Add(-1) > 0 {
		<-t.done
	}
	failure := t.failure.Swap(nil)
	t.ctx, t.job = nil, nil
	teams.Put(t)
	if failure != nil {
		panic(*failure)
	}
}
