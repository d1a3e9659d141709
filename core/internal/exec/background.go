package exec

import (
	"context"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// background is the kernels of a run that go on beside its later tasks. They run one at a time, in order.
type background struct {
	ctx     context.Context
	cancel  context.CancelFunc
	pending []*asyncTask // the oldest first
}

// asyncTask is one of those kernels. Its error may be read once done is closed.
type asyncTask struct {
	done chan struct{}
	err  error
}

// inOrderAttr is false for an op that may go on beside those that follow it. An op without it may not.
const inOrderAttr = "use_calc_stream"

// communication returns the task of a kernel with the trait op.Communicates.
func communication(kernel op.Kernel, args *op.Args, operands, results []binding, types []ir.Type) task {
	overlaps := args.Schema.Param(inOrderAttr) != nil && !args.Bool(inOrderAttr)
	t := task{op: args.Op, reads: buffersOf(operands), writes: buffersOf(results), communicates: true, overlaps: overlaps}
	t.host = func(r *run) error {
		host, in, out := &runtime{run: r}, r.viewAll(operands), r.viewAll(results)
		if !overlaps {
			return kernel.Run(host, *args, in, types, out)
		}
		r.background.start(r.frame.Context, func(ctx context.Context) error {
			return kernel.Run(backgroundRuntime{host, ctx}, *args, in, types, out)
		})
		return nil
	}
	return t
}

// start runs work when all before it have succeeded.
func (b *background) start(ctx context.Context, work func(ctx context.Context) error) {
	if b.cancel == nil {
		b.ctx, b.cancel = context.WithCancel(ctx)
	}
	var previous *asyncTask
	if len(b.pending) > 0 {
		previous = b.pending[len(b.pending)-1]
	}
	t := &asyncTask{done: make(chan struct{})}
	b.pending = append(b.pending, t)
	go func(ctx context.Context) {
		defer close(t.done)
		if previous != nil {
			t.err = previous.wait()
		}
		if t.err == nil {
			t.err = work(ctx)
		}
	}(b.ctx)
}

func (t *asyncTask) wait() error {
	<-t.done
	return t.err
}

// finishOldest is the task that waits for the first of the pending kernels.
func finishOldest(r *run) error {
	oldest := r.background.pending[0]
	r.background.pending = r.background.pending[1:]
	return oldest.wait()
}

// abandon stops what a failed run has left pending, which must be over before the arena serves another.
func (b *background) abandon() {
	if b.cancel == nil {
		return
	}
	b.cancel()
	for _, t := range b.pending {
		<-t.done
	}
	*b = background{}
}

// backgroundRuntime gives a kernel the context that abandon ends.
type backgroundRuntime struct {
	*runtime
	ctx context.Context
}

func (h backgroundRuntime) Context() context.Context { return h.ctx }

// awaitBackground adds a task that waits for each background one, as late as can be: before its result is read,
// before communication that does not overlap, or else at the end of the plan. Its buffers live until then.
func (b *builder) awaitBackground() {
	if !slices.ContainsFunc(b.tasks, func(t task) bool { return t.overlaps }) {
		return
	}
	var ordered, started []task
	finished := 0
	await := func(count int) {
		for ; finished < count; finished++ {
			t := started[finished]
			ordered = append(ordered, task{op: t.op, reads: slices.Concat(t.reads, t.writes), host: finishOldest})
		}
	}
	readyAfter := make([]int, len(b.buffers)) // how many background tasks must have finished
	for _, t := range b.tasks {
		switch {
		case t.overlaps: // it follows the earlier ones anyway
			started = append(started, t)
			for _, id := range t.writes {
				readyAfter[id] = len(started)
			}
		case t.communicates:
			await(len(started))
		default:
			t.eachBuffer(func(id driver.Buffer) { await(readyAfter[id]) })
		}
		ordered = append(ordered, t)
	}
	await(len(started))
	b.tasks = ordered
}
