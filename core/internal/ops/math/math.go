// Package math declares the element-wise ops: arithmetic, activations, comparisons, logic and casts.
//
// Most are rows of a table. What an op does to floats is a formula wherever a device can evaluate one;
// integers and truth values have steps of their own; the rest runs on the host, in the widest type of its family of dtypes.
package math

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	defs := []declare.Op{
		scale, increment, clip, cast, truncatingCast, addN, lerp, where, equalAll,
		prelu, rrelu, maxout, swiglu, makeComplex, asComplex, asReal,
	}
	for _, row := range slices.Concat(elementary, roundings, specials, activations, complexParts, unaryLogic) {
		defs = append(defs, row.def())
	}
	for _, row := range slices.Concat(arithmetic, binaryLogic) {
		defs = append(defs, row.def())
	}
	for _, row := range comparisons {
		defs = append(defs, row.def())
	}
	return slices.Concat(defs, closeness, shifts)
}

// overwritesX declares the in-place form of an op that has one result.
var overwritesX = op.Names{"out": "x"}

// was returns the legacy form of an op that has only changed its name.
func was(legacyType string) []declare.Legacy { return []declare.Legacy{{Type: legacyType}} }

// noLegacy marks a row that Paddle 2 lacks. A row that says nothing had its present name.
var noLegacy = []declare.Legacy{}
