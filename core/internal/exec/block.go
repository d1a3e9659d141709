package exec

import (
	"math"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// register numbers a value of the program. The zero register is the absent operand.
type register int32

// block is an ir.Block with its values numbered and its constants taken out.
type block struct {
	number  int
	args    []register
	nodes   []*node
	yielded []register
	// lastUse holds, for each register that the block or its regions read, the last node that does.
	lastUse map[register]int
	// definedBy holds, for each of the block's own registers, the node that gives it a value.
	definedBy map[register]int
	// unreadArgs die as the block starts, and ownYielded as it ends.
	unreadArgs, ownYielded []register
}

// The positions outside a block's nodes: that at which its arguments are defined, and the last use of what outlives it.
const (
	entry   = -1
	forever = math.MaxInt
)

// node is an op of a block.
type node struct {
	op       *ir.Op
	schema   *op.Schema
	operands []register
	results  []register
	regions  []*block
	// reads holds the operands, and what the regions read from outside.
	reads []register
	// dead holds the registers that die with the node, if it runs alone.
	dead []register
	site
}

// captured returns the registers that the block reads from the blocks around it.
func (b *block) captured() []register {
	var outer []register
	for r := range b.lastUse {
		if !b.owns(r) {
			outer = append(outer, r)
		}
	}
	return outer
}

// liveAt reports whether the node at position, or a later one, reads a register.
func (b *block) liveAt(r register, position int) bool {
	last, used := b.lastUse[r]
	return used && last >= position
}

// readsOf returns the registers that the nodes from start to end read, and that none of them defines.
func (b *block) readsOf(start, end int) []register {
	var reads []register
	for _, n := range b.nodes[start:end] {
		for _, r := range n.reads {
			if position, own := b.definedBy[r]; !own || position < start {
				reads = append(reads, r)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(reads)))
}

// dying returns the block's registers that the nodes from start to end find with a value, and that no later node reads.
func (b *block) dying(start, end int) []register {
	return slices.DeleteFunc(b.readsOf(start, end), func(r register) bool { return !b.owns(r) || b.liveAt(r, end) })
}

func (b *block) owns(r register) bool {
	_, own := b.definedBy[r]
	return own
}

// findDeaths lists the registers to empty where no plan does it: after a node that runs alone, and at the block's ends.
func (b *block) findDeaths() {
	unread := func(registers []register) []register {
		return slices.DeleteFunc(slices.Clone(registers), func(r register) bool { return b.liveAt(r, 0) })
	}
	for i, n := range b.nodes {
		n.dead = append(b.dying(i, i+1), unread(n.results)...)
	}
	b.unreadArgs = unread(b.args)
	b.ownYielded = slices.DeleteFunc(slices.Clone(b.yielded), func(r register) bool { return !b.owns(r) })
}
