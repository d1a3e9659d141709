package ir

import (
	"errors"
	"fmt"
	"strings"
)

// Dialects is what the IR needs to know about ops. The registry of package op implements it.
type Dialects interface {
	// Bind turns the arguments of [Builder.Op] into an op's operands and attributes.
	Bind(b *Builder, name string, args []any) (*Op, error)
	// Infer returns the types of an op's results, given those of its operands, and infers its regions.
	// For an op that is not declared the error is ErrUnknownOp.
	Infer(op *Op) ([]Type, error)
	// Coerce gives an attribute whose text has no type the one in its op's signature. It leaves others as they are.
	Coerce(opName, attrName string, attr Attr) (Attr, error)
}

// ErrUnknownOp is the error for an op that no dialect declares.
var ErrUnknownOp = errors.New("unknown op")

// OpError is an error at one op.
type OpError struct {
	Op  *Op
	Err error
}

// Error names the op, and the variable that it writes if that has a name.
func (e *OpError) Error() string {
	var where strings.Builder
	where.WriteString(e.Op.Name)
	if e.Op.block != nil {
		position := 0
		for before := e.Op.prev; before != nil; before = before.prev {
			position++
		}
		fmt.Fprintf(&where, " (op %d", position)
		if result := e.Op.Result(0); result != nil && result.Name != "" {
			fmt.Fprintf(&where, ", giving %s", result.Name)
		}
		where.WriteString(")")
	}
	return where.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *OpError) Unwrap() error { return e.Err }

// Infer works out the type of every value again. Unknown ops keep the result types that they have.
func (p *Program) Infer(dialects Dialects) error {
	for op := range p.Body.Walk() {
		if name, ok := op.ParameterName(); ok && p.Params[name] != nil && len(op.results) == 1 {
			op.results[0].Type = ConstOf(p.Params[name])
		}
	}
	return p.Body.Infer(dialects)
}

// Infer works out the types of the block's values from those of its arguments and of the values around it.
func (b *Block) Infer(dialects Dialects) error {
	for op := range b.Ops() {
		if err := op.Infer(dialects); err != nil && !errors.Is(err, ErrUnknownOp) {
			return err
		}
	}
	return nil
}

// Infer sets the types of the op's results, and adds the results that it lacks.
func (op *Op) Infer(dialects Dialects) error {
	types, err := dialects.Infer(op)
	if err != nil {
		return &OpError{op, err}
	}
	for i, t := range types {
		if i == len(op.results) {
			op.AddResult(t)
		}
		op.results[i].Type = t
	}
	for _, extra := range op.results[len(types):] {
		if len(extra.uses) > 0 {
			return &OpError{op, fmt.Errorf("result %d is used, but the op has only %d", extra.index, len(types))}
		}
	}
	return nil
}
