// Package declare gives the built-in ops a fuller declaration than the public op.Def.
package declare

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// Op is all that is known of an op.
type Op struct {
	// These are the fields of [op.Def]. They are repeated since a literal cannot set those of an embedded struct.
	Signature string
	Traits    op.Traits
	InPlace   op.Names
	InferMeta func(m *op.Meta) error
	Kernels   []op.Kernel
	KernelKey string
	Decompose func(b *ir.Builder, in *op.Args) []*ir.Value
	Gradient  func(g *op.Backward)

	// Legacy lists the ProgramDesc ops that translate to this one. The first is the one that is written.
	Legacy []Legacy
	// Takes lists the operands for which pir accepts more dtypes than Paddle. A saved program casts them.
	Takes Takes
	// Portable builds the op again, for a saved program, if its arguments have a form that pir accepts and Paddle
	// does not. It returns the new results, or nil to leave the op as it is. It refuses through b.Fail.
	Portable func(b *ir.Builder, in *op.Args) []*ir.Value
	// UnsavedAttrs lists the attributes that Paddle 3.2.2 lacks. They are left out of JSON; an op in which one
	// differs from its default counts as [op.Unsaved].
	UnsavedAttrs []string
	// Save returns the arguments to change when the op is written as JSON, where Paddle 3.2.2 cannot run it
	// as it stands. They must give the same results. It refuses through b.Fail.
	Save func(b *ir.Builder, in *op.Args) ir.Named
	// Formula gives an element-wise op on floats as a formula of its Tensor operands x, in order. It is the
	// op's first kernel, where the operands and the result share a dtype, and it lets the op be fused.
	// It reports false if these attributes have no formula. The term that it adds last is the result.
	Formula func(in *op.Args, e *driver.Expr, x []driver.Term) bool
	// Symbolic gives the results' dimensions as expressions of the operands', and states what the op needs of those.
	// An [op.Elementwise] op needs none; any other op without it gives new symbols.
	Symbolic symbolic.Rule
	// Shard labels the axes along which the op can be divided among ranks. An [op.Elementwise] op needs none;
	// any other op without it runs replicated.
	Shard func(in *op.Args, r *spmd.Rule)

	// NHWC builds the op again on the NHWC form of its operand x, which is an NCHW image, and returns the results.
	// The first is in NHWC if it is an image, and any other is as it was. It returns nil if these arguments do not
	// allow that. An [op.Elementwise] op needs no rule; any other op without one gets a transpose before it.
	NHWC func(b *ir.Builder, in *op.Args) []*ir.Value
	// PrefersNHWC says that the op is worth a transpose on each side. Other ops only follow their operand's layout.
	PrefersNHWC bool
	// WithEpilogue names the op that does the same and then scales, adds and activates along the last axis.
	WithEpilogue string
	// Commutative says that the two operands may be swapped, so that a rewrite rule matches them in either order.
	Commutative bool
	// Speculatable says that no contents of its operands can make the op fail, so that it may be hoisted out of a
	// loop that might not run. An op with a Formula need not say so.
	Speculatable bool
	// Trains says that the op is an optimizer's. A session of a program that has one keeps what its runs write to parameters.
	Trains bool
}

// Legacy says how an op is written in a ProgramDesc.
type Legacy struct {
	// Type is the legacy op's name.
	Type string
	// Names gives the slot or attribute for each operand, attribute and result whose legacy name is neither its
	// own nor that in CamelCase (x is X, out_size is OutSize). For a mutable attribute it lists, between bars,
	// the input slots that override it, strongest first, and then the attribute: "Shape|ShapeTensor[]|shape".
	// Brackets mark a slot that holds a list of one-element tensors. "-" means that there is none.
	Names op.Names
	// Defaults holds, by legacy name, the attributes whose legacy default is not the signature's.
	// They are also what is written where nothing else sets them.
	Defaults ir.Attrs
	// Import does what Names cannot say.
	Import func(m *legacy.Import)
	// Export does the same for writing. Without it, an op is written only if Import would read it back unchanged.
	Export func(in *op.Args, m *legacy.Export)
	// WriteOnly marks a form whose Type is read as another op, or is empty because Export replaces the op.
	WriteOnly bool
}

// WrittenAs returns the legacy form of an op that is written as other ops, which rule builds.
func WrittenAs(rule func(b *ir.Builder, in *op.Args) *ir.Value) []Legacy {
	return []Legacy{{WriteOnly: true, Export: func(in *op.Args, m *legacy.Export) { m.Replace(rule(m.B, in)) }}}
}

// Def returns the op as a registry takes it. [Of] finds the rest again.
func (o *Op) Def() op.Def {
	def := op.Def{
		Signature: o.Signature, Traits: o.Traits, InPlace: o.InPlace, InferMeta: o.InferMeta,
		Kernels: o.Kernels, KernelKey: o.KernelKey, Decompose: o.Decompose, Gradient: o.Gradient, Extension: o,
	}
	if o.Formula != nil {
		def.Traits |= op.Elementwise
	}
	return def
}

// SymbolicRule implements [symbolic.Declaration].
func (o *Op) SymbolicRule() symbolic.Rule { return o.Symbolic }

// LegacyTypes implements [op.Extension].
func (o *Op) LegacyTypes() []string {
	var types []string
	for _, form := range o.Legacy {
		if form.Type != "" && !slices.Contains(types, form.Type) {
			types = append(types, form.Type)
		}
	}
	return types
}

// ReadFrom implements [op.Extension].
func (o *Op) ReadFrom(legacyType string) bool { return o.formRead(legacyType) != nil }

func (o *Op) formRead(legacyType string) *Legacy {
	for i := range o.Legacy {
		if form := &o.Legacy[i]; form.Type == legacyType && !form.WriteOnly {
			return form
		}
	}
	return nil
}

// Defs calls [Op.Def] for each op.
func Defs(ops ...Op) []op.Def {
	defs := make([]op.Def, len(ops))
	for i := range ops {
		defs[i] = ops[i].Def()
	}
	return defs
}

// Of returns an op's declaration, for the fields that its schema lacks. It is empty if the op came as a plain op.Def.
func Of(schema *op.Schema) *Op {
	if o, ok := schema.Extension.(*Op); ok {
		return o
	}
	return &plain
}

var plain Op

// LookupLegacy returns the op that a legacy op translates to, and how, or nils.
func LookupLegacy(registry *op.Registry, legacyType string) (*op.Schema, *Legacy) {
	schema := registry.LookupLegacy(legacyType)
	if schema == nil {
		return nil, nil
	}
	return schema, Of(schema).formRead(legacyType)
}
