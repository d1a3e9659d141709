package ranks

import (
	"context"
	"fmt"
	"sync"

	"github.com/pir/pir/internal/driver"
)

// MaxLocal is the most ranks that one process runs.
const MaxLocal = 1024

// Run runs a job of size ranks, each a goroutine, until all have returned. Its error is the first rank's to fail.
func Run(ctx context.Context, size int, main Main) error {
	if size < 1 || size > MaxLocal {
		return fmt.Errorf("the number of ranks is %d, want 1 to %d", size, MaxLocal)
	}
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(ErrOver)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(ErrOver)

	job := &localJob{
		failed: failed, fail: func(err error) { fail(err); cancel(err) },
		waits: waits{awaited: map[int]int{}}, meetings: map[string]*meeting{},
	}
	for id := range size {
		job.ranks = append(job.ranks, &local{Mailbox: NewMailbox(failed, size), job: job, id: id})
	}
	var running sync.WaitGroup
	for id, rank := range job.ranks {
		running.Go(func() {
			Serve(ctx, rank, main)
			for _, other := range job.ranks {
				other.End(id)
			}
		})
	}
	running.Wait()
	return context.Cause(failed)
}

// localJob is what the ranks of one process share.
type localJob struct {
	ranks  []*local
	failed context.Context
	fail   func(error)
	waits  waits

	mu       sync.Mutex
	meetings map[string]*meeting // by group: those that still wait for a member
}

// local is the transport of a rank that is a goroutine.
type local struct {
	*Mailbox
	job *localJob
	id  int
}

func (l *local) Rank() int { return l.id }

func (l *local) Send(to int, channel driver.Channel, data []byte) error {
	if err := l.Reach(to); err != nil {
		return err
	}
	receiver, message := l.job.ranks[to], driver.Message{From: l.id, Data: data}
	if channel == driver.OpChannel {
		l.job.waits.deliver(receiver, message)
	} else {
		receiver.Deliver(channel, message)
	}
	return nil
}

func (l *local) Receive(ctx context.Context, from int, channel driver.Channel) (driver.Message, error) {
	if channel == driver.OpChannel {
		if err := l.job.waits.begin(l, from); err != nil {
			return driver.Message{}, err
		}
		defer l.job.waits.end(l)
	}
	return l.Mailbox.Receive(ctx, from, channel)
}

func (l *local) Fail(cause error) { l.job.fail(&Failure{Rank: l.id, Err: cause}) }
