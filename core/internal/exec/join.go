package exec

import (
	"slices"

	"github.com/pir/pir/internal/driver"
)

// join has a convolution whose input is only a concat read the concat's operands, where the device gains by it.
func (b *builder) join() error {
	joiner, ok := b.executable.Backend.(driver.Joiner)
	if !ok {
		return nil
	}
	tasks, uses := b.tasks, b.uses()
	b.tasks = make([]task, 0, len(tasks))
	// copies has the copies into each buffer, and first the number of the first. written is that of the last task to write it.
	copies, first, written := map[driver.Buffer][]*driver.Copy{}, map[driver.Buffer]int{}, make([]int, len(b.buffers))
	for i, t := range tasks {
		var joined *driver.Conv
		switch s := t.step.(type) {
		case *driver.Copy:
			if copies[s.To.Buffer] == nil {
				first[s.To.Buffer] = i
			}
			copies[s.To.Buffer] = append(copies[s.To.Buffer], s)
		case *driver.Conv:
			stale := func(c *driver.Copy) bool { return written[c.From.Buffer] > first[s.X] }
			if uses[s.X] == len(copies[s.X])+1 && b.buffers[s.X].storage == inArena && !slices.ContainsFunc(copies[s.X], stale) {
				joined = s.Joining(copies[s.X])
			}
		}
		if joined == nil || !joiner.Joins(joined, b.weight) {
			b.tasks = append(b.tasks, t)
		} else if err := b.emit(t.op, joined); err != nil {
			return err
		}
		for _, id := range t.writes {
			written[id] = i + 1
		}
	}
	b.dropUnread() // or the copies would keep convolutions out of chains
	return nil
}
