package cpu

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A call runs one loop over a tile. Exactly one of its three loops is set.
type call[T kernel.Float] struct {
	unary   kernel.Unary[T]
	binary  kernel.Binary[T]
	ternary kernel.Ternary[T]
	a, b    T
	// operands and result are terms of the Expr.
	operands []driver.Term
	result   driver.Term
}

// selector turns an Expr into calls. It works backwards from the result, so that a call can swallow
// the instructions that only it reads, and whatever nothing reads is never reached.
type selector[T kernel.Float] struct {
	loops   *kernel.Loops[T]
	expr    driver.Expr
	readers []int
}

func selectCalls[T kernel.Float](expr driver.Expr) ([]call[T], error) {
	if len(expr) == 0 {
		return nil, errors.New("the expression is empty")
	}
	s := selector[T]{loops: kernel.LoopsOf[T](), expr: expr, readers: make([]int, len(expr))}
	for term, instruction := range expr {
		for _, operand := range instruction.Operands() {
			if operand < 0 || int(operand) >= term {
				return nil, fmt.Errorf("term %d reads term %d; want an earlier one", term, operand)
			}
			s.readers[operand]++
		}
	}
	last := driver.Term(len(expr) - 1)
	if expr[last].Opcode < driver.Activate {
		return []call[T]{{unary: s.loops.Activation(driver.Identity), operands: []driver.Term{last}}}, nil
	}
	needed := make([]bool, len(expr))
	needed[last] = true
	var calls []call[T]
	for term, instruction := range slices.Backward(expr) {
		if !needed[term] || instruction.Opcode < driver.Activate {
			continue
		}
		c := s.choose(instruction)
		if c.unary == nil && c.binary == nil && c.ternary == nil {
			return nil, fmt.Errorf("term %d has an unknown opcode or activation", term)
		}
		c.result = driver.Term(term)
		for _, operand := range c.operands {
			needed[operand] = true
		}
		calls = append(calls, c)
	}
	slices.Reverse(calls)
	return calls, nil
}

func (s *selector[T]) choose(in driver.Instruction) call[T] {
	if c, ok := s.affine(in); ok {
		return c
	}
	if c, ok := s.mulAdd(in); ok {
		return c
	}
	l, c := s.loops, call[T]{operands: in.Operands()}
	switch {
	case in.Opcode == driver.Activate:
		c.unary, c.a, c.b = l.Activation(in.Activation.Kind), T(in.Activation.Alpha), T(in.Activation.Beta)
	case in.Opcode < driver.Add:
		c.unary = [...]kernel.Unary[T]{
			driver.Neg: l.Neg, driver.Abs: l.Abs, driver.Sqrt: l.Sqrt, driver.Exp: l.Exp,
			driver.Log: l.Log, driver.Erf: l.Erf, driver.Floor: l.Floor,
		}[in.Opcode]
	case in.Opcode < driver.Select:
		c.binary = [...]kernel.Binary[T]{
			driver.Add: l.Add, driver.Sub: l.Sub, driver.Mul: l.Mul, driver.Div: l.Div,
			driver.Max: l.Max, driver.Min: l.Min, driver.Less: l.Less, driver.Equal: l.Equal,
		}[in.Opcode]
	case in.Opcode == driver.Select:
		c.ternary = l.Select
	}
	return c
}

// affine matches a·x, x + b, x - b and a·x ± b, for constants a and b.
func (s *selector[T]) affine(in driver.Instruction) (call[T], bool) {
	x, constant, ok := s.withConstant(in)
	if !ok {
		return call[T]{}, false
	}
	// Adding -0 changes no value, not even the sign of a zero.
	c := call[T]{unary: s.loops.Affine, a: 1, b: T(math.Copysign(0, -1))}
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
func (s *selector[T]) withConstant(in driver.Instruction) (x driver.Term, constant T, ok bool) {
	commutes := in.Opcode == driver.Add || in.Opcode == driver.Mul
	switch {
	case (commutes || in.Opcode == driver.Sub) && s.expr[in.B].Opcode == driver.Constant:
		return in.A, T(s.expr[in.B].Value), true
	case commutes && s.expr[in.A].Opcode == driver.Constant:
		return in.B, T(s.expr[in.A].Value), true
	}
	return 0, 0, false
}

// mulAdd matches x·y + z and z + x·y.
func (s *selector[T]) mulAdd(in driver.Instruction) (call[T], bool) {
	if in.Opcode != driver.Add {
		return call[T]{}, false
	}
	product, addend := in.A, in.B
	if !s.isPrivateProduct(product) {
		product, addend = addend, product
	}
	operands := []driver.Term{s.expr[product].A, s.expr[product].B, addend}
	return call[T]{ternary: s.loops.MulAdd, operands: operands}, s.isPrivateProduct(product)
}

func (s *selector[T]) isPrivateProduct(term driver.Term) bool {
	return s.expr[term].Opcode == driver.Mul && s.readers[term] == 1
}
