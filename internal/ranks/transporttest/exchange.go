package transporttest

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// exchanges has the ops of a mixture of experts, and of a layer whose classes are divided.
func (s suite) exchanges(t *testing.T) {
	s.succeed(t, func(r rank) error {
		own := func(i int) int { return 10*r.ID() + i }
		r.expect(t, filled(tensor.Int32, tensor.Shape{s.size, 2}, func(i int) int { return 10*(i/2) + 2*r.ID() + i%2 }),
			filled(tensor.Int32, tensor.Shape{s.size, 2}, own), "all_to_all")
		r.expect(t, floats(5*s.size*(s.size-1)+s.size*r.ID()), filled(tensor.Float32, tensor.Shape{s.size}, own), "reduce_scatter", ir.Named{"nranks": s.size})
		r.expect(t, floats(s.size), floats(1), "mp_allreduce_sum")
		s.routeTokens(t, r)
		s.divideClasses(t, r)
		return nil
	})
}

// routeTokens gives each rank two experts. Every rank has a token for the first of each, and rank 0 has two more for the second.
func (s suite) routeTokens(t *testing.T, r rank) {
	var local, global, tokens, arrivals []int
	for member := range s.size {
		local, global = append(local, 1, 2*(1-min(r.ID(), 1))), append(global, 1, 2*(1-min(member, 1)))
		tokens = append(tokens, []int{10*r.ID() + member, 100 + member, 200 + member}[:1+local[1]]...)
		arrivals = append(arrivals, 10*member+r.ID())
	}
	column := func(values []int) *tensor.Tensor { return tensor.Must(floats(values...).Reshape(len(values), 1)) }
	r.expectOf(t, program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
		sent, received := b.Value("full_int_array", local, tensor.Int64), b.Value("full_int_array", global, tensor.Int64)
		arrived := b.Value("global_scatter", x, sent, received)
		return []*ir.Value{arrived, b.Value("global_gather", arrived, sent, received)}
	}}, column(tokens), "there and back", column(append(arrivals, 100+r.ID(), 200+r.ID())), column(tokens))
}

// divideClasses holds the losses to those of one rank that has all the classes.
func (s suite) divideClasses(t *testing.T, r rank) {
	const rows, each = 3, 2
	cosines := func(first, count int) *tensor.Tensor {
		values := make([]float64, rows*count)
		for i := range values {
			values[i] = math.Sin(float64(7*(i/count) + first + i%count))
		}
		return tensor.Must(tensor.New(values, rows, count))
	}
	for _, name := range []string{"c_softmax_with_cross_entropy", "margin_cross_entropy"} {
		losses := func(x *tensor.Tensor, attrs ir.Named) []float64 {
			got, err := r.run(program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
				return b.Op(name, x, b.Value("full_int_array", []int{0, each*s.size - 1, each}, tensor.Int64), attrs).Results()
			}}, x)
			if !assert.NoError(t, err, name) {
				return nil
			}
			return tensor.Values[float64](got[1])
		}
		whole := losses(cosines(0, each*s.size), ir.Named{})
		assert.InDeltaSlice(t, whole, losses(cosines(each*r.ID(), each), ir.Named{"rank": r.ID(), "nranks": s.size}), 1e-12, name)
	}
}

// circle has each rank wait for the next. Two ranks learn of that from each other's notes.
func (s suite) circle(t *testing.T) {
	err := s.job(t, func(r rank) error {
		_, _, err := r.Take(r.ctx, r.next(), ranks.Intent{Op: "receive"}, false)
		return err
	})
	if assert.ErrorContains(t, err, ranks.ErrDisagree.Error()) && s.size > 2 {
		assert.ErrorContains(t, err, "waits for the next, and the last for the first")
	}
}
