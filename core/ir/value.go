package ir

import "slices"

// Value is an SSA value: a result of an op, or an argument of a block. A nil *Value is an absent operand.
type Value struct {
	Type Type
	// Name is that of the variable in a legacy program, or else empty.
	Name string

	op    *Op
	block *Block
	index int
	uses  []Use
}

// Use is one place where a value is read: operand Index of Op.
type Use struct {
	Op    *Op
	Index int
}

// Op returns the op that gives the value, or nil for a block argument or an absent operand.
func (v *Value) Op() *Op {
	if v == nil {
		return nil
	}
	return v.op
}

// Index returns the value's position among its op's results or its block's arguments.
func (v *Value) Index() int { return v.index }

// Block returns the block in which the value is defined.
func (v *Value) Block() *Block {
	if v.op != nil {
		return v.op.block
	}
	return v.block
}

// Uses returns a copy of the use list, in no particular order.
func (v *Value) Uses() []Use { return slices.Clone(v.uses) }

// NumUses returns the length of the use list.
func (v *Value) NumUses() int { return len(v.uses) }

// OnlyUser returns the op that reads the value, if it is read exactly once, or else nil.
func (v *Value) OnlyUser() *Op {
	if len(v.uses) != 1 {
		return nil
	}
	return v.uses[0].Op
}

// ReplaceWith makes every reader of v read other instead.
func (v *Value) ReplaceWith(other *Value) {
	for v != other && len(v.uses) > 0 {
		use := v.uses[len(v.uses)-1]
		use.Op.SetOperand(use.Index, other)
	}
}

// addUse returns the use's position in the list, by which it is removed in constant time.
func (v *Value) addUse(use Use) int {
	v.uses = append(v.uses, use)
	return len(v.uses) - 1
}

func (v *Value) removeUse(position int) {
	last := len(v.uses) - 1
	moved := v.uses[last]
	v.uses[position] = moved
	moved.Op.usePositions[moved.Index] = position
	v.uses = slices.Delete(v.uses, last, last+1) // which lets go of the op, and of the weights in its types
}
