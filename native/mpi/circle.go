package mpi

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
	"github.com/pir/pir/internal/ranks/compact"
)

// Ranks that wait in a circle are found by probes. A rank whose op has waited for probeTime tells all the others.
// One that waits for the teller, and has nothing from it, adds its own number and tells all again. Letters keep their order,
// so nothing that could wake that rank is on its way. If the first rank hears back while it still waits, none can ever go on.
const probeTime = time.Second

// A probe lists ranks of which each waits for the one before. Wait numbers the wait of the first.
type probe struct {
	Wait  int
	Chain []int
}

// stall is this rank's wait for a message of the ops that has not arrived.
type stall struct {
	mu     sync.Mutex
	active bool
	number int
	from   int
}

// Receive implements driver.Transport. A rank does one op at a time, so it has one stall at most.
func (j *job) Receive(ctx context.Context, from int, channel driver.Channel) (driver.Message, error) {
	if channel == driver.OpChannel {
		if number, stalled := j.beginStall(from); stalled {
			defer j.endStall()
			defer time.AfterFunc(probeTime, func() { j.spread(probe{number, []int{j.Rank()}}) }).Stop()
		}
	}
	return j.Mailbox.Receive(ctx, from, channel)
}

func (j *job) beginStall(from int) (number int, stalled bool) {
	s := &j.stall
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active, s.number, s.from = !j.Holds(from, driver.OpChannel), s.number+1, from
	return s.number, s.active
}

func (j *job) endStall() {
	j.stall.mu.Lock()
	defer j.stall.mu.Unlock()
	j.stall.active = false
}

// deliver hands over a message, and in the same step ends the stall for it.
func (j *job) deliver(channel driver.Channel, message driver.Message) {
	s := &j.stall
	s.mu.Lock()
	defer s.mu.Unlock()
	j.Deliver(channel, message)
	s.active = s.active && (channel != driver.OpChannel || message.From != s.from)
}

func (j *job) spread(p probe) {
	j.speaking.Lock()
	defer j.speaking.Unlock()
	j.announce(letter{kind: probing, body: compact.Marshal(p)})
}

// follow passes a probe on, or fails the job if it has come full circle.
func (j *job) follow(from int, body []byte) {
	var p probe
	if err := compact.Unmarshal(body, &p); err != nil {
		j.Fail(err)
		return
	}
	j.stall.mu.Lock()
	waits, number := j.stall.active && j.stall.from == from, j.stall.number
	j.stall.mu.Unlock()
	switch {
	case waits && p.Chain[0] == j.Rank() && p.Wait == number:
		slices.Reverse(p.Chain)
		j.Fail(ranks.Circle(p.Chain))
	case waits && !slices.Contains(p.Chain, j.Rank()):
		j.spread(probe{p.Wait, append(p.Chain, j.Rank())})
	}
}
