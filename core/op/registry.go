package op

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/ir"
)

// Registry is a set of declared ops. It never changes, so it is safe for concurrent use.
// It implements [ir.Dialects].
type Registry struct {
	byName   map[string]*Schema
	byLegacy map[string]*Schema
}

// NewRegistry returns a registry of the given ops.
func NewRegistry(defs ...Def) (*Registry, error) { return new(Registry).With(defs...) }

// With returns a registry that has r's ops and the given ones.
func (r *Registry) With(defs ...Def) (*Registry, error) {
	larger := &Registry{byName: make(map[string]*Schema, len(r.byName)+len(defs)), byLegacy: make(map[string]*Schema, len(r.byLegacy)+len(defs))}
	maps.Copy(larger.byName, r.byName)
	maps.Copy(larger.byLegacy, r.byLegacy)
	for _, def := range defs {
		if err := larger.add(def); err != nil {
			name, _, _ := strings.Cut(def.Signature, "(")
			return nil, fmt.Errorf("cannot register %s: %w", name, err)
		}
	}
	return larger, nil
}

func (r *Registry) add(def Def) error {
	s, err := newSchema(def)
	if err != nil {
		return err
	}
	names := []string{s.Name}
	if len(s.InPlace) > 0 && !strings.HasSuffix(s.Name, "_") {
		names = append(names, s.Name+"_")
	}
	for _, name := range names {
		if r.byName[name] != nil {
			return fmt.Errorf("%s is registered already", name)
		}
		r.byName[name] = s
	}
	for _, legacyType := range s.LegacyTypes() {
		if !s.Extension.ReadFrom(legacyType) {
			continue
		}
		if other := r.byLegacy[legacyType]; other != nil {
			return fmt.Errorf("the legacy op %s belongs to %s already", legacyType, other.Name)
		}
		r.byLegacy[legacyType] = s
	}
	return nil
}

// Lookup returns the declaration of an op or its in-place form, or nil. The dialect pd_op may be left out.
func (r *Registry) Lookup(name string) *Schema { return r.byName[qualify(name)] }

// LookupLegacy returns the op that a ProgramDesc op of that type translates to, or nil.
func (r *Registry) LookupLegacy(legacyType string) *Schema { return r.byLegacy[legacyType] }

// All returns every op, sorted by name.
func (r *Registry) All() []*Schema {
	all := slices.SortedFunc(maps.Values(r.byName), func(a, b *Schema) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all)
}

// Args returns the arguments of an op in a program, or nil if the op is unknown.
func (r *Registry) Args(op *ir.Op) *Args {
	s := r.byName[op.Name]
	if s == nil {
		return nil
	}
	types := make([]ir.Type, len(op.Operands()))
	for i, operand := range op.Operands() {
		if operand != nil {
			types[i] = operand.Type
		}
	}
	return s.Args(op, types)
}

// Infer implements [ir.Dialects].
func (r *Registry) Infer(op *ir.Op) ([]ir.Type, error) {
	in := r.Args(op)
	if in == nil {
		return nil, ir.ErrUnknownOp
	}
	return in.Infer(r)
}

// InferMeta returns the types that the named op gives, without a program and without running anything.
// The arguments are those of [ir.Builder.Op], with an ir.Type, or a []ir.Type for a list, in place of each value.
func (r *Registry) InferMeta(name string, args ...any) ([]ir.Type, error) {
	op, err := r.Detached(name, args...)
	if err != nil {
		return nil, err
	}
	types := make([]ir.Type, len(op.Results()))
	for i, result := range op.Results() {
		types[i] = result.Type
	}
	return types, nil
}
