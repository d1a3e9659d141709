package exec

import (
	"slices"
	"sync/atomic"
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
	// past is for a node of the body, and guarded by Executable.calls. Runs keep their own for the nodes of regions.
	past history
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
