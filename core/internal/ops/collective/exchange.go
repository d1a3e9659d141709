package collective

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// exchanges are the ops in which each rank has other rows for each of the others.
func exchanges() []declare.Op {
	const counted = "(Tensor x, Tensor local_count, Tensor global_count, " + ring + ") -> out"
	defs := []declare.Op{
		communicating(unary("all_to_all", inferAllToAll, ring), allToAll),
		communicating(newOp("global_scatter"+counted, inferRouted), func(r *onRing) error { return r.route("local_count", "global_count") }),
		communicating(newOp("global_gather"+counted, inferRouted), func(r *onRing) error { return r.route("global_count", "local_count") }),
	}
	defs[0].Legacy = append(defs[0].Legacy, declare.Legacy{Type: "alltoall"})
	for _, def := range defs[1:] {
		def.Legacy[0].Names = op.Names{"local_count": "local_count", "global_count": "global_count"}
	}
	return defs
}

func inferAllToAll(m *op.Meta) error {
	if len(m.Shape("x")) == 0 {
		return errors.New("x has the shape [], want rows")
	}
	return infermeta.Unchanged(m)
}

func inferRouted(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantShape(m, "global_count", m.Shape("local_count")...)); err != nil {
		return err
	}
	m.Set("out", m.DType("x"), infermeta.With(m.Shape("x"), 0, tensor.Unknown))
	return cmp.Or(infermeta.WantDType(m, "local_count", infermeta.Indices), infermeta.WantDType(m, "global_count", infermeta.Indices))
}

// exchange gives each member of the ring its parcel, which must not change afterwards, and returns the parcel of each.
// All must agree on the shape, which may have unknown dimensions.
func (r *onRing) exchange(shape tensor.Shape, parcels [][]byte) ([][]byte, error) {
	r.intent.DType, r.intent.Shape = r.DType("x"), shape
	if err := r.rank.Together(r.Context(), &r.intent, nil); err != nil {
		return nil, err
	}
	for member, id := range r.intent.Group {
		if member == r.self {
			continue
		}
		if err := r.rank.Give(r.Context(), id, &r.intent, parcels[member]); err != nil {
			return nil, err
		}
	}
	for member, id := range r.intent.Group {
		if member == r.self {
			continue
		}
		sent, parcel, err := r.rank.Take(r.Context(), id, r.intent, false)
		if err != nil {
			return nil, err
		}
		if parcels[member] = parcel; sent.Op != r.intent.Op {
			return nil, fmt.Errorf("%w on the op: the %s of rank %d has not been received", ranks.ErrDisagree, sent.Op, id)
		}
	}
	return parcels, nil
}

func allToAll(r *onRing) error {
	x, out, parcels := r.Tensor("x"), r.Result("out"), make([][]byte, r.size)
	if rows := x.Shape()[0]; rows%r.size != 0 {
		return fmt.Errorf("x has %d rows, want a multiple of the %d ranks of ring %d", rows, r.size, r.intent.Ring)
	}
	for member := range parcels {
		parcels[member] = slices.Clone(part(x, member, r.size))
	}
	parcels, err := r.exchange(x.Shape(), parcels)
	for member, parcel := range parcels {
		copy(part(out, member, r.size), parcel)
	}
	return err
}

// A run is some adjacent rows that go to, or come from, one member.
type run struct{ member, rows int }

// runs reads a count for each expert of each member. Tokens lie in that order on the rank that owns them, which
// local_count describes. On the rank of their experts, which global_count describes, they lie by expert and then by member.
func (r *onRing) runs(operand string) (runs []run, total int, err error) {
	counts := r.Ints(operand)
	if len(counts)%r.size != 0 || slices.Min(append(counts, 0)) < 0 {
		return nil, 0, fmt.Errorf("%s is %v, want as many counts for each of the %d ranks of ring %d", operand, counts, r.size, r.intent.Ring)
	}
	experts := len(counts) / r.size
	for i := range counts {
		if operand == "global_count" {
			i = i%r.size*experts + i/r.size
		}
		runs = append(runs, run{i / experts, counts[i]})
	}
	return runs, infermeta.Sum(counts...), nil
}

// route takes tokens to their experts, or back.
func (r *onRing) route(sentCounts, receivedCounts string) error {
	outgoing, sent, errSent := r.runs(sentCounts)
	incoming, received, errReceived := r.runs(receivedCounts)
	if err := cmp.Or(errSent, errReceived); err != nil {
		return err
	}
	x, parcels := r.Tensor("x"), make([][]byte, r.size)
	if sent > x.Shape()[0] {
		return fmt.Errorf("%s adds up to %d, and x has %d rows", sentCounts, sent, x.Shape()[0])
	}
	rest, width := x.Bytes(), x.Shape()[1]*x.DType().Size()
	for _, run := range outgoing {
		parcels[run.member], rest = append(parcels[run.member], rest[:run.rows*width]...), rest[run.rows*width:]
	}
	parcels, err := r.exchange(infermeta.With(x.Shape(), 0, tensor.Unknown), parcels)
	if err != nil {
		return err
	}
	rest = r.Allocate("out", received, x.Shape()[1]).Bytes()
	expected := make([]int, r.size)
	for _, run := range incoming {
		expected[run.member] += run.rows
	}
	for member, parcel := range parcels {
		if len(parcel) != expected[member]*width {
			return fmt.Errorf("%w on the counts: rank %d has sent %d rows, and %s of rank %d has %d",
				ranks.ErrDisagree, r.intent.Group[member], len(parcel)/max(width, 1), receivedCounts, r.rank.ID(), expected[member])
		}
	}
	for _, run := range incoming {
		size := copy(rest[:run.rows*width], parcels[run.member])
		rest, parcels[run.member] = rest[size:], parcels[run.member][size:]
	}
	return nil
}
