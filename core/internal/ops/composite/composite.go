// Package composite declares the ops that are nothing but a composition of others: Paddle's fused inference ops,
// its views, and many rare ones. Each is a row with a rule, from which its infer-meta and its gradient follow.
package composite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

type term = prim.Term

// A row declares an op.
type row struct {
	signature string
	// ranks lists the ranks that the rule relies on, as in "x:2 ids:1-3". They hold for each item of a list.
	ranks string
	// legacy gives the names that differ in a ProgramDesc. It is nil if the op has no legacy form.
	legacy op.Names
	// legacyType is the op's name there, if that differs.
	legacyType string
	inPlace    op.Names
	traits     op.Traits
	// rule gives a term for each result, up to the last that it computes. It refuses with [refuse].
	rule func(in prim.Args) []term
}

// Defs returns the declarations, whose rules build the ops of a registry.
func Defs(registry *op.Registry) []declare.Op {
	var defs []declare.Op
	for _, r := range slices.Concat(attentions, linears, norms, elementwises, recurrents, views, rarities, modelParallel) {
		def := declare.Op{Signature: r.signature, Traits: r.traits, InPlace: r.inPlace, InferMeta: r.infer(registry), Decompose: prim.Many(r.decompose)}
		if strings.Contains(r.signature, "intermediate") { // which Paddle's kernel needs, and the rule may not give
			def.Traits |= op.Unsaved
		}
		if name, _, _ := strings.Cut(r.signature, "("); r.legacy != nil {
			def.Legacy = []declare.Legacy{{Type: cmp.Or(r.legacyType, name), Names: r.legacy}}
		}
		defs = append(defs, def)
	}
	return defs
}

func (r row) decompose(in prim.Args) []term {
	results := r.rule(in)
	return append(results, make([]term, len(in.Schema.Results)-len(results))...)
}

func (r row) infer(registry *op.Registry) func(*op.Meta) error {
	return func(m *op.Meta) error {
		if err := r.checkRanks(m); err != nil {
			return err
		}
		in := prim.Aside(m, registry)
		for i, result := range r.rule(in) {
			if result.Value != nil && in.B.Err() == nil {
				m.SetType(m.Schema.Results[i].Name, result.Value.Type.Bare())
			}
		}
		return in.B.Err()
	}
}

func (r row) checkRanks(m *op.Meta) error {
	for entry := range strings.FieldsSeq(r.ranks) {
		name, ranks, _ := strings.Cut(entry, ":")
		lowest, highest := int(ranks[0]-'0'), int(ranks[len(ranks)-1]-'0')
		if !m.Has(name) {
			continue
		}
		items := m.Type(name).Tensors()
		if len(items) == 0 {
			return fmt.Errorf("%s is empty", name)
		}
		for _, item := range items {
			if item.Rank() < lowest || item.Rank() > highest {
				return fmt.Errorf("%s has the shape %v, want the rank %s", name, item.Shape, ranks)
			}
		}
	}
	return nil
}

// one makes the rule of an op whose first result is the only one that counts.
func one(rule func(in prim.Args) term) func(prim.Args) []term {
	return func(in prim.Args) []term { return []term{rule(in)} }
}

// refuse fails a rule, and returns a term on which it may go on building.
func refuse(in prim.Args, format string, args ...any) term {
	in.B.Fail(fmt.Errorf(format, args...))
	return in.Sizes()
}

// plus adds an operand if it is there.
func plus(in prim.Args, x term, operand string) term {
	if !in.Has(operand) {
		return x
	}
	return x.Add(in.In(operand).As(x.DType()))
}

// upTo counts from 0 up to a size.
func upTo(size term) term { return size.Sizes(0).Apply("arange", size, size.Sizes(1), tensor.Int64) }

// part returns some indices of an axis.
func part(x term, axis, start, end int) term { return x.Slice(axis, x.Sizes(start), x.Sizes(end)) }

// pick returns one index of an axis, and drops the axis.
func pick(x term, axis, index int) term {
	return x.Apply("slice", []int{axis}, []int{index}, []int{cmp.Or(index+1, math.MaxInt32)}, []int{1}, []int{axis})
}

// activate applies an activation by the name that fused ops give it.
func activate(in prim.Args, x term, name string) term {
	switch name {
	case "", "identity", "none":
		return x
	case "relu", "relu6", "sigmoid", "tanh", "gelu", "swish", "silu", "abs", "sqrt", "mish":
		return x.Map(name)
	case "hard_swish":
		return x.Map("hardswish")
	case "gelu_tanh":
		return x.Map("gelu", true)
	}
	return refuse(in, "the activation %q is unknown", name)
}
