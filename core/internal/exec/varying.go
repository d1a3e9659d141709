package exec

import "github.com/pir/pir/core/ir"

// A node counts as varying once its operands have changed this often within a run.
const (
	// changesInARow is more than one since a decoder's first iteration, on the prompt, differs from the others in every size.
	changesInARow = 3
	// changesInAll is more than the times that a cache doubles.
	changesInAll = 32
)

// history is what a node has been planned for.
type history struct {
	// operands is the key of their latest types, which were first seen on that visit to the block.
	operands      string
	visit         int
	inARow, inAll int
}

// varies notes the key of the types that a node is about to be planned for, and reports whether they keep changing.
func (r *run) varies(b *block, n *node, key string) bool {
	if b == r.body || n.varies.Load() {
		return n.varies.Load()
	}
	past, seen := r.planned[n]
	if seen && past.operands == key {
		return false
	}
	now := history{operands: key, visit: r.visits[b.number], inAll: past.inAll + 1}
	if seen && now.visit == past.visit+1 {
		now.inARow = past.inARow + 1
	}
	r.planned[n] = now
	if now.inARow >= changesInARow || now.inAll > changesInAll {
		n.varies.Store(true)
	}
	return n.varies.Load()
}

func keyOfTypes(types []ir.Type) string {
	var key []byte
	for _, t := range types {
		key = appendType(key, t)
	}
	return string(key)
}

// callsToVary is how many plans of the program's body show which of its nodes vary.
const callsToVary = 8

// noteCall finds the varying nodes where the loop is the caller's, as when a model is one step of a decoder and is fed
// its KV cache. It takes the nodes of a plan of the body, and the keys of their operands. If most of them vary, as with
// images of many sizes, none is marked, since more plans would gain little and fuse less.
func (e *Executable) noteCall(nodes []*node, operands []string) {
	e.calls.Lock()
	defer e.calls.Unlock()
	var varying []*node
	for i, n := range nodes {
		if n.past.operands == operands[i] {
			n.past.inARow = 0
		} else if n.past.operands, n.past.inARow = operands[i], n.past.inARow+1; n.past.inARow >= callsToVary {
			varying = append(varying, n)
		}
	}
	if 2*len(varying) < len(nodes) {
		for _, n := range varying {
			n.varies.Store(true)
		}
	}
}
