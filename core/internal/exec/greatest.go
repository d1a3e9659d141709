package exec

import "github.com/pir/pir/internal/driver"

// markGreatest tells each GEMM whose rows only go to an argmax that it is so. Only a loop repays what a device prepares for that.
func (b *builder) markGreatest() error {
	if !b.inRegion {
		return nil
	}
	tasks, uses := b.tasks, b.uses()
	b.tasks = make([]task, 0, len(tasks))
	for i, t := range tasks {
		gemm, ok := t.step.(*driver.GEMM)
		if !ok || i+1 == len(tasks) || uses[gemm.Out.Buffer] != 2 || b.buffers[gemm.Out.Buffer].storage != inArena || !searches(tasks[i+1].step, gemm) {
			b.tasks = append(b.tasks, t)
			continue
		}
		marked := *gemm
		marked.OnlyGreatest = true
		if err := b.emit(t.op, &marked); err != nil {
			return err
		}
	}
	return nil
}

// searches reports whether a step finds where the greatest element lies in the one row of a product.
func searches(step driver.Step, product *driver.GEMM) bool {
	s, ok := step.(*driver.Reduce)
	return ok && s.Reduction == driver.ArgMax && s.X == product.Out.Buffer && product.Batch.Len()*product.M == 1 &&
		s.Axis == driver.Axis{Outer: 1, Extent: product.N, Inner: 1}
}
