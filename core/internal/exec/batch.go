package exec

import (
	"errors"
	"fmt"
	"time"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/driver"
)

// batch is tasks that a device runs as one.
type batch struct {
	driver.BatchTask
	members []task
}

func (r *run) runBatch(p *plan, whole *task) error {
	if err := r.frame.Context.Err(); err != nil {
		return err
	}
	call := &driver.Call{
		Inputs: mapped(whole.reads, r.operand),
		Outputs: mapped(whole.writes, func(id driver.Buffer) driver.Operand {
			return driver.Operand{Memory: r.frame.Memory[id], Stays: r.resultsStay && p.last && p.buffers[id].storage == exported}
		}),
	}
	members := whole.batch.members
	if r.observe != nil {
		call.Times = make([]time.Duration, len(members))
	}
	started := r.observe.start()
	if err := whole.batch.Run(r.frame.Context, call); err != nil {
		if failed, ok := errors.AsType[*driver.StepError](err); ok {
			return &ir.OpError{Op: members[failed.Step].op, Err: failed.Err}
		}
		return fmt.Errorf("on the %s device: %w", r.Device.Name(), err)
	}
	for _, out := range call.Outputs {
		if out.Remote != nil {
			r.adopt(&Resident{remote: out.Remote, memory: out.Memory})
		}
	}
	if r.observe != nil {
		r.reportBatch(p, whole, call.Times, time.Since(started))
	}
	return nil
}

// reportBatch reports each step and then the cut, with the time that no step accounts for.
func (r *run) reportBatch(p *plan, whole *task, times []time.Duration, rest time.Duration) {
	name := r.Device.Name()
	for i, t := range whole.batch.members {
		r.observe(Event{Op: t.op, Step: t.step, Device: name, Bytes: p.traffic(&t), Time: times[i]})
		rest -= times[i]
	}
	r.observe(Event{Op: whole.op, Step: cut(fmt.Sprintf("submit of %d", len(times))), Device: name, Bytes: p.traffic(whole), Time: max(rest, 0)})
}

// cut stands in a profile for passing work or data between the CPU and a device.
type cut string

func (cut) Buffers() (reads, writes []driver.Buffer) { return nil, nil }

func (c cut) Describe() string { return string(c) }

func (cut) FLOPs() int64 { return 0 }
