package exec

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/driver"
)

// batch is tasks that a device runs as one.
type batch struct {
	driver.BatchTask
	members         []task
	inputs, outputs []driver.Buffer
	// stays says, for each output, that no later task of the plan needs it on the host, and that it is worth keeping apart.
	stays []bool
	bound []boundValue
}

func (r *run) callOf(p *plan, whole *task, bound []driver.Remote) *driver.Call {
	call := &driver.Call{Bound: bound}
	for _, id := range whole.batch.inputs {
		in := driver.Operand{Memory: r.frame.Memory[id]}
		if resident := r.residentOf(in.Memory); resident != nil {
			in.Remote = resident.remote
		}
		call.Inputs = append(call.Inputs, in)
	}
	for i, id := range whole.batch.outputs {
		stays := whole.batch.stays[i]
		if p.buffers[id].fetched {
			stays = r.resultsStay
		}
		call.Outputs = append(call.Outputs, driver.Operand{Memory: r.frame.Memory[id], Stays: stays})
	}
	return call
}

func (r *run) runBatch(p *plan, whole *task) error {
	if err := r.frame.Context.Err(); err != nil {
		return err
	}
	var bound []driver.Remote
	for _, value := range whole.batch.bound {
		remote, temporary, err := r.remoteOf(p, value, whole.op)
		if err != nil {
			return r.deviceError(err)
		}
		if bound = append(bound, remote); temporary {
			defer remote.Free()
		}
	}
	call := r.callOf(p, whole, bound)
	members := whole.batch.members
	if r.observe != nil {
		call.Times = make([]time.Duration, len(members))
	}
	started := r.observe.start()
	if err := whole.batch.Run(r.frame.Context, call); err != nil {
		if failed, ok := errors.AsType[*driver.StepError](err); ok {
			return &ir.OpError{Op: members[failed.Step].op, Err: failed.Err}
		}
		return r.deviceError(err)
	}
	for _, out := range call.Outputs {
		if r.evict(out.Memory); out.Remote != nil {
			r.adopt(&Resident{remote: out.Remote, memory: out.Memory})
		}
	}
	if r.observe != nil {
		r.reportBatch(p, whole, call, time.Since(started))
	}
	return nil
}

func (r *run) deviceError(err error) error {
	return fmt.Errorf("on the %s device: %w", r.Device.Name(), err)
}

// reportBatch reports each step and then the cut, with the time that no step accounts for.
func (r *run) reportBatch(p *plan, whole *task, call *driver.Call, rest time.Duration) {
	name, times, copied := r.Device.Name(), call.Times, 0
	for _, operand := range slices.Concat(call.Inputs, call.Outputs) {
		if operand.Remote == nil {
			copied += len(operand.Memory)
		}
	}
	for i, t := range whole.batch.members {
		r.observe(Event{Op: t.op, Step: t.step, Device: name, Bytes: p.traffic(&t), Time: times[i]})
		rest -= times[i]
	}
	r.observe(Event{Op: whole.op, Step: cut(fmt.Sprintf("submit of %d", len(times))), Device: name, Bytes: int64(copied), Time: max(rest, 0)})
}

// cut stands in a profile for passing work or data between the CPU and a device.
type cut string

func (cut) Buffers() (reads, writes []driver.Buffer) { return nil, nil }

func (c cut) Describe() string { return string(c) }

func (cut) FLOPs() int64 { return 0 }
