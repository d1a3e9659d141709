package exec

import "github.com/pir/pir/internal/driver"

// chain joins neighbouring convolutions that hand a result to each other alone, where the device gains by it.
func (b *builder) chain() error {
	chainer, ok := b.executable.Backend.(driver.Chainer)
	if !ok {
		return nil
	}
	tasks, uses := b.tasks, b.uses()
	b.tasks = make([]task, 0, len(tasks))
	for len(tasks) > 0 {
		convs := b.linkedConvs(tasks, uses)
		length := chainer.ChainLength(convs, b.weight)
		if length < 2 {
			b.tasks, tasks = append(b.tasks, tasks[0]), tasks[1:]
			continue
		}
		if err := b.emit(tasks[0].op, &driver.Chain{Convs: convs[:length]}); err != nil {
			return err
		}
		tasks = tasks[length:]
	}
	return nil
}

// uses counts, for each buffer, the times that tasks read or write it.
func (b *builder) uses() []int {
	uses := make([]int, len(b.buffers))
	for _, t := range b.tasks {
		t.eachBuffer(func(id driver.Buffer) { uses[id]++ })
	}
	return uses
}

// linkedConvs returns the first tasks that could form a chain.
func (b *builder) linkedConvs(tasks []task, uses []int) (convs []*driver.Conv) {
	for i, t := range tasks[:min(len(tasks), driver.MaxChain)] {
		conv, ok := t.step.(*driver.Conv)
		if !ok || i > 0 && (conv.X != convs[i-1].Out || uses[conv.X] != 2 || b.buffers[conv.X].storage != inArena) {
			break
		}
		convs = append(convs, conv)
	}
	return convs
}
