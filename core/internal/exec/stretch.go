package exec

import (
	"slices"
	"sync/atomic"

	"github.com/pir/pir/core/ir"
)

// stretch is consecutive nodes of a block that have been planned together. It has a plan for each set of types of its reads.
type stretch struct {
	id  uint64
	end int
	// reads holds the registers that its nodes read and that have their values when it starts, but for constants.
	reads []register
	// varying says that its nodes are those whose operands change size from one iteration of a loop to the next.
	varying bool
}

// site is what runs have learnt about a node.
type site struct {
	// stretches lists those that start at the node, the latest first. Where a plan ends seldom depends on sizes, so they are few.
	stretches atomic.Pointer[[]*stretch]
	varies    atomic.Bool
}

// planAt finds or makes the plan that starts at a node. An empty one says that the node must run alone.
func (r *run) planAt(b *block, start int) (*plan, error) {
	if known := b.nodes[start].stretches.Load(); known != nil {
		for _, s := range *known {
			if p := r.cacheFor(s).get(r.keyOf(s)); p != nil {
				return p, nil
			}
		}
	}
	p, varying, err := r.makePlan(b, start)
	if err != nil {
		return nil, err
	}
	s := r.stretchOf(b, start, p.end, varying)
	p.operands = mapped(s.reads, r.typeOf)
	return r.cacheFor(s).put(string(r.keyOf(s)), p), nil
}

// cacheFor keeps the plans of varying stretches apart, where however many they are they evict no others.
func (e *Executable) cacheFor(s *stretch) *planCache {
	if s.varying {
		return e.varyingPlans
	}
	return e.plans
}

// keyOf returns a key that is good until the next call.
func (r *run) keyOf(s *stretch) []byte {
	r.key = appendInt(r.key[:0], int(s.id))
	for _, reg := range s.reads {
		r.key = r.values[reg].appendKey(r.key)
	}
	return r.key
}

func (e *Executable) stretchOf(b *block, start, end int, varying bool) *stretch {
	for list := &b.nodes[start].stretches; ; {
		old := list.Load()
		var known []*stretch
		if old != nil {
			known = *old
		}
		if i := slices.IndexFunc(known, func(s *stretch) bool { return s.end == end && s.varying == varying }); i >= 0 {
			return known[i]
		}
		s := &stretch{id: e.lastStretch.Add(1), end: end, reads: b.readsOf(start, end), varying: varying}
		s.reads = slices.DeleteFunc(s.reads, e.isConstant)
		if known = append([]*stretch{s}, known...); list.CompareAndSwap(old, &known) {
			return s
		}
	}
}

// A node counts as varying once its operands have changed this often within a run.
const (
	// changesInARow is more than one since a decoder's first iteration, on the prompt, differs from the others in every size.
	changesInARow = 3
	// changesInAll is more than the times that a cache doubles.
	changesInAll = 32
)

// history is what a run has planned a node for.
type history struct {
	// operands is the key of their latest types, which were first seen on that visit to the block.
	operands      string
	visit         int
	inARow, inAll int
}

// varies notes the types that a node of a region is about to be planned for, and reports whether they keep changing.
func (r *run) varies(b *block, n *node, types []ir.Type) bool {
	if n.varies.Load() {
		return true
	}
	var key []byte
	for _, t := range types {
		key = appendType(key, t)
	}
	past, seen := r.planned[n]
	if seen && past.operands == string(key) {
		return false
	}
	now := history{operands: string(key), visit: r.visits[b.number], inAll: past.inAll + 1}
	if seen && now.visit == past.visit+1 {
		now.inARow = past.inARow + 1
	}
	r.planned[n] = now
	if now.inARow >= changesInARow || now.inAll > changesInAll {
		n.varies.Store(true)
	}
	return n.varies.Load()
}
