package ranks

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/pir/pir/internal/driver"
)

// meeting is one collective among goroutines. When all have come, each does a part of the work, straight on the
// memory of the others, and none leaves before all are done.
type meeting struct {
	calls   []*driver.Collective // by position
	absent  int
	full    chan struct{}
	working sync.WaitGroup
}

func (l *local) Collect(ctx context.Context, c *driver.Collective) error {
	if err := l.Reach(l.id); err != nil {
		return err
	}
	position := slices.Index(c.Group, l.id)
	m := l.job.join(c, position)
	select {
	case <-m.full:
	case <-ctx.Done():
	case <-l.job.failed.Done():
	}
	if l.job.withdraw(m, position) {
		return Interruption(ctx, l.job.failed)
	}
	m.work(position)
	m.working.Done()
	m.working.Wait()
	return nil
}

func (j *localJob) join(c *driver.Collective, position int) *meeting {
	key := fmt.Sprint(c.Group)
	j.mu.Lock()
	defer j.mu.Unlock()
	m := j.meetings[key]
	if m == nil {
		m = &meeting{calls: make([]*driver.Collective, len(c.Group)), absent: len(c.Group), full: make(chan struct{})}
		m.working.Add(len(c.Group))
		j.meetings[key] = m
	}
	m.calls[position] = c
	if m.absent--; m.absent == 0 {
		delete(j.meetings, key)
		close(m.full)
	}
	return m
}

// withdraw takes a member out of a meeting, unless that has begun.
func (j *localJob) withdraw(m *meeting, position int) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if m.absent == 0 {
		return false
	}
	m.calls[position] = nil
	m.absent++
	return true
}

// work does one member's part.
func (m *meeting) work(position int) {
	c := m.calls[position]
	share := position * len(c.Out)
	switch c.Pattern {
	case driver.AllReduce:
		m.reducePart(position, m.calls)
	case driver.ReduceToRoot:
		m.reducePart(position, m.calls[c.Root:c.Root+1])
	case driver.ReduceScatter:
		m.reduce(share, share+len(c.Out), func(start int, block []byte) { copy(c.Out[start-share:], block) })
	case driver.BroadcastRoot:
		copy(c.Out, m.calls[c.Root].In)
	case driver.ScatterRoot:
		copy(c.Out, m.calls[c.Root].In[share:])
	case driver.AllGather:
		for i, other := range m.calls {
			copy(c.Out[i*len(c.In):], other.In)
		}
	}
}

// reducePart combines one member's part of the elements for all the receivers.
func (m *meeting) reducePart(position int, receivers []*driver.Collective) {
	size, members := len(m.calls[position].In), len(m.calls)
	part := (size/blockBytes/members + 1) * blockBytes
	m.reduce(position*part, min((position+1)*part, size), func(start int, block []byte) {
		for _, receiver := range receivers {
			copy(receiver.Out[start:], block)
		}
	})
}

// blockBytes is small enough for a running total to stay in the first-level cache.
const blockBytes = 16 << 10

// reduce combines a range of bytes of every In, in the group's order, and hands out the result block by block.
func (m *meeting) reduce(start, end int, deliver func(start int, block []byte)) {
	first := m.calls[0]
	total := make([]byte, min(blockBytes, max(end-start, 0)))
	for ; start < end; start += blockBytes {
		size := min(blockBytes, end-start)
		block := first.In[start : start+size]
		for _, other := range m.calls[1:] {
			combine(first.Combiner, first.DType, total[:size], block, other.In[start:start+size])
			block = total[:size]
		}
		deliver(start, block)
	}
}
