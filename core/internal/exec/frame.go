package exec

import (
	"slices"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// bind points the frame at the memory of a plan's buffers. The run holds a reference to each exported one until
// [run.releaseHeld].
func (r *run) bind(p *plan) error {
	clear(r.frame.Memory)
	r.frame.Memory = slices.Grow(r.frame.Memory[:0], len(p.buffers))[:len(p.buffers)]
	for i := range p.imports {
		r.bindImport(&p.imports[i])
	}
	need := demand{p.arena + p.scratch, p.exported}
	for _, id := range p.overwrites {
		memory := r.frame.Memory[p.buffers[id].over]
		if s := r.slabOf(memory); s != nil && s.refs == 1 {
			r.hold(memory)
			r.frame.Memory[id], need.results = memory, need.results-sizeClass(len(memory))
		}
	}
	r.deviceArena = max(r.deviceArena, p.deviceArena)
	if err := r.provide(need, p.first && p.last); err != nil {
		return err
	}
	r.frame.Scratch = r.arena[p.arena:]
	for id, bytes := range r.frame.Memory {
		switch b := &p.buffers[id]; {
		case bytes != nil:
		case b.contents != nil:
			bytes = b.contents.Bytes()
		case b.fetched:
			bytes, r.loose = allocateResult(b.size), r.loose+b.size
		case b.storage == exported:
			bytes = r.allocate(b.size)
			r.holds = append(r.holds, bytes)
		case b.storage == inArena && b.offset+b.size <= p.arena: // one that no task uses has no place
			bytes = r.arena[b.offset : b.offset+b.size : b.offset+b.size]
		}
		r.frame.Memory[id] = bytes
	}
	return nil
}

func (r *run) runTasks(p *plan) error {
	for i := range p.tasks {
		t := &p.tasks[i]
		if t.batch != nil {
			if err := r.runBatch(p, t); err != nil {
				return err
			}
			continue
		}
		started := r.observe.start()
		if err := r.runTask(t); err != nil {
			return &ir.OpError{Op: t.op, Err: err}
		}
		r.observe.task(started, p, t)
	}
	return parallel.Checkpoint(r.frame.Context)
}

func (r *run) runTask(t *task) error {
	if err := parallel.Checkpoint(r.frame.Context); err != nil {
		return err
	}
	if err := r.fillFor(t); err != nil {
		return err
	}
	if t.host != nil {
		return t.host(r)
	}
	return t.device.Run(&r.frame)
}

// view returns a value of the running plan as tensors over the frame's memory.
func (r *run) view(value binding) op.Datum {
	if value.typ.Kind == ir.Tensor {
		return op.Datum{Tensor: r.viewTensor(value.typ, value.buffers[0])}
	}
	var d op.Datum
	for i, item := range value.typ.Items {
		d.List = append(d.List, r.viewTensor(item, value.buffers[i]))
	}
	return d
}

func (r *run) viewAll(values []binding) []op.Datum { return mapped(values, r.view) }

func (r *run) viewTensor(t ir.Type, id driver.Buffer) *tensor.Tensor {
	if t.Const != nil || id == driver.None {
		return op.DatumOf(t).Tensor
	}
	view := tensor.Must(tensor.FromBytes(t.DType, r.frame.Memory[id], t.Shape...))
	if divided, err := view.WithLoD(t.LoD...); t.LoD != nil && err == nil {
		return divided
	}
	return view
}

func (r *run) bindImport(in *port) {
	value := r.values[in.register]
	for i, id := range in.buffers {
		t := value.Tensor
		if t == nil {
			t = value.List[i]
		}
		if id != driver.None {
			r.frame.Memory[id] = t.Bytes()
		}
	}
}
