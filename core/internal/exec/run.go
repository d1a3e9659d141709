package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// run is the state of one call. It is kept for later calls, so that a warm one allocates only its results.
type run struct {
	*Executable
	inputs []*tensor.Tensor
	values []value // by register
	// holds is a stack of references to memory that is on its way to a register.
	holds   [][]byte
	planned map[*node]history
	visits  []int // how often each block has run, by its number
	frame   driver.Frame
	key     []byte
	observe Observer

	lease
	background background
	residence
}

// Run computes the fetches from a tensor for each feed. The results share no memory with anything else.
// The observer may be nil.
func (e *Executable) Run(ctx context.Context, feeds []*tensor.Tensor, observe Observer) (results []*tensor.Tensor, err error) {
	r := e.start(ctx, e.runPool)
	defer r.stop(&err)
	r.observe = observe
	return r.runBody(feeds)
}

func (r *run) runBody(feeds []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := r.placeFeeds(feeds); err != nil {
		return nil, err
	}
	r.visits = append(r.visits[:0], make([]int, r.blocks)...)
	r.inputs, r.values = feeds, slices.Grow(r.values, len(r.kinds))[:len(r.kinds)]
	for {
		for i, reg := range r.body.args {
			r.values[reg] = value{Datum: op.Datum{Tensor: feeds[i]}}
		}
		err := r.runNodes(r.body)
		if r.starved {
			r.reset()
			continue
		}
		if err != nil {
			return nil, err
		}
		r.pool.lastPeak.Store(int64(r.peak))
		return mapped(r.fetches, func(fetch register) *tensor.Tensor { return r.values[fetch].Tensor }), nil
	}
}

func (e *Executable) start(ctx context.Context, pool *memoryPool) *run {
	r, ok := e.runs.Get().(*run)
	if !ok {
		r = &run{Executable: e, planned: map[*node]history{}}
		r.live = map[*byte]*slab{}
	}
	r.frame.Context, r.pool, r.wanted = ctx, pool, 0
	return r
}

// stop turns a panic into the call's error, and lets go of all that belongs to the caller.
func (r *run) stop(err *error) {
	if cause := recover(); cause != nil {
		*err = abort.Recovered(cause)
	}
	if errors.Is(*err, memory.ErrExhausted) {
		r.discard()
	}
	r.reset()
	r.inputs, r.values, r.frame.Context, r.observe = nil, r.values[:0], nil, nil
	r.vacate()
	r.runs.Put(r)
}

// reset drops all that the run has computed.
func (r *run) reset() {
	r.background.abandon()
	clear(r.values)
	clear(r.holds)
	clear(r.planned)
	clear(r.frame.Memory)
	r.holds, r.frame.Scratch = r.holds[:0], nil
	r.closeLease()
}

// runNodes runs a block whose arguments are set.
func (r *run) runNodes(b *block) error {
	r.visits[b.number]++
	for at := 0; at < len(b.nodes); {
		p, err := r.planAt(b, at)
		if err != nil {
			return err
		}
		if p.end > at {
			at, err = p.end, r.runPlan(p)
		} else {
			at, err = at+1, r.runAlone(b.nodes[at])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runPlan(p *plan) error {
	held := len(r.holds)
	if err := r.bind(p); err != nil {
		return err
	}
	if err := r.runTasks(p); err != nil {
		return err
	}
	for i := range p.exports {
		out := &p.exports[i]
		r.set(out.register, value{r.view(out.binding), out})
	}
	r.unset(p.dead)
	r.releaseHeld(held)
	return nil
}

// hold keeps memory from being recycled until [run.releaseHeld].
func (r *run) hold(memory []byte) {
	r.retain(memory)
	r.holds = append(r.holds, memory)
}

// releaseHeld gives up all but the first so many holds.
func (r *run) releaseHeld(keep int) {
	for _, memory := range r.holds[keep:] {
		r.release(memory)
	}
	r.holds = slices.Delete(r.holds, keep, len(r.holds))
}
