package exec

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// run is the state of one call. It is kept for later calls, so that a warm one allocates only its results.
type run struct {
	*Executable
	values  []op.Datum // by register
	pool    *arenaPool
	lease   lease
	frame   driver.Frame
	key     []byte
	observe Observer

	background background
	residence
}

// Run computes the fetches from a tensor for each feed. The results share no memory with anything else.
// The observer may be nil.
func (e *Executable) Run(ctx context.Context, feeds []*tensor.Tensor, observe Observer) (results []*tensor.Tensor, err error) {
	r := e.start(ctx, e.arenas)
	defer r.stop(&err)
	r.observe = observe
	return r.runBody(feeds)
}

func (r *run) runBody(feeds []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := r.placeFeeds(feeds); err != nil {
		return nil, err
	}
	r.values = slices.Grow(r.values, len(r.kinds))[:len(r.kinds)]
	args := mapped(feeds, func(t *tensor.Tensor) op.Datum { return op.Datum{Tensor: t} })
	if _, err := r.runBlock(r.body, &plan{}, 0, args); err != nil {
		return nil, err
	}
	return mapped(r.fetches, func(fetch register) *tensor.Tensor { return r.values[fetch].Tensor }), nil
}

func (e *Executable) start(ctx context.Context, pool *arenaPool) *run {
	r, ok := e.runs.Get().(*run)
	if !ok {
		r = &run{Executable: e}
	}
	r.frame.Context, r.pool = ctx, pool
	return r
}

// stop turns a panic into the call's error, and lets go of all that belongs to the caller.
func (r *run) stop(err *error) {
	if cause := recover(); cause != nil {
		*err = cmp.Or(memory.Exhausted(cause), fmt.Errorf("internal error: %v", cause))
	}
	r.background.abandon()
	clear(r.values)
	clear(r.frame.Memory[:cap(r.frame.Memory)])
	r.values, r.frame.Context, r.frame.Scratch, r.observe = r.values[:0], nil, nil, nil
	r.vacate()
	r.pool.release(&r.lease)
	r.runs.Put(r)
}

// afterNode is the way from a plan to the next one of the same block. The ways into regions are their numbers.
const afterNode = -1

// runBlock runs a block that is reached from the end of the plan outer, and returns what it yields.
func (r *run) runBlock(b *block, outer *plan, region int, args []op.Datum) ([]op.Datum, error) {
	if len(args) != len(b.args) {
		return nil, fmt.Errorf("the block got %d arguments, want %d", len(args), len(b.args))
	}
	p, err := r.advance(b, 0, outer, region, b.args, args)
	for err == nil && p.end < len(b.nodes) {
		n := b.nodes[p.end]
		var results []op.Datum
		if results, err = r.runAlone(n, p); err != nil {
			return nil, &ir.OpError{Op: n.op, Err: err}
		}
		count := min(len(results), len(n.results))
		p, err = r.advance(b, p.end+1, p, afterNode, n.results[:count], results[:count])
	}
	if err != nil {
		return nil, err
	}
	return mapped(b.yielded, r.read), nil
}

// bytesPerLiveValue is what a plan keeps for each value that is read after it.
const bytesPerLiveValue = 256

// advance stores new values, then finds or makes the plan that starts with them, and runs it.
func (r *run) advance(b *block, start int, previous *plan, way int, registers []register, values []op.Datum) (*plan, error) {
	r.key = appendOrigin(r.key[:0], previous.id, way)
	for i, reg := range registers {
		r.values[reg] = values[i]
		if r.kinds[reg] != ir.TensorArray { // whose length changes all the time, and which no plan looks into
			r.key = appendShapes(r.key, values[i])
		}
	}
	p := r.plans.get(r.key)
	if p == nil {
		memory.Need(len(previous.live), bytesPerLiveValue)
		entering := map[register]ir.Type{}
		maps.Copy(entering, previous.live)
		for i, reg := range registers {
			entering[reg] = withoutContents(values[i].Type(r.kinds[reg]))
		}
		made, err := r.makePlan(r.frame.Context, b, start, entering)
		if err != nil {
			return nil, err
		}
		p = r.plans.put(string(r.key), made)
	}
	return p, r.runPlan(p)
}

func (r *run) runPlan(p *plan) error {
	if err := r.bind(p); err != nil {
		return err
	}
	for _, in := range p.imports {
		r.bindImport(in)
	}
	if err := r.runTasks(p); err != nil {
		return err
	}
	for _, out := range p.exports {
		r.values[out.register] = r.view(out.binding)
	}
	for _, reg := range p.dead {
		r.values[reg] = op.Datum{}
	}
	return nil
}

func (r *run) bindImport(in port) {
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

func (r *run) read(reg register) op.Datum {
	if t, isConstant := r.constants[reg]; isConstant {
		return op.DatumOf(t)
	}
	return r.values[reg]
}

// withoutContents keeps only what a plan's key holds.
func withoutContents(t ir.Type) ir.Type {
	t.Const, t.Items = nil, mapped(t.Items, withoutContents)
	return t
}
