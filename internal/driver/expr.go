package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// ActivationKind names a function that is cheap enough for an [Epilogue].
type ActivationKind uint8

// The activations, with a and b for Alpha and Beta.
const (
	Identity    ActivationKind = iota
	Relu                       // max(x, 0); NaN gives 0, as in Paddle
	Clip                       // min(max(x, a), b); NaN stays
	LeakyRelu                  // x if x > 0, else a·x
	HardSigmoid                // min(max(a·x + b, 0), 1)
	HardSwish                  // x·min(max(a·x + b, 0), 1)
	Sigmoid                    // 1 / (1 + exp(-x))
	Swish                      // x / (1 + exp(-x))
	Tanh
	Gelu     // x·(1 + erf(x/√2))/2
	GeluTanh // x·(1 + tanh(√(2/π)·(x + 0.044715·x³)))/2
)

// Activation is a function of one value.
type Activation struct {
	Kind        ActivationKind
	Alpha, Beta float64
}

// Opcode is what one instruction of an [Expr] does.
type Opcode uint8

// The instructions. Comparisons give 1 or 0.
const (
	Input    Opcode = iota // the step's input number Index
	Constant               // Value
	Activate               // Activation of A
	Neg
	Abs
	Sqrt
	Exp
	Log
	Erf
	Floor
	Add
	Sub
	Mul
	Div
	Max // NaN if either is
	Min // NaN if either is
	Less
	Equal
	Select // B where A is not 0, else C
	Pow    // A to the power B, with the special cases of C's pow
	Sin    // right for arguments of any size, as is Cos
	Cos
	Atan
	Round // to the nearest integer, and halves to the even one

	// LastOpcode ends the list.
	LastOpcode = Round
)

// Arity returns the number of terms that an instruction reads.
func (o Opcode) Arity() int {
	switch {
	case o < Activate:
		return 0
	case o < Add || o > Pow:
		return 1
	case o == Select:
		return 3
	}
	return 2
}

// Term is the result of an instruction: its index in the Expr.
type Term int

// Instruction computes a term from earlier ones.
type Instruction struct {
	Opcode     Opcode
	A, B, C    Term
	Index      int
	Value      float64
	Activation Activation
}

// Operands returns the terms that the instruction reads.
func (in Instruction) Operands() []Term { return []Term{in.A, in.B, in.C}[:in.Opcode.Arity()] }

// Expr is an element-wise formula in SSA form. Its value is that of its last instruction.
type Expr []Instruction

// Input appends a read of the step's input number index.
func (e *Expr) Input(index int) Term { return e.push(Instruction{Opcode: Input, Index: index}) }

// Constant appends a number.
func (e *Expr) Constant(value float64) Term {
	return e.push(Instruction{Opcode: Constant, Value: value})
}

// Activate appends an activation of x.
func (e *Expr) Activate(activation Activation, x Term) Term {
	return e.push(Instruction{Opcode: Activate, A: x, Activation: activation})
}

// Apply appends any other instruction.
func (e *Expr) Apply(opcode Opcode, operands ...Term) Term {
	var terms [3]Term
	copy(terms[:], operands)
	return e.push(Instruction{Opcode: opcode, A: terms[0], B: terms[1], C: terms[2]})
}

func (e *Expr) push(instruction Instruction) Term {
	*e = append(*e, instruction)
	return Term(len(*e) - 1)
}

// Map evaluates Expr at each index of Shape. DType, float32 or float64, is that of every view.
type Map struct {
	DType  tensor.DType
	Shape  tensor.Shape
	Expr   Expr
	Inputs []View
	Out    View
}

// Buffers implements [Step].
func (s *Map) Buffers() (reads, writes []Buffer) {
	for _, input := range s.Inputs {
		reads = append(reads, input.Buffer)
	}
	return reads, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *Map) Describe() string { return fmt.Sprintf("map %v of %d", s.Shape, len(s.Inputs)) }

// FLOPs implements [Step].
func (s *Map) FLOPs() int64 {
	operations := 0
	for _, instruction := range s.Expr {
		if instruction.Opcode >= Activate {
			operations++
		}
	}
	return volume(s.Shape.Len(), operations)
}
