package exec

import (
	"fmt"
	"slices"
	"time"

	"github.com/pir/pir/internal/driver"
)

// batch is tasks that an accelerator runs as one.
type batch struct {
	driver.BatchTask
	accelerator string
	members     []task
}

// offloads reports whether the accelerator will take a step, which the device then need not prepare.
func (b *builder) offloads(t *task) bool {
	accelerator, largest := b.executable.Accelerator, 0
	if accelerator == nil {
		return false
	}
	t.eachBuffer(func(id driver.Buffer) { largest = max(largest, b.buffers[id].size) })
	return accelerator.Supports(t.step, largest)
}

// offload makes one task of each longest run of the accelerator's steps.
func (b *builder) offload() error {
	if b.executable.Accelerator == nil {
		return nil
	}
	tasks, lastUse := b.gathered(), make([]int, len(b.buffers))
	for i, t := range tasks {
		t.eachBuffer(func(id driver.Buffer) { lastUse[id] = i })
	}
	written := make([]bool, len(b.buffers))
	b.tasks = nil
	for first, end := 0, 0; first < len(tasks); first = end {
		for end < len(tasks) && tasks[end].offloaded {
			end++
		}
		next := tasks[first]
		if end == first {
			end++
		} else {
			var err error
			if next, err = b.batch(tasks[first:end], written, func(id driver.Buffer) bool { return lastUse[id] >= end }); err != nil {
				return err
			}
		}
		mark(written, next.writes)
		b.tasks = append(b.tasks, next)
	}
	return nil
}

// gathered returns the tasks with fewer cuts: the CPU's go ahead of the accelerator's that they do not depend on.
func (b *builder) gathered() []task {
	var ordered, waiting []task
	read, written := make([]bool, len(b.buffers)), make([]bool, len(b.buffers)) // by those that wait
	marked := func(marks []bool, ids []driver.Buffer) bool {
		return slices.ContainsFunc(ids, func(id driver.Buffer) bool { return id != driver.None && marks[id] })
	}
	for _, t := range b.tasks {
		if t.offloaded {
			waiting = append(waiting, t)
			mark(read, t.reads)
			mark(written, t.writes)
			continue
		}
		if marked(written, t.reads) || marked(written, t.writes) || marked(read, t.writes) {
			ordered, waiting = append(ordered, waiting...), nil
			clear(read)
			clear(written)
		}
		ordered = append(ordered, t)
	}
	return append(ordered, waiting...)
}

func mark(marks []bool, ids []driver.Buffer) {
	for _, id := range ids {
		marks[id] = true
	}
}

// batch joins tasks. A buffer that was written before goes in even if they only write it: they may write a part.
func (b *builder) batch(members []task, written []bool, usedLater func(driver.Buffer) bool) (task, error) {
	work := &driver.Batch{Places: map[driver.Buffer]driver.Place{}}
	remote := make([]buffer, len(b.buffers))
	for _, t := range members {
		work.Steps = append(work.Steps, t.step)
		t.eachBuffer(func(id driver.Buffer) {
			if _, seen := work.Places[id]; seen || id == driver.None || b.weight(id) != nil {
				return
			}
			local := b.buffers[id]
			work.Places[id] = driver.Place{Size: local.size}
			remote[id].size = (local.size + driver.BatchAlignment - 1) &^ (driver.BatchAlignment - 1)
			if written[id] || local.storage == constant || local.storage == imported {
				work.Inputs = append(work.Inputs, id)
			}
		})
		for _, id := range t.writes {
			if id != driver.None && (usedLater(id) || b.buffers[id].storage == exported) && !slices.Contains(work.Outputs, id) {
				work.Outputs = append(work.Outputs, id)
			}
		}
	}
	work.Arena = layOut(remote, slices.Concat([]task{{writes: work.Inputs}}, members, []task{{reads: work.Outputs}}))
	for id, place := range work.Places {
		work.Places[id] = driver.Place{Offset: remote[id].offset, Size: place.Size}
	}
	accelerator := b.executable.Accelerator
	loaded, err := accelerator.Load(work, b.weight)
	if err != nil {
		return task{}, err
	}
	return task{op: members[0].op, device: &batch{loaded, accelerator.Name(), members}, reads: work.Inputs, writes: work.Outputs}, nil
}

// profile runs the batch, and reports each step and then the cut, with the time that no step accounts for.
func (b *batch) profile(r *run, p *plan, whole *task) error {
	started := time.Now()
	times, err := b.Profile(&r.frame)
	if err != nil {
		return err
	}
	rest := time.Since(started)
	for i, t := range b.members {
		r.observe(Event{Op: t.op, Step: t.step, Accelerator: b.accelerator, Bytes: p.traffic(&t), Time: times[i]})
		rest -= times[i]
	}
	r.observe(Event{Op: whole.op, Step: submit(len(times)), Accelerator: b.accelerator, Bytes: p.traffic(whole), Time: max(rest, 0)})
	return nil
}

// submit stands in a profile for handing that many steps to an accelerator, and for the copies in and out.
type submit int

func (submit) Buffers() (reads, writes []driver.Buffer) { return nil, nil }

func (s submit) Describe() string { return fmt.Sprintf("submit of %d", int(s)) }

func (submit) FLOPs() int64 { return 0 }
