package exec

import (
	"cmp"
	"context"
	"fmt"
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
	values  []value // by register
	pool    *arenaPool
	lease   lease
	frame   driver.Frame
	key     []byte
	observe Observer

	background background
	residence
}

// value is what a register holds.
type value struct {
	op.Datum
	// planned is the type that the plan which made the value gave it, if a plan did. It may know some of the contents.
	planned *ir.Type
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
	clear(r.frame.Memory)
	r.values, r.frame, r.observe = r.values[:0], driver.Frame{Memory: r.frame.Memory[:0]}, nil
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
	p, err := r.advance(b, 0, outer, region, args)
	for err == nil && p.end < len(b.nodes) {
		n := b.nodes[p.end]
		var results []op.Datum
		if results, err = r.runAlone(n, p); err != nil {
			return nil, &ir.OpError{Op: n.op, Err: err}
		}
		p, err = r.advance(b, p.end+1, p, afterNode, results)
	}
	if err != nil {
		return nil, err
	}
	return mapped(b.yielded, r.read), nil
}

// advance stores the values that a block receives before the node at start, then finds or makes the plan that starts
// there, and runs it.
func (r *run) advance(b *block, start int, previous *plan, way int, received []op.Datum) (*plan, error) {
	r.key = appendOrigin(r.key[:0], previous.id, way)
	for i, reg := range b.received(start) {
		r.values[reg] = value{Datum: itemOrZero(received, i)}
		if r.kinds[reg] != ir.TensorArray { // whose length changes all the time, and which no plan looks into
			r.key = appendShapes(r.key, r.values[reg].Datum)
		}
	}
	p := r.plans.get(r.key)
	if p == nil {
		made, err := r.makePlan(r.frame.Context, b, start, r.typeOf)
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
	for i := range p.exports {
		out := &p.exports[i]
		r.values[out.register] = value{r.view(out.binding), &out.typ}
	}
	for _, reg := range p.dead {
		r.values[reg] = value{}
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
	return r.values[reg].Datum
}

// typeOf returns what the next plan may rely on of a value. It is the same in each run that comes to that plan:
// the key names the plans before it, and so what they made and the shapes that they were chosen by.
func (r *run) typeOf(reg register) ir.Type {
	if t, isConstant := r.constants[reg]; isConstant {
		return t
	}
	if t := r.values[reg].planned; t != nil {
		return *t
	}
	return withoutContents(r.values[reg].Type(r.kinds[reg]))
}

// withoutContents keeps only what a plan's key holds.
func withoutContents(t ir.Type) ir.Type {
	t.Const, t.Items = nil, mapped(t.Items, withoutContents)
	return t
}
