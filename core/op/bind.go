package op

import (
	"fmt"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Bind implements [ir.Dialects].
func (r *Registry) Bind(b *ir.Builder, name string, args []any) (*ir.Op, error) {
	s := r.Lookup(name)
	if s == nil {
		return nil, ir.ErrUnknownOp
	}
	values, err := s.arrange(args)
	if err != nil {
		return nil, err
	}
	operands := make([]*ir.Value, 0, s.operands)
	attrs := ir.Attrs{}
	for i := range s.Params {
		p, value := &s.Params[i], values[i]
		if value == nil && p.Default != nil {
			value = p.Default
		}
		switch {
		case p.Role != Attribute:
			bound, err := p.bindOperands(b, value)
			if err != nil {
				return nil, err
			}
			operands = append(operands, bound...)
		case value != nil:
			if attrs[p.Name], err = p.Coerce(value); err != nil {
				return nil, err
			}
		}
	}
	return ir.NewOp(qualify(name), operands, attrs), nil
}

// arrange returns the argument for each parameter, or nil.
func (s *Schema) arrange(args []any) ([]any, error) {
	var named ir.Named
	if last := len(args) - 1; last >= 0 {
		if byName, ok := args[last].(ir.Named); ok {
			named, args = byName, args[:last]
		}
	}
	if len(args) > len(s.Params) {
		return nil, fmt.Errorf("got %d arguments, want at most %d", len(args), len(s.Params))
	}
	for name := range named {
		if s.Param(name) == nil {
			return nil, fmt.Errorf("it has no operand or attribute %s", name)
		}
	}
	values := make([]any, len(s.Params))
	copy(values, args)
	for i, p := range s.Params {
		if value, ok := named[p.Name]; ok {
			values[i] = value
		}
		if v, ok := values[i].(*ir.Value); ok && v == nil {
			values[i] = nil
		}
	}
	return values, nil
}

func (p *Param) bindOperands(b *ir.Builder, value any) ([]*ir.Value, error) {
	list, isList := value.([]*ir.Value)
	if p.Role == Variadic && (isList || value == nil) {
		return list, nil
	}
	operand, isValue := value.(*ir.Value)
	switch {
	case isValue, value == nil, isList && len(list) == 0 && p.Optional:
	case isList:
		operand = b.Combine(list...)
	case p.Role == Mutable:
		attr, err := p.Coerce(value)
		if err != nil {
			return nil, err
		}
		operand = p.constant(b, attr)
	default:
		return nil, fmt.Errorf("%s is %T, want a value", p.Name, value)
	}
	return []*ir.Value{operand}, nil
}

// constant adds the op that Paddle puts in front of a mutable attribute.
func (p *Param) constant(b *ir.Builder, attr ir.Attr) *ir.Value {
	cpu := ir.Place{Kind: ir.CPU}
	if p.Type == "IntArray" {
		return b.Value("full_int_array", attr, tensor.Int64, cpu)
	}
	return b.Value("full", []int{1}, attr, p.scalarDType, cpu)
}

// Detached builds one op outside any program. The arguments are those of [ir.Builder.Op], where a value may also be
// given as its ir.Type or as a *tensor.Tensor, and a list as a slice of those.
func (r *Registry) Detached(name string, args ...any) (*ir.Op, error) {
	block := new(ir.Block)
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = placeholders(block, arg)
	}
	b := ir.NewBuilder(r, block)
	op := b.Op(name, values...)
	return op, b.Err()
}

// placeholders makes a block argument of each type or tensor in arg.
func placeholders(block *ir.Block, arg any) any {
	switch a := arg.(type) {
	case ir.Type:
		return block.AddArg(a)
	case *tensor.Tensor:
		if a == nil {
			return nil
		}
		return block.AddArg(ir.ConstOf(a))
	case []ir.Type:
		return block.AddArg(ir.VectorOf(a...))
	case []*tensor.Tensor:
		return block.AddArg(Datum{List: a}.Type(ir.Vector))
	case ir.Named:
		named := ir.Named{}
		for name, value := range a {
			named[name] = placeholders(block, value)
		}
		return named
	}
	return arg
}
