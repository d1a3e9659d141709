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
	args    []register
	nodes   []*node
	yielded []register
	// lastUse holds, for each register that the block or its regions read, the last node that does.
	lastUse map[register]int
	// definedBy holds, for each of the block's own registers, the node that gives it a value.
	definedBy map[register]int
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
}

// captured returns the registers that the block reads from the blocks around it.
func (b *block) captured() []register {
	var outer []register
	for r := range b.lastUse {
		if _, own := b.definedBy[r]; !own {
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

// received returns the registers that get their values just before the node at start.
func (b *block) received(start int) []register {
	if start == 0 {
		return b.args
	}
	return b.nodes[start-1].results
}

// dying returns the block's registers that a plan for the nodes from start to end finds with a value, and that no
// later node reads. It looks only at those nodes and at the one before, so a chain of plans takes linear time.
func (b *block) dying(start, end int) []register {
	touched := slices.Clone(b.received(start))
	for _, n := range b.nodes[max(start-1, 0):end] {
		touched = append(touched, n.reads...)
	}
	dead := slices.DeleteFunc(touched, func(r register) bool {
		position, own := b.definedBy[r]
		return !own || position >= start || b.liveAt(r, end)
	})
	return slices.Compact(slices.Sorted(slices.Values(dead)))
}
