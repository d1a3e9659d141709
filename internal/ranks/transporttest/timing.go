package transporttest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// overlap lets the other ranks start only when rank 0 has run an op that comes after its collectives.
func (s suite) overlap(t *testing.T) {
	s.succeed(t, func(r rank) error {
		signal := op.Def{Signature: "test.signal()", Traits: op.SideEffect, InferMeta: func(*op.Meta) error { return nil }}
		signal.Kernels = []op.Kernel{op.OnHost(tensor.AllDTypes, func(*op.Call) error { return r.Send(r.next(), first, nil) })}
		if r.ID() > 0 {
			if _, err := r.Receive(r.ctx, r.previous(), first); err != nil {
				return err
			}
		}
		p := program{custom: []op.Def{signal}, build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
			sum := b.Value("c_allreduce_sum", b.Value("scale", x, 2))
			twice := b.Value("c_allreduce_sum", sum)
			other := b.Value("cumsum", b.Value("cumsum", x, 0), 0) // would take the memory of an operand that was let go too soon
			b.Op("test.signal")
			return []*ir.Value{b.Value("add", twice, other)}
		}}
		total := 2 * s.size * s.size
		r.expectOf(t, p, floats(1, 1, 1), "overlap", floats(total+1, total+3, total+6))
		return nil
	})
}

// abandoned fails a run while its collective still waits in the background.
func (s suite) abandoned(t *testing.T) {
	p := program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
		sum := b.Value("c_allreduce_sum", x)
		return []*ir.Value{b.Value("gather", x, b.Value("cast", x, tensor.Int64)), sum}
	}}
	err := s.job(t, func(r rank) error {
		if r.ID() == 0 {
			return errorOf(r.run(p, floats(5)))
		}
		<-r.ctx.Done()
		return nil
	})
	assert.ErrorContains(t, err, "rank 0: ")
	assert.ErrorContains(t, err, "gather")
}

// order gives the passes collectives that they would drop, merge or fold if they were ordinary ops.
// Rank 0 runs without them, so any change would make the ranks disagree.
func (s suite) order(t *testing.T) {
	s.succeed(t, func(r rank) error {
		p := program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
			b.Op("c_allreduce_max", x)
			constant := b.Value("c_allreduce_sum", b.Value("full", []int{1}, 1, tensor.Float32))
			once, again := b.Value("all_reduce", x), b.Value("all_reduce", x)
			late := b.Value("c_broadcast", x, ir.Named{"root": 1})
			return []*ir.Value{b.Value("add", b.Value("add", late, again), b.Value("multiply", once, constant))}
		}}
		p.options.Unoptimized = r.ID() == 0
		sum := s.size * (s.size - 1) / 2
		r.expectOf(t, p, floats(r.ID()), "order", floats(1+sum+sum*s.size))
		return nil
	})
}

func (s suite) senderWaits(t *testing.T) {
	const ahead = 4097 // small sends that fill the window
	intent := ranks.Intent{Op: "send"}
	s.succeed(t, func(r rank) (err error) {
		switch r.ID() {
		case 0:
			for i := 0; i < ahead && err == nil; i++ {
				err = r.Give(r.ctx, 1, &intent, nil)
			}
			brief, cancel := context.WithTimeout(r.ctx, 10*time.Millisecond)
			defer cancel()
			assert.ErrorIs(t, r.Give(brief, 1, &intent, nil), context.DeadlineExceeded)
			assert.NoError(t, r.Send(1, first, nil))
			assert.NoError(t, r.Give(r.ctx, 1, &intent, nil))
		case 1:
			_, err = r.Receive(r.ctx, 0, first)
			for i := 0; i <= ahead && err == nil; i++ {
				_, _, err = r.Take(r.ctx, 0, intent, false)
			}
		}
		return err
	})
}
