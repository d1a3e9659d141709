package cpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A call runs one loop over a tile. Its operands and result are terms of the Expr.
type call struct {
	kind     callKind
	opcode   driver.Opcode
	function driver.Activation
	a, b     float64
	operands []driver.Term
	result   driver.Term
}

// callKind names a field of [kernel.Loops].
type callKind uint8

const (
	callOperate  callKind = iota // with opcode
	callActivate                 // with function
	callAffine                   // with a and b
	callMulAdd
)

// selector turns an Expr into calls. It works backwards from the result, so that a call can swallow
// the instructions that only it reads, and whatever nothing reads is never reached.
type selector struct {
	expr    driver.Expr
	readers []int
}

func selectCalls(expr driver.Expr) ([]call, error) {
	if len(expr) == 0 {
		return nil, errors.New("the expression is empty")
	}
	s := selector{expr: expr, readers: make([]int, len(expr))}
	for term, instruction := range expr {
		if instruction.Opcode > driver.LastOpcode || instruction.Activation.Kind > driver.GeluTanh {
			return nil, fmt.Errorf("term %d has an unknown opcode or activation", term)
		}
		for _, operand := range instruction.Operands() {
			if operand < 0 || int(operand) >= term {
				return nil, fmt.Errorf("term %d reads term %d; want an earlier one", term, operand)
			}
			s.readers[operand]++
		}
	}
	last := driver.Term(len(expr) - 1)
	if expr[last].Opcode < driver.Activate {
		return []call{{kind: callActivate, operands: []driver.Term{last}}}, nil
	}
	needed := make([]bool, len(expr))
	needed[last] = true
	var calls []call
	for term, instruction := range slices.Backward(expr) {
		if !needed[term] || instruction.Opcode < driver.Activate {
			continue
		}
		c := s.choose(instruction)
		c.result = driver.Term(term)
		for _, operand := range c.operands {
			needed[operand] = true
		}
		calls = append(calls, c)
	}
	slices.Reverse(calls)
	return calls, nil
}

func (s *selector) choose(in driver.Instruction) call {
	if c, ok := s.affine(in); ok {
		return c
	}
	if c, ok := s.mulAdd(in); ok {
		return c
	}
	if in.Opcode == driver.Activate {
		return call{kind: callActivate, function: in.Activation, operands: in.Operands()}
	}
	return call{kind: callOperate, opcode: in.Opcode, operands: in.Operands()}
}

// affine matches a·x, x + b, x - b and a·x ± b, for constants a and b.
func (s *selector) affine(in driver.Instruction) (call, bool) {
	x, constant, ok := s.withConstant(in)
	if !ok {
		return call{}, false
	}
	c := call{kind: callAffine, a: 1, b: kernel.NegativeZero}
	switch in.Opcode {
	case driver.Mul:
		c.a = constant
	case driver.Sub:
		c.b = -constant
	default:
		c.b = constant
	}
	if in.Opcode != driver.Mul && s.isPrivateProduct(x) {
		if factor, a, ok := s.withConstant(s.expr[x]); ok {
			x, c.a = factor, a
		}
	}
	c.operands = []driver.Term{x}
	return c, true
}

// withConstant matches x·c, c·x, x + c, c + x and x - c.
func (s *selector) withConstant(in driver.Instruction) (x driver.Term, constant float64, ok bool) {
	commutes := in.Opcode == driver.Add || in.Opcode == driver.Mul
	switch {
	case (commutes || in.Opcode == driver.Sub) && s.expr[in.B].Opcode == driver.Constant:
		return in.A, s.expr[in.B].Value, true
	case commutes && s.expr[in.A].Opcode == driver.Constant:
		return in.B, s.expr[in.A].Value, true
	}
	return 0, 0, false
}

// mulAdd matches x·y + z and z + x·y.
func (s *selector) mulAdd(in driver.Instruction) (call, bool) {
	if in.Opcode != driver.Add {
		return call{}, false
	}
	product, addend := in.A, in.B
	if !s.isPrivateProduct(product) {
		product, addend = addend, product
	}
	operands := []driver.Term{s.expr[product].A, s.expr[product].B, addend}
	return call{kind: callMulAdd, operands: operands}, s.isPrivateProduct(product)
}

func (s *selector) isPrivateProduct(term driver.Term) bool {
	return s.expr[term].Opcode == driver.Mul && s.readers[term] == 1
}
