package ir

import (
	"errors"
	"fmt"
)

// Limits on a program that is read from a file.
const (
	// MaxNesting is the deepest that regions may nest.
	MaxNesting = 64
	// MaxOps is the most ops, counting those in regions.
	MaxOps = 1 << 20
)

// Verify checks that every value is defined before it is read, that cf.yield stands only at the end of a region,
// and that each declared op has operands, attributes and result types that fit it. Unknown ops are no error.
// With nil dialects it checks only the first two.
func (p *Program) Verify(dialects Dialects) error {
	if err := (scope{}).verify(p.Body, 0); err != nil || dialects == nil {
		return err
	}
	return verifyTypes(p.Body, dialects)
}

// scope holds the values that an op may read, each with the number of its reads that are still to come.
// It forgets a value at the last, so it stays small however long the program is.
type scope map[*Value]int

func (s scope) verify(b *Block, depth int) error {
	if depth > MaxNesting {
		return fmt.Errorf("regions nest deeper than the limit of %d", MaxNesting)
	}
	s.define(b.args)
	for op := range b.Ops() {
		if err := s.verifyOp(op, depth); err != nil {
			return &OpError{op, err}
		}
		s.define(op.results)
	}
	s.forget(b.args)
	for op := range b.Ops() {
		s.forget(op.results)
	}
	return nil
}

func (s scope) verifyOp(op *Op, depth int) error {
	for i, operand := range op.operands {
		if operand != nil && !s.read(operand) {
			return fmt.Errorf("operand %d is not defined before this op", i)
		}
	}
	if op.Name == YieldOp && (op.next != nil || depth == 0) {
		return errors.New("it may stand only at the end of a region")
	}
	for _, region := range op.regions {
		if err := s.verify(region.block, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) define(values []*Value) {
	for _, v := range values {
		if len(v.uses) > 0 {
			s[v] = len(v.uses)
		}
	}
}

// read reports whether a value may be read.
func (s scope) read(v *Value) bool {
	left := s[v]
	if left > 1 {
		s[v] = left - 1
	} else {
		delete(s, v)
	}
	return left > 0
}

func (s scope) forget(values []*Value) {
	for _, v := range values {
		delete(s, v)
	}
}

func verifyTypes(b *Block, dialects Dialects) error {
	for op := range b.Ops() {
		for _, region := range op.regions {
			if err := verifyTypes(region.block, dialects); err != nil {
				return &OpError{op, err}
			}
		}
		if err := verifyResults(op, dialects); err != nil && !errors.Is(err, ErrUnknownOp) {
			return &OpError{op, err}
		}
	}
	return nil
}

func verifyResults(op *Op, dialects Dialects) error {
	types, err := dialects.Infer(op)
	if err != nil {
		return err
	}
	for i, result := range op.results {
		var inferred Type
		if i < len(types) {
			inferred = types[i]
		}
		unused := len(result.uses) == 0 && (result.Type.Kind == Absent || inferred.Kind == Absent)
		if !unused && !result.Type.Admits(inferred) {
			return fmt.Errorf("result %d has the type %v, but the op gives %v", i, result.Type, inferred)
		}
	}
	return nil
}
