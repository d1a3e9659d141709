package ir

import (
	"cmp"
	"iter"
)

// Region is the body of an op such as if or while. It has one block, since no dialect has branches.
// Its ops may read any value that is defined before the op that holds it.
type Region struct {
	op    *Op
	block *Block
}

// Op returns the op that holds the region.
func (r *Region) Op() *Op { return r.op }

// Block returns the region's block.
func (r *Region) Block() *Block { return r.block }

// Block is a list of ops that run in order. The zero value is an empty block in no region.
type Block struct {
	region      *Region
	args        []*Value
	first, last *Op
}

// Parent returns the op whose region holds the block, or nil for a program's body.
func (b *Block) Parent() *Op {
	if b.region == nil {
		return nil
	}
	return b.region.op
}

// Args returns the block's arguments. The caller must not change the slice.
func (b *Block) Args() []*Value { return b.args }

// AddArg appends an argument.
func (b *Block) AddArg(t Type) *Value {
	v := &Value{Type: t, block: b, index: len(b.args)}
	b.args = append(b.args, v)
	return v
}

// First returns the block's first op, or nil.
func (b *Block) First() *Op { return b.first }

// Last returns the block's last op, or nil.
func (b *Block) Last() *Op { return b.last }

// Yielded returns the operands of the cf.yield that ends the block, if one does.
func (b *Block) Yielded() []*Value {
	if b.last == nil || b.last.Name != YieldOp {
		return nil
	}
	return b.last.operands
}

// Insert puts op before another op of the block, or at the end if that is nil. An op that is in a block moves.
func (b *Block) Insert(op, before *Op) {
	if op == before {
		return
	}
	op.unlink()
	op.block = b
	if before == nil {
		b.join(b.last, op)
	} else {
		b.join(before.prev, op)
		op.Line = cmp.Or(op.Line, before.Line)
	}
	b.join(op, before)
}

// Append puts op at the end of the block.
func (b *Block) Append(op *Op) { b.Insert(op, nil) }

// join makes two ops neighbours; nil stands for an end of the block.
func (b *Block) join(prev, next *Op) {
	if prev == nil {
		b.first = next
	} else {
		prev.next = next
	}
	if next == nil {
		b.last = prev
	} else {
		next.prev = prev
	}
}

// Ops visits the block's ops in order. The loop may erase or move the op it is at, and those before it.
func (b *Block) Ops() iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		for op := b.first; op != nil; {
			next := op.next
			if !yield(op) {
				return
			}
			op = next
		}
	}
}

// Walk is like [Block.Ops], and visits the ops of each op's regions after that op.
func (b *Block) Walk() iter.Seq[*Op] {
	return func(yield func(*Op) bool) { b.walk(yield) }
}

func (b *Block) walk(yield func(*Op) bool) bool {
	for op := range b.Ops() {
		if !yield(op) {
			return false
		}
		for _, region := range op.regions {
			if op.block != nil && !region.block.walk(yield) {
				return false
			}
		}
	}
	return true
}
