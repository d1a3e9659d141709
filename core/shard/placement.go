package shard

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Placement says how the ranks along one dimension of a mesh hold a tensor. The zero value is [Replicated].
type Placement struct {
	kind      kind
	axis      int            // if it is split
	reduction spmd.Reduction // if it is partial
}

type kind uint8

const (
	replicated kind = iota
	split
	partial
)

// Replicated gives every rank the whole tensor.
func Replicated() Placement { return Placement{} }

// Split cuts an axis, which may count from the end, into equal pieces: one for each rank, in order.
// Where several dimensions of the mesh split one axis, each cuts the pieces of those before it.
func Split(axis int) Placement { return Placement{kind: split, axis: axis} }

// Partial gives every rank an addend of the tensor.
func Partial() Placement { return Placement{kind: partial} }

// String writes the placement as the call that makes it.
func (p Placement) String() string {
	switch p.kind {
	case split:
		return fmt.Sprintf("Split(%d)", p.axis)
	case partial:
		return "Partial()"
	}
	return "Replicated()"
}

// layout has a tensor's placement along each dimension of the mesh. Its axes count from the front,
// and along a dimension of one rank it is replicated.
type layout []Placement

func newLayout(mesh Mesh, t ir.Type, placements []Placement) (layout, error) {
	if t.Kind != ir.Tensor {
		return nil, errors.New("it is not a tensor")
	}
	if len(placements) != len(mesh) {
		return nil, fmt.Errorf("want one placement for each dimension of the mesh %v", tensor.Shape(mesh))
	}
	l := make(layout, len(mesh))
	for dim, p := range placements {
		switch {
		case p.kind == partial && !tensor.Reals.Has(t.DType):
			return nil, errors.New("only real numbers can be partial")
		case p.kind == split && (p.axis < -t.Rank() || p.axis >= t.Rank()):
			return nil, fmt.Errorf("it has no axis %d", p.axis)
		case p.axis < 0:
			p.axis += t.Rank()
		}
		if mesh[dim] > 1 {
			l[dim] = p
		}
	}
	for axis, size := range t.Shape {
		if _, count := l.part(coordinate{mesh: mesh}, axis); size != tensor.Unknown && size%count != 0 {
			return nil, fmt.Errorf("its axis %d has %d elements, want a multiple of %d ranks", axis, size, count)
		}
	}
	return l, nil
}

// part returns which piece of an axis a rank has, and of how many.
func (l layout) part(at coordinate, axis int) (index, count int) {
	return at.part(func(dim int) bool { return l[dim] == Split(axis) })
}

// pieceOf returns the shape that a rank has of a tensor.
func (l layout) pieceOf(at coordinate, whole tensor.Shape) tensor.Shape {
	piece := slices.Clone(whole)
	for axis, size := range whole {
		if _, count := l.part(at, axis); size != tensor.Unknown {
			piece[axis] = size / count
		}
	}
	return piece
}

// shared returns what l and other have in common. Collectives lead from l to it, and from it a rank reaches other alone.
func (l layout) shared(other layout) layout {
	common := make(layout, len(l))
	// Once the two cut an axis differently, so do all the finer cuts of it.
	var differing []Placement
	for dim, p := range l {
		if p == other[dim] && (p.kind != split || !slices.Contains(differing, p)) {
			common[dim] = p
		} else {
			differing = append(differing, p, other[dim])
		}
	}
	return common
}
