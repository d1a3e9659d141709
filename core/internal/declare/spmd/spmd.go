// Package spmd holds what an op's sharding rule works on.
//
// A rule labels the axes of the op's operands and results, as an einsum equation does. It promises that if every
// axis of one label is cut into equal pieces, the op turns the operands' n-th pieces into the results' n-th pieces.
// A rule knows nothing of meshes: package shard chooses the labels to cut, and moves the operands to suit.
package spmd

import (
	"slices"

	"github.com/pir/pir/core/ir"
)

// Axes has a label for each axis of a tensor: a number that the tensor has only once, or Whole.
type Axes []int

// Whole labels an axis that is never cut.
const Whole = -1

// Numbered labels each axis with its own number.
func Numbered(rank int) Axes {
	axes := make(Axes, rank)
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// Leading labels the first count axes with their numbers, and keeps the others whole.
func Leading(count, rank int) Axes {
	return append(Numbered(count), slices.Repeat(Axes{Whole}, rank-count)...)
}

// Keeping returns a copy in which the given axes, which may count from the end, are whole.
func (a Axes) Keeping(whole ...int) Axes {
	kept := slices.Clone(a)
	for i := range kept {
		if slices.Contains(whole, i) || slices.Contains(whole, i-len(a)) {
			kept[i] = Whole
		}
	}
	return kept
}

// Dropping returns a copy without the given axes, which may count from the end.
func (a Axes) Dropping(dropped ...int) Axes {
	left := Axes{}
	for i, label := range a {
		if !slices.Contains(dropped, i) && !slices.Contains(dropped, i-len(a)) {
			left = append(left, label)
		}
	}
	return left
}

// Broadcast returns the labels of an operand of the given shape that is repeated to fill a tensor labelled a.
func (a Axes) Broadcast(shape []int) Axes {
	operand := slices.Clone(a[len(a)-len(shape):])
	for i, size := range shape {
		if size == 1 {
			operand[i] = Whole
		}
	}
	return operand
}

// Reduction says how the ranks' shares of a partial tensor make the whole. Up to Prod, the numbers are Paddle's reduce_type.
type Reduction int

// The reductions.
const (
	Sum Reduction = iota
	Max
	Min
	Prod
	// Same is no reduction: every rank has the whole already.
	Same
)

// Rule is what a sharding rule fills in. If it fills in nothing, the op runs replicated.
type Rule struct {
	// Operands and Results hold labels by name: one entry for a tensor, and one for each item of a vector.
	// Every rank gets all of an operand that is left out, and gives all of such a result.
	Operands, Results map[string][]Axes
	// Reduction completes a result that lacks a label that is cut.
	Reduction Reduction
	// Linear says that the op turns addends of all its labelled operands into addends of its results.
	Linear bool
	// Local, if it is set, builds a rank's share of the one result, where the op as it stands would not give that.
	Local func(p *Piece) *ir.Value
	// Err is the failure of a user's rule.
	Err error
}

// In labels an operand.
func (r *Rule) In(operand string, items ...Axes) { r.Operands[operand] = items }

// Out labels a result.
func (r *Rule) Out(result string, items ...Axes) { r.Results[result] = items }

// Piece is one rank's share of an op.
type Piece struct {
	B *ir.Builder
	// Name and Args are the op's name, its attributes and the rank's operands. Local may change Args.
	Name string
	Args ir.Named
	// Part says into how many pieces the axes of a label are cut, and which of them this rank has.
	Part func(label int) (index, count int)
}

// Operand returns the rank's share of an operand.
func (p *Piece) Operand(name string) *ir.Value {
	v, _ := p.Args[name].(*ir.Value)
	return v
}

// Build adds the op with Args, and returns its result.
func (p *Piece) Build() *ir.Value { return p.B.Value(p.Name, p.Args) }

// Counts returns the number of pieces along each axis.
func (p *Piece) Counts(axes Axes) []int {
	counts := make([]int, len(axes))
	for i, label := range axes {
		_, counts[i] = p.Part(label)
	}
	return counts
}
