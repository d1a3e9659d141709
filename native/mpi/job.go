package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
)

// grace is how long the ranks have to return after one has failed.
const grace = 5 * time.Second

// MPI moves messages only inside its calls. So one goroutine polls it: without a pause for spinTime after
// anything has happened, and then once in each napTime.
const (
	spinTime = 2 * time.Millisecond
	napTime  = time.Millisecond
)

// job is the driver.Transport of one call of [World.Run]. It is over when every rank has said that it has ended.
type job struct {
	*ranks.Mailbox
	link *link
	// tag is that of the job's envelopes. No rank is ever more than one job ahead, so two tags take turns.
	tag int

	failed context.Context
	fail   context.CancelCauseFunc
	wake   chan struct{}
	over   chan struct{}

	// speaking keeps any message from following the notice that this rank has ended.
	speaking sync.Mutex
	ended    bool

	stall stall

	// Only the polling goroutine writes these.
	running  int
	deserted bool
}

func newJob(l *link, number int) *job {
	j := &job{link: l, tag: envelopeTag + number%2, wake: make(chan struct{}, 1), over: make(chan struct{}), running: l.size}
	j.failed, j.fail = context.WithCancelCause(context.Background())
	j.Mailbox = ranks.NewMailbox(j.failed, l.size)
	go j.poll()
	return j
}

func (j *job) run(ctx context.Context, main ranks.Main) (err error) {
	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(ranks.ErrOver)
	stop := context.AfterFunc(j.failed, func() {
		cancel(context.Cause(j.failed))
		j.abortUnlessOver(context.Cause(j.failed))
	})
	defer func() { // also after a panic, so that the others learn of it
		j.end(ended)
		select {
		case <-j.over:
		case <-ctx.Done():
			j.abortUnlessOver(ctx.Err())
		}
		stop()
		err = context.Cause(j.failed)
		j.fail(ranks.ErrOver)
	}()
	ranks.Serve(inner, j, main)
	return nil
}

// desert stands for this rank in a job that it will not run.
func (j *job) desert() {
	j.end(closed)
	<-j.over
}

func (j *job) abortUnlessOver(cause error) {
	select {
	case <-j.over:
	case <-time.After(grace):
		fmt.Fprintf(os.Stderr, "%v; %v later some ranks are still at work, so rank %d ends them all\n", cause, grace, j.Rank())
		j.link.abort()
	}
}

func (j *job) Rank() int { return j.link.rank }

func (j *job) Send(to int, channel driver.Channel, data []byte) error {
	if err := j.Reach(to); err != nil {
		return err
	}
	j.speaking.Lock()
	defer j.speaking.Unlock()
	if j.ended {
		return ranks.ErrOver
	}
	if to == j.Rank() {
		j.Deliver(channel, driver.Message{From: to, Data: data})
	} else {
		j.post(to, letter{kind: message, channel: channel, body: data})
	}
	return nil
}

func (j *job) Collect(ctx context.Context, c *driver.Collective) error {
	if err := ranks.Interruption(ctx, j.failed); err != nil {
		return err
	}
	j.link.collect(c)
	return nil
}

func (j *job) Fail(cause error) {
	own := &ranks.Failure{Rank: j.Rank(), Err: cause}
	if j.fail(own); !errors.Is(context.Cause(j.failed), own) {
		return // the rank that failed first tells everyone
	}
	j.speaking.Lock()
	defer j.speaking.Unlock()
	j.announceFailure()
}

// announceFailure tells every rank of the job's failure, if it has one.
func (j *job) announceFailure() {
	if f, failed := errors.AsType[*ranks.Failure](context.Cause(j.failed)); failed {
		j.announce(letter{kind: failure, culprit: f.Rank, body: []byte(f.Err.Error())})
	}
}

// end passes a failure on first. Only the letters of one sender keep their order, so a rank could otherwise
// hear that this one has ended before it hears why, and take that for the job's failure.
func (j *job) end(how kind) {
	j.speaking.Lock()
	defer j.speaking.Unlock()
	j.announceFailure()
	j.announce(letter{kind: how})
	j.ended = true
}

// announce tells every rank, and this one last, since the polling may stop when it hears.
func (j *job) announce(l letter) {
	for i := 1; i <= j.Size() && !j.ended; i++ {
		j.post((j.Rank()+i)%j.Size(), l)
	}
}

func (j *job) post(to int, l letter) {
	j.link.send(to, j.tag, l)
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (j *job) poll() {
	defer close(j.over)
	nap := time.NewTimer(napTime)
	defer nap.Stop()
	for active := time.Now(); ; runtime.Gosched() {
		from, l, arrived := j.link.receive(j.tag)
		if arrived {
			j.read(from, l)
		}
		switch sending := j.link.sending(); {
		case arrived || sending:
			active = time.Now()
		case j.running == 0:
			return
		case time.Since(active) > spinTime:
			nap.Reset(napTime)
			select {
			case <-j.wake:
				active = time.Now()
			case <-nap.C:
			}
		}
	}
}

func (j *job) read(from int, l letter) {
	switch l.kind {
	case message:
		j.deliver(l.channel, driver.Message{From: from, Data: l.body})
	case probing:
		j.follow(from, l.body)
	case failure:
		j.fail(&ranks.Failure{Rank: l.culprit, Err: errors.New(string(l.body))})
	case closed:
		j.deserted = true
		j.fail(&ranks.Failure{Rank: from, Err: errClosed})
		fallthrough
	case ended:
		j.running--
		j.End(from)
	}
}
