// Package op says how an op is declared, and holds declarations in a registry.
// One [Def] has all that is known of an op: its signature, legacy names, infer-meta, kernels and rules.
package op

import (
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/internal/spmd"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/driver"
)

// Def declares an op. The fields that mention an internal type serve the built-in ops alone, and may change.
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
	// Legacy lists the ProgramDesc ops that translate to this one. The first is the one that is written.
	Legacy []Legacy
	// UnsavedAttrs lists the attributes that Paddle 3.2.2 lacks. They are left out of JSON; an op in which one
	// differs from its default counts as [Unsaved].
	UnsavedAttrs []string
	// Save returns the arguments to change when the op is written as JSON, where Paddle 3.2.2 cannot run it
	// as it stands. They must give the same results. It refuses through b.Fail.
	Save func(b *ir.Builder, in *Args) ir.Named

	// InferMeta checks the arguments and sets the results' types. The verifier calls it with unknown dimensions,
	// and the planner with real ones: then it must reject whatever the kernels cannot take, and leave a dimension
	// unknown only if it depends on the data.
	InferMeta func(m *Meta) error
	// Kernels are tried in order: the first that matches, and does not decline, is used.
	Kernels []Kernel
	// KernelKey names the operand or result whose dtype chooses the kernel. The default is the first Tensor
	// operand, or else the first result.
	KernelKey string
	// Formula gives an element-wise op on floats as a formula of its Tensor operands x, in order. It is the
	// op's first kernel, where the operands and the result share a dtype, and it lets the op be fused.
	// It reports false if these attributes have no formula. The term that it adds last is the result.
	Formula func(in *Args, e *driver.Expr, x []driver.Term) bool

	// Decompose builds the op from simpler ones, and returns a value for each result; that of an intermediate
	// result may be nil. It returns nil to leave the op alone. An op without kernels runs through this rule.
	Decompose func(b *ir.Builder, in *Args) []*ir.Value
	// Gradient builds the gradients of the op's operands from those of its results, out of ops that can be
	// differentiated in turn. An op without it is differentiated through its decomposition.
	Gradient func(g *Backward)
	// Shard labels the axes along which the op can be divided among ranks. An Elementwise op needs none;
	// any other op without it runs replicated. Outside this module, package custom declares such rules.
	Shard func(in *Args, r *spmd.Rule)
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
	// Primitive ops are those that decomposition ends in. None has a Decompose rule.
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

// Legacy says how an op is written in a ProgramDesc.
type Legacy struct {
	// Type is the legacy op's name.
	Type string
	// Names gives the slot or attribute for each operand, attribute and result whose legacy name is neither its
	// own nor that in CamelCase (x is X, out_size is OutSize). For a mutable attribute it lists, between bars,
	// the input slots that override it, strongest first, and then the attribute: "Shape|ShapeTensor[]|shape".
	// Brackets mark a slot that holds a list of one-element tensors. "-" means that there is none.
	Names Names
	// Defaults holds, by legacy name, the attributes whose legacy default is not the signature's.
	// They are also what is written where nothing else sets them.
	Defaults ir.Attrs
	// Import does what Names cannot say.
	Import func(m *legacy.Import)
	// Export does the same for writing. Without it, an op is written only if Import would read it back unchanged.
	Export func(in *Args, m *legacy.Export)
	// WriteOnly marks a form whose Type is read as another op, or is empty because Export replaces the op.
	WriteOnly bool
}
