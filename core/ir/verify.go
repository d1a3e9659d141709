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

// scope holds the values that an op may read.
type scope map[*Value]bool

func (s scope) verify(b *Block, depth int) error {
	if depth > MaxNesting {
		return fmt.Errorf("regions nest deeper than the limit of %d", MaxNesting)
	}
	s.set(b.args, true)
	for op := range b.Ops() {
		if err := s.verifyOp(op, depth); err != nil {
			return &OpError{op, err}
		}
		s.set(op.results, true)
	}
	if depth == 0 {
		return nil
	}
	s.set(b.args, false)
	for op := range b.Ops() {
		s.set(op.results, false)
	}
	return nil
}

func (s scope) verifyOp(op *Op, depth int) error {
	for i, operand := range op.operands {
		if operand != nil && !s[operand] {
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

func (s scope) set(values []*Value, visible bool) {
	for _, v := range values {
		s[v] = visible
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
