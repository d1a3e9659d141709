// Package op says how an op is declared, and holds declarations in a registry.
// One [Def] has all that is known of an op: its signature, infer-meta, kernels and rules.
// For the ops of Paddle's PD_BUILD_OP, package custom writes the declaration.
package op

import (
	"github.com/pir/pir/core/ir"
)

// Def declares an op.
type Def struct {
	// Signature gives the name, operands, attributes and results, in Paddle's order:
	//
	//	squeeze(Tensor x, IntArray axis = {}) -> out, intermediate xshape
	//
	// A name without a dialect is in pd_op.
	//
	// Operands are Tensor, Tensor[] (a vector), Any (also a tensor array) and, last, Any... (all the rest);
	// a ? after the type makes one optional. Scalar and IntArray are mutable attributes: operands, which a
	// constant or a computed value feeds. A Scalar's constant is float32 unless it says Scalar(int64) or the like.
	//
	// Attributes are bool, int, int64, float, double, str, lists of those (int[]), Scalar[], DataType, Place,
	// and const Scalar and const IntArray. Any of these, mutable ones too, may have a default.
	//
	// A result is a name, a vector (Tensor[] out) or, last, all the rest (Any... out). One that is marked
	// intermediate serves only Paddle's own gradients. An op without results has no arrow.
	Signature string
	Traits    Traits
	// InPlace declares the form with a trailing underscore: it maps each result to the operand that it overwrites.
	// Kernels never write to an operand; the compiler makes later readers of the operand read the result.
	// An op that has only this form has the underscore in its signature.
	InPlace Names

	// InferMeta checks the arguments and sets the results' types. The verifier calls it with unknown dimensions,
	// and the planner with real ones: then it must reject whatever the kernels cannot take, and leave a dimension
	// unknown only if it depends on the data.
	InferMeta func(m *Meta) error
	// Kernels are tried in order: the first that matches, and does not decline, is used.
	Kernels []Kernel
	// KernelKey names the operand or result whose dtype chooses the kernel. The default is the first Tensor
	// operand, or else the first result.
	KernelKey string

	// Decompose builds the op from simpler ones, and returns a value for each result; that of an intermediate
	// result may be nil. It returns nil to leave the op alone. An op without kernels runs through this rule.
	Decompose func(b *ir.Builder, in *Args) []*ir.Value
	// Gradient is the op's VJP: it builds the gradients of the operands from those of the results, out of ops that
	// can be differentiated in turn. An op without it is differentiated through its decomposition.
	Gradient func(g *Backward)

	// Extension holds the rest of a built-in op's declaration, such as its legacy forms. A custom op leaves it nil.
	Extension Extension
}

// Extension is what a layer above this package adds to a [Def]. A registry needs only its legacy names.
type Extension interface {
	// LegacyTypes returns the ProgramDesc ops that the op is read from or written as.
	LegacyTypes() []string
	// ReadFrom reports whether a ProgramDesc op of one of those types translates to the op.
	ReadFrom(legacyType string) bool
}

// Traits is a set of facts about an op that passes and the planner rely on.
type Traits uint16

// The traits.
const (
	// Elementwise ops compute each element of their one result from the same element of their broadcast
	// Tensor operands, so they commute with a transpose.
	Elementwise Traits = 1 << iota
	// SideEffect ops are never removed, merged, folded or reordered.
	SideEffect
	// Random ops give another result each time, so they are never merged or folded.
	Random
	// Feed ops take a tensor from the caller, by their attribute name.
	Feed
	// Fetch ops hand their operand to the caller, in the order of their attribute col.
	Fetch
	// Mutates ops work in place, as InPlace says, though their name has no underscore.
	Mutates
	// Unsaved ops are in the dialect pd_op but not in Paddle 3.2.2, for which JSON is written: they are saved
	// as their decomposition, or not at all. The same holds for every op of a dialect that Paddle lacks.
	Unsaved
	// Primitive ops are those that decomposition ends in. None has a Decompose rule. The built-in ones are
	// Paddle's, less the ops that have a rule here, plus the constants and the few ops that rules need.
	Primitive
	// ReadsByName ops also read the values that their attribute input_names lists. Passes keep those, and their names.
	ReadsByName
	// Communicates ops exchange data with other ranks. If their attribute use_calc_stream is false, later ops go on
	// until one needs the result. Their results are not zeroed: the kernel writes every element.
	Communicates
)

// Has reports whether any of the given traits is in the set.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Names maps names in an op's signature to other names.
type Names map[string]string
