package server

import (
	"context"
	"net/http"
	"sync/atomic"
)

var errBusy = refuse(http.StatusServiceUnavailable, "the server is busy: try again later")

// workers lets a few requests work at once, and a few more wait in the order in which they came.
type workers struct{ admitted, working chan struct{} }

func newWorkers(count, queue int) *workers {
	return &workers{admitted: make(chan struct{}, count+queue), working: make(chan struct{}, count)}
}

func (w *workers) do(ctx context.Context, work func() error) error {
	select {
	case w.admitted <- struct{}{}:
		defer func() { <-w.admitted }()
	default:
		return errBusy
	}
	select {
	case w.working <- struct{}{}:
		defer func() { <-w.working }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *workers) busy() int    { return len(w.working) }
func (w *workers) waiting() int { return max(len(w.admitted)-len(w.working), 0) }

// budget counts the bytes of requests and answers that are in memory.
type budget struct {
	limit int64
	used  atomic.Int64
}

// take counts n more bytes, and reports whether they are within the limit.
func (b *budget) take(n int64) (fits bool) { return b.used.Add(n) <= b.limit }
