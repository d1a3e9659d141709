package table

import (
	"context"

	"github.com/pir/pir/internal/ctxlock"
	"github.com/pir/pir/internal/driver"
)

// window is the most requests that a rank has on their way to one other. It bounds the memory of a slow table's queue.
const window = 8

// link is the way from this rank to one that hosts tables.
type link struct {
	transport driver.Transport
	rank      int
	turn      ctxlock.Lock
	// unanswered counts the replies still to be taken, with those that a cancelled call has left behind.
	unanswered int
}

func newLink(transport driver.Transport, rank int) *link {
	return &link{transport: transport, rank: rank, turn: ctxlock.New()}
}

// post sends a request without waiting for its reply. After an error it has not been sent.
func (l *link) post(ctx context.Context, request []byte) error {
	return l.turn.Do(ctx, func() error { return l.send(ctx, request) })
}

// ask sends a request and returns its reply.
func (l *link) ask(ctx context.Context, request []byte) (reply []byte, err error) {
	err = l.turn.Do(ctx, func() error {
		if err := l.send(ctx, request); err != nil {
			return err
		}
		reply, err = l.drain(ctx, 0)
		return err
	})
	return reply, err
}

// flush waits until every request has been answered.
func (l *link) flush(ctx context.Context) error {
	return l.turn.Do(ctx, func() error {
		_, err := l.drain(ctx, 0)
		return err
	})
}

func (l *link) send(ctx context.Context, request []byte) error {
	if _, err := l.drain(ctx, window-1); err != nil {
		return err
	}
	if err := l.transport.Send(l.rank, requests, request); err != nil {
		return err
	}
	l.unanswered++
	return nil
}

// drain takes replies until no more than limit are missing, and returns the last.
func (l *link) drain(ctx context.Context, limit int) (last []byte, err error) {
	for ; l.unanswered > limit; l.unanswered-- {
		reply, err := l.transport.Receive(ctx, l.rank, replies)
		if err != nil {
			return nil, err
		}
		last = reply.Data
	}
	return last, nil
}
