package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pir/pir/internal/files"
)

const interrupted = "pir: interrupted\n"

const (
	// gracePeriod is how long an interrupted command has to finish its output. Docker kills after 10 s.
	gracePeriod = 8 * time.Second
	// echoPeriod is how soon a signal may come again without being a second one: timeout and shells send it twice.
	echoPeriod = 300 * time.Millisecond
)

// extendedGrace is the grace period of a server, which finishes its requests first.
var extendedGrace atomic.Int64

func extendGracePeriod(period time.Duration) { extendedGrace.Store(int64(period)) }

// interruptContext returns a context that Ctrl-C, SIGTERM and SIGHUP cancel.
// A second signal, or the end of the grace period, ends the process.
func interruptContext() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		first, deadline := time.Now(), time.After(max(gracePeriod, time.Duration(extendedGrace.Load())))
		for time.Since(first) < echoPeriod {
			select {
			case <-signals:
			case <-deadline:
			}
		}
		fmt.Fprint(os.Stderr, interrupted)
		exit(failed)
	}()
	return ctx
}

// exit ends the process, and leaves no file half written.
func exit(status int) {
	files.Abandon()
	os.Exit(status)
}

// untilInterrupted is for work that does not watch the context. On an interrupt it returns at once, and leaves the work to [exit].
func (c *console) untilInterrupted(work func() error) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	select {
	case err := <-finished:
		return err
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}
