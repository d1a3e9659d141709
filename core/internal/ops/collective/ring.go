package collective

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
)

// onRing is a call of a kernel, among the ranks of its op's ring.
type onRing struct {
	*op.Call
	rank   *ranks.Member
	intent ranks.Intent
	// self is this rank's position in the ring, and size the number of its ranks.
	self, size int
}

var errNoRank = errors.New("it needs other ranks: give the session Options.Rank, or the command --ranks or --mpi")

// communicating gives an op a kernel that works on its ring.
func communicating(def declare.Op, run func(r *onRing) error) declare.Op {
	def.Traits |= op.Communicates
	def.Kernels = []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		r, err := enter(c)
		if err != nil {
			return err
		}
		return run(r)
	})}
	return def
}

func enter(c *op.Call) (*onRing, error) {
	rank := ranks.From(c.Context())
	if rank == nil {
		return nil, errNoRank
	}
	id := c.Int("ring_id")
	group := rank.Ring(id)
	r := &onRing{Call: c, rank: rank, self: slices.Index(group, rank.ID()), size: len(group)}
	r.intent = ranks.Intent{Op: strings.TrimPrefix(c.Schema.Name, "pd_op."), Ring: id, Group: group}
	if r.self < 0 {
		return nil, fmt.Errorf("rank %d is not in ring %d, which has the ranks %v", rank.ID(), id, group)
	}
	if c.Schema.Param("nranks") != nil && c.Int("nranks") != r.size {
		return nil, fmt.Errorf("nranks is %d, and ring %d has %d ranks", c.Int("nranks"), id, r.size)
	}
	return r, nil
}

// position reads an attribute that names a member of the ring.
func (r *onRing) position(attr string) (int, error) {
	position := r.Int(attr)
	if position < 0 || position >= r.size {
		return 0, fmt.Errorf("%s is %d, want 0 to %d: ring %d has %d ranks", attr, position, r.size-1, r.intent.Ring, r.size)
	}
	return position, nil
}

// collect does a collective, once all in the ring have an operand like x and the same root.
func (r *onRing) collect(c driver.Collective) error {
	x := r.Tensor("x")
	r.intent.DType, r.intent.Shape, r.intent.Root, c.Group = x.DType(), x.Shape(), c.Root, r.intent.Group
	return r.rank.Together(r.Context(), &r.intent, &c)
}

// move is collect for a pattern that only moves bytes.
func (r *onRing) move(pattern driver.Pattern, root int, in, out []byte) error {
	return r.collect(driver.Collective{Pattern: pattern, Root: root, DType: tensor.Uint8, In: in, Out: out})
}

// part returns one of count equal parts of a tensor's memory.
func part(t *tensor.Tensor, index, count int) []byte {
	size := len(t.Bytes()) / count
	return t.Bytes()[index*size : (index+1)*size]
}

// checkPart checks that two attributes pick one of some equal parts of a shape.
func checkPart(m *op.Meta, shape tensor.Shape, indexAttr, countAttr string) error {
	if err := checkIndex(m, indexAttr, countAttr); err != nil {
		return err
	}
	if count := m.Int(countAttr); shape.Known() && shape.Len()%count != 0 {
		return fmt.Errorf("the shape %v has %d elements, want a multiple of %s, %d", shape, shape.Len(), countAttr, count)
	}
	return nil
}

func checkIndex(m *op.Meta, indexAttr, countAttr string) error {
	if index, count := m.Int(indexAttr), m.Int(countAttr); index < 0 || index >= count {
		return fmt.Errorf("%s is %d, want 0 or more and below %s, %d", indexAttr, index, countAttr, count)
	}
	return nil
}
