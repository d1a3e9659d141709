package transporttest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// call is one op on one operand.
type call struct {
	name  string
	x     *tensor.Tensor
	attrs ir.Named
}

func (s suite) disagreements(t *testing.T) {
	x, from := floats(1, 2), func(peer int, shape ...int) ir.Named { return ir.Named{"peer": peer, "out_shape": shape} }
	sum, send := call{"all_reduce", x, nil}, call{"send_v2", x, ir.Named{"peer": 1}}
	for _, c := range []struct {
		zero, one call
		want      string
	}{
		{sum, call{"broadcast", x, nil}, "on the op: rank 0 has all_reduce (sum), and rank 1 has broadcast"},
		{sum, call{"all_reduce", x, ir.Named{"reduce_type": 1}}, "on the op: rank 0 has all_reduce (sum), and rank 1 has all_reduce (max)"},
		{sum, call{"all_reduce", tensor.Must(x.Reshape(2, 1)), nil}, "on the shape: rank 0 has [2], and rank 1 has [2, 1]"},
		{sum, call{"all_reduce", x.As(tensor.Float16), nil}, "on the dtype: rank 0 has float32, and rank 1 has float16"},
		{sum, call{"all_reduce", x, ir.Named{"ring_id": 1}}, "on the ring_id: rank 0 has 0, and rank 1 has 1"},
		{call{"c_reduce_max", x, nil}, call{"c_reduce_max", x, ir.Named{"root_id": 1}}, "on the root: rank 0 has 0, and rank 1 has 1"},
		{sum, call{"nop", x, nil}, "on the op: rank 0 has all_reduce (sum), and rank 1 has ended"},
		{sum, call{"recv_v2", x, from(0, 2)}, "on the op: rank 0 has all_reduce (sum), and rank 1 has recv_v2"},
		{call{"recv_v2", x, from(1, 2)}, call{"recv_v2", x, from(0, 2)}, "on the op: rank 0 has recv_v2, and rank 1 has recv_v2"},
		{send, call{"nop", x, nil}, "on the op: rank 0 has a send that is not received, and rank 1 has ended"},
		{send, call{"send_v2", x, ir.Named{"peer": 0}}, "on the op: rank 0 has a send that is not received, and rank 1 has a send"},
		{send, call{"recv_v2", x, from(0, 3)}, "on the shape: rank 0 has [2], and rank 1 has [3]"},
		{send, call{"partial_recv", x, with(from(0, 2), ir.Named{"num": 2})}, "on the part: rank 0 has 0 of 1, and rank 1 has 0 of 2"},
	} {
		err := s.job(t, func(r rank) error {
			if r.ID() > 1 {
				return nil
			}
			own := []call{c.zero, c.one}[r.ID()]
			p := oneOp(own.name, own.attrs)
			p.options.Rings = map[int][]int{0: {0, 1}, 1: {0, 1}}
			_, _ = r.run(p, own.x) // the job fails even so
			return nil
		})
		assert.ErrorContains(t, err, "the ranks disagree "+c.want)
	}
}

func (s suite) failures(t *testing.T) {
	waits := []func(r rank) error{
		func(r rank) error { return errorOf(r.run(oneOp("c_allreduce_sum"), floats(1))) },
		func(r rank) error { return errorOf(r.Receive(context.WithoutCancel(r.ctx), driver.AnyRank, first)) },
		func(r rank) error { <-r.ctx.Done(); return context.Cause(r.ctx) },
	}
	for _, wait := range waits {
		err := s.job(t, func(r rank) error {
			if r.ID() == 1 {
				return errors.New("out of paper")
			}
			assert.Error(t, wait(r))
			return nil
		})
		assert.EqualError(t, err, "rank 1: out of paper")
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (s suite) refusals(t *testing.T) {
	x, n := floats(1), s.size
	for _, c := range []struct {
		call
		want string
	}{
		{call{"broadcast", x, ir.Named{"root": n}}, fmt.Sprintf("root is %d, want 0 to %d", n, n-1)},
		{call{"send_v2", x, ir.Named{"peer": -1}}, "peer is -1"},
		{call{"all_gather", x, ir.Named{"nranks": n + 1}}, fmt.Sprintf("nranks is %d, and ring 0 has %d ranks", n+1, n)},
		{call{"all_reduce", x, ir.Named{"reduce_type": 7}}, "reduce_type is 7"},
		{call{"c_allreduce_max", x.As(tensor.Complex64), nil}, "x is complex64, which has no max"},
		{call{"barrier", x, ir.Named{"ring_id": 1}}, "is not in ring 1, which has the ranks [0]"},
		{call{"partial_allgather", held(tensor.Int8, 0, n), ir.Named{"nranks": n}}, "the attribute rank is 0, want this rank's position"},
	} {
		p := oneOp(c.name, c.attrs)
		p.options.Rings = map[int][]int{1: {0}}
		assert.ErrorContains(t, s.job(t, func(r rank) error { return errorOf(r.run(p, c.x)) }), c.want)
	}
}
