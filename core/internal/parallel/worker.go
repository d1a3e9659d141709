package parallel

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// spinTime is how long an idle thread stays awake. It bridges the gaps between the steps of a run, where waking
// would cost more than the step, and it is all the processor time that a worker wastes after the run.
const spinTime = 150 * time.Microsecond

// The pool grows on demand. Its workers live as long as the process, asleep when there is nothing to do.
var (
	workers atomic.Pointer[[]*worker]
	growing sync.Mutex
	// callers counts the calls of Run that want help.
	callers atomic.Int32
)

// growPool returns the workers, of which there are at least as many as wanted.
func growPool(wanted int) []*worker {
	if all := workers.Load(); all != nil && len(*all) >= wanted {
		return *all
	}
	growing.Lock()
	defer growing.Unlock()
	var all []*worker
	if present := workers.Load(); present != nil {
		all = *present
	}
	for len(all) < wanted {
		w := &worker{wake: make(chan struct{}, 1)}
		all = append(all, w)
		go w.serve()
	}
	workers.Store(&all)
	return all
}

// A worker takes offers through its mailbox.
type worker struct {
	_ cpu.CacheLinePad
	// mailbox holds a slot on offer, or nil while the worker is free, or one of the marks below.
	mailbox atomic.Pointer[slot]
	wake    chan struct{}
	_       cpu.CacheLinePad
}

var asleep, busy = new(slot), new(slot)

// offer reports whether the worker was free to be offered the slot. It never waits.
func (w *worker) offer(s *slot) bool {
	if w.mailbox.CompareAndSwap(nil, s) {
		return true
	}
	if w.mailbox.CompareAndSwap(asleep, s) {
		w.wake <- struct{}{}
		return true
	}
	return false
}

// withdraw reports whether the offer was taken back before the worker saw it.
func (w *worker) withdraw(s *slot) bool { return w.mailbox.CompareAndSwap(s, nil) }

func (w *worker) serve() {
	for {
		spinUntil(func() bool { return w.mailbox.Load() != nil })
		switch s := w.mailbox.Load(); {
		case s == nil && w.mailbox.CompareAndSwap(nil, asleep):
			<-w.wake
		case s != nil && w.mailbox.CompareAndSwap(s, busy):
			w.run(s)
		}
	}
}

func (w *worker) run(s *slot) {
	defer s.team.leave()
	// The worker must be free by the time that the caller goes on, or it would miss the next step.
	defer w.mailbox.Store(nil)
	s.work()
}

// spinUntil returns when ready does, or after spinTime.
func spinUntil(ready func() bool) {
	const looksPerClockReading = 256
	var start time.Time
	for {
		for range looksPerClockReading {
			if ready() {
				return
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return
		}
	}
}
