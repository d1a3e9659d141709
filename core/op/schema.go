package op

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/ir"
)

// Schema is a registered declaration, with its signature taken apart. It must not be changed.
type Schema struct {
	Def
	// Name includes the dialect, and the underscore of the in-place form only if the op has no other.
	Name    string
	Params  []Param
	Results []Result

	operands int
}

func newSchema(def Def) (*Schema, error) {
	s := &Schema{Def: def}
	if err := s.parseSignature(); err != nil {
		return nil, err
	}
	if s.InferMeta == nil {
		return nil, errors.New("it has no InferMeta")
	}
	for result, operand := range s.InPlace {
		if s.ResultIndex(result) < 0 || s.Param(operand) == nil {
			return nil, fmt.Errorf("InPlace maps %s to %s, and it has no such result or operand", result, operand)
		}
	}
	if key := s.KernelKey; key != "" && s.Param(key) == nil && s.ResultIndex(key) < 0 {
		return nil, fmt.Errorf("KernelKey is %s, and it has no such result or operand", key)
	}
	return s, nil
}

// Param returns the operand or attribute of that name, or nil.
func (s *Schema) Param(name string) *Param {
	for i := range s.Params {
		if s.Params[i].Name == name {
			return &s.Params[i]
		}
	}
	return nil
}

// ResultIndex returns the position of the result of that name, or -1.
func (s *Schema) ResultIndex(name string) int {
	return slices.IndexFunc(s.Results, func(r Result) bool { return r.Name == name })
}

// LegacyTypes returns the types of the ProgramDesc ops that this op is read from or written as.
func (s *Schema) LegacyTypes() []string {
	if s.Extension == nil {
		return nil
	}
	return s.Extension.LegacyTypes()
}

// Overwrites returns the operand that result i of op overwrites, or nil if op is not the in-place form.
func (s *Schema) Overwrites(op *ir.Op, i int) *ir.Value {
	if !strings.HasSuffix(op.Name, "_") && !s.Traits.Has(Mutates) || i >= len(s.Results) {
		return nil
	}
	if operand := s.Param(s.InPlace[s.Results[i].Name]); operand != nil {
		return op.Operand(operand.Operand)
	}
	return nil
}

// checkOperands compares the operands' kinds with the signature. Attributes are checked as they are read.
func (s *Schema) checkOperands(in *Args) error {
	for i := range s.Params {
		p := &s.Params[i]
		if p.Role == Variadic {
			return nil
		}
		if p.Role == Attribute {
			continue
		}
		switch t := in.typeAt(p.Operand); {
		case t.Kind == ir.Absent:
			if !p.Optional && p.Role != Mutable {
				return fmt.Errorf("the operand %s is missing", p.Name)
			}
		case p.Role == OneTensor && t.Kind != ir.Tensor, p.Role == TensorList && t.Kind != ir.Vector:
			return fmt.Errorf("the operand %s is %v, want %s", p.Name, t, p.Type)
		}
	}
	for _, extra := range in.types[min(s.operands, len(in.types)):] {
		if extra.Kind != ir.Absent {
			return fmt.Errorf("it has %d operands, want %d", len(in.types), s.operands)
		}
	}
	return nil
}

// String returns the signature on one line, with the dialect.
func (s *Schema) String() string {
	_, rest, _ := strings.Cut(strings.Join(strings.Fields(s.Signature), " "), "(")
	return s.Name + "(" + strings.TrimSpace(rest)
}
