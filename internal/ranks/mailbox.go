package ranks

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/pir/pir/internal/driver"
)

// Mailbox holds the messages that have reached a rank, and knows which ranks have ended. Transports share it.
type Mailbox struct {
	size int
	// job ends, with a cause, when a rank fails.
	job context.Context

	mu       sync.Mutex
	channels map[driver.Channel][]driver.Message
	ended    map[int]bool
	changed  chan struct{} // closed at the next change; nil while nobody waits
}

// NewMailbox returns the mailbox of one of size ranks. The job's context ends, with a cause, when any of them fails.
func NewMailbox(job context.Context, size int) *Mailbox {
	return &Mailbox{size: size, job: job, channels: map[driver.Channel][]driver.Message{}, ended: map[int]bool{}}
}

// Size implements driver.Transport.
func (m *Mailbox) Size() int { return m.size }

// Reach returns the reason, if there is one, why no message can pass between this rank and another.
func (m *Mailbox) Reach(rank int) error {
	if rank < 0 || rank >= m.size {
		return fmt.Errorf("there is no rank %d: the job has %d", rank, m.size)
	}
	return context.Cause(m.job)
}

// Deliver adds a message.
func (m *Mailbox) Deliver(channel driver.Channel, message driver.Message) {
	m.change(func() { m.channels[channel] = append(m.channels[channel], message) })
}

// End records that a rank will send no more.
func (m *Mailbox) End(rank int) {
	m.change(func() { m.ended[rank] = true })
}

func (m *Mailbox) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Receive implements driver.Transport.
func (m *Mailbox) Receive(ctx context.Context, from int, channel driver.Channel) (driver.Message, error) {
	for {
		message, changed, err := m.take(from, channel)
		if changed == nil {
			return message, err
		}
		select {
		case <-changed:
		case <-m.job.Done():
		case <-ctx.Done():
			return driver.Message{}, Interruption(ctx, m.job)
		}
	}
}

// Holds reports whether a message from a rank waits to be received.
func (m *Mailbox) Holds(from int, channel driver.Channel) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return firstFrom(m.channels[channel], from) >= 0
}

func firstFrom(queue []driver.Message, from int) int {
	return slices.IndexFunc(queue, func(held driver.Message) bool { return from == driver.AnyRank || held.From == from })
}

// take returns a message, or an error, or else something to wait for.
func (m *Mailbox) take(from int, channel driver.Channel) (driver.Message, <-chan struct{}, error) {
	sender := from
	if from == driver.AnyRank {
		sender = 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.Reach(sender); err != nil {
		return driver.Message{}, nil, err
	}
	queue := m.channels[channel]
	if i := firstFrom(queue, from); i >= 0 {
		message := queue[i]
		copy(queue[1:], queue[:i]) // costs nothing at the head, however long the queue
		queue[0], m.channels[channel] = driver.Message{}, queue[1:]
		return message, nil, nil
	}
	if m.ended[from] {
		return driver.Message{}, nil, fmt.Errorf("rank %d %w", from, ErrEnded)
	}
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return driver.Message{}, m.changed, nil
}
