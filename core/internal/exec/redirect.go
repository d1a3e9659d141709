package exec

import (
	"slices"

	"github.com/pir/pir/internal/driver"
)

// redirect has a step whose result is only copied write it where the copy would, in the copy's turn.
func (b *builder) redirect() error {
	tasks, uses := b.tasks, b.uses()
	b.tasks = make([]task, 0, len(tasks))
	// writers has, for each buffer, one more than the number of the last task that wrote it.
	writers := make([]int, len(b.buffers))
	for _, t := range tasks {
		if producer, step := b.redirected(t, uses, writers); step == nil {
			b.tasks = append(b.tasks, t)
		} else if err := b.emit(producer.op, step); err != nil {
			return err
		}
		for _, id := range t.writes {
			writers[id] = len(b.tasks)
		}
	}
	return nil // nothing reads the producers now, so dropUnread takes them
}

// redirected returns the producer of what a task copies, and the step that replaces both, if there is one.
func (b *builder) redirected(t task, uses, writers []int) (task, driver.Step) {
	then, ok := t.step.(*driver.Copy)
	if !ok {
		return task{}, nil
	}
	between := then.From.Buffer
	if uses[between] != 2 || writers[between] == 0 || b.buffers[between].storage != inArena {
		return task{}, nil
	}
	producer := b.tasks[writers[between]-1]
	stale := func(id driver.Buffer) bool {
		return id != driver.None && (writers[id] >= writers[between] || id == then.To.Buffer)
	}
	if slices.ContainsFunc(producer.reads, stale) {
		return task{}, nil
	}
	return producer, driver.Redirect(producer.step, then)
}
