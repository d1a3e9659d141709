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

	job := &localJob{failed: failed, meetings: map[string]*meeting{}, fail: func(err error) { fail(err); cancel(err) }}
	for range size {
		job.mailboxes = append(job.mailboxes, NewMailbox(failed, size))
	}
	var running sync.WaitGroup
	for id, mailbox := range job.mailboxes {
		running.Go(func() {
			Serve(ctx, &local{Mailbox: mailbox, job: job, id: id}, main)
			for _, other := range job.mailboxes {
				other.End(id)
			}
		})
	}
	running.Wait()
	return context.Cause(failed)
}

// localJob is what the ranks of one process share.
type localJob struct {
	mailboxes []*Mailbox
	failed    context.Context
	fail      func(error)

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
	l.job.mailboxes[to].Deliver(channel, driver.Message{From: l.id, Data: data})
	return nil
}

func (l *local) Fail(cause error) { l.job.fail(&Failure{Rank: l.id, Err: cause}) }
