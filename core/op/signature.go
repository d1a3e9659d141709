package op

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Role is the part that a parameter or a result plays in a signature.
type Role uint8

// The roles.
const (
	OneTensor  Role = iota // Tensor
	TensorList             // Tensor[]
	AnyValue               // Any
	Variadic               // Any...
	Mutable                // Scalar or IntArray
	Attribute
)

// Param is an operand or an attribute in a signature.
type Param struct {
	Name string
	Role Role
	// Type is as the signature spells it, without ?, const or a Scalar's dtype.
	Type     string
	Optional bool
	// Default is nil if there is none.
	Default ir.Attr
	// Operand is the position among the op's operands, or -1 for an attribute.
	Operand int

	scalarDType tensor.DType
}

// Result is a result in a signature.
type Result struct {
	Name         string
	Role         Role
	Intermediate bool
}

var operandRoles = map[string]Role{
	"Tensor": OneTensor, "Tensor[]": TensorList, "Any": AnyValue, "Any...": Variadic, "Scalar": Mutable, "IntArray": Mutable,
}

var scalarDTypes = map[string]tensor.DType{
	"": tensor.Float32, "float": tensor.Float32, "double": tensor.Float64, "int": tensor.Int32, "int64": tensor.Int64,
}

func (s *Schema) parseSignature() error {
	head, results, _ := strings.Cut(s.Signature, "->")
	name, params, opened := strings.Cut(strings.TrimSpace(head), "(")
	params, closed := strings.CutSuffix(params, ")")
	if !opened || !closed || name == "" {
		return errors.New("want name(parameters) -> results")
	}
	s.Name = qualify(name)
	for _, text := range splitList(params) {
		param, err := parseParam(text)
		if err != nil {
			return fmt.Errorf("%q: %w", text, err)
		}
		if param.Role != Attribute {
			param.Operand = s.operands
			s.operands++
		}
		s.Params = append(s.Params, param)
	}
	for _, text := range splitList(results) {
		result, err := parseResult(text)
		if err != nil {
			return fmt.Errorf("%q: %w", text, err)
		}
		s.Results = append(s.Results, result)
	}
	return nil
}

func parseParam(text string) (Param, error) {
	declaration, initial, hasDefault := strings.Cut(text, "=")
	declaration, constant := strings.CutPrefix(declaration, "const ")
	words := strings.Fields(declaration)
	if len(words) != 2 {
		return Param{}, errors.New("want a type and a name")
	}
	p := Param{Name: words[1], Role: Attribute, Operand: -1}
	p.Type, p.Optional = strings.CutSuffix(words[0], "?")
	var element string
	p.Type, element, _ = strings.Cut(strings.TrimSuffix(p.Type, ")"), "(")
	p.scalarDType = scalarDTypes[element]
	role, isOperand := operandRoles[p.Type]
	if isOperand && !constant {
		p.Role = role
	}
	if p.scalarDType == tensor.Undefined || !isOperand && attrTypes[strings.TrimSuffix(p.Type, "[]")] == nil {
		return Param{}, fmt.Errorf("unknown type %s", words[0])
	}
	if !hasDefault {
		return p, nil
	}
	literal, err := parseLiteral(strings.TrimSpace(initial))
	if err == nil {
		p.Default, err = p.Coerce(literal)
	}
	return p, err
}

func parseResult(text string) (Result, error) {
	text, intermediate := strings.CutPrefix(text, "intermediate ")
	kind, name, typed := strings.Cut(text, " ")
	if !typed {
		kind, name = "Tensor", text
	}
	role, known := operandRoles[kind]
	if !known || role == Mutable {
		return Result{}, fmt.Errorf("unknown type %s", kind)
	}
	return Result{Name: name, Role: role, Intermediate: intermediate}, nil
}

// parseLiteral reads a default: a number, true, false, a quoted string, a list in braces, a dtype, or cpu or any for a place.
func parseLiteral(text string) (ir.Attr, error) {
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		list := ir.Array{}
		for _, item := range splitList(strings.TrimSuffix(inner, "}")) {
			attr, err := parseLiteral(item)
			if err != nil {
				return nil, err
			}
			list = append(list, attr)
		}
		return list, nil
	}
	if attr, ok := keywords[text]; ok {
		return attr, nil
	}
	if s, err := strconv.Unquote(text); err == nil {
		return ir.String(s), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ir.Int64(n), nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return ir.Float64(f), nil
	}
	dtype, err := tensor.ParseDType(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the default %s", text)
	}
	return ir.DataType(dtype), nil
}

var keywords = map[string]ir.Attr{
	"true": ir.Bool(true), "false": ir.Bool(false), "cpu": ir.Place{Kind: ir.CPU}, "any": ir.Place{},
}

// splitList splits at the commas outside braces.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth == 0:
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

func qualify(name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return "pd_op." + name
}
