package fused

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/internal/driver"
)

// The names of activations and instructions in attributes. Saved text holds them, so they never change.
var (
	activationNames = []string{
		driver.Identity: "", driver.Relu: "relu", driver.Clip: "clip", driver.LeakyRelu: "leaky_relu",
		driver.HardSigmoid: "hardsigmoid", driver.HardSwish: "hardswish", driver.Sigmoid: "sigmoid", driver.Swish: "swish",
		driver.Tanh: "tanh", driver.Gelu: "gelu", driver.GeluTanh: "gelu_tanh",
	}
	opcodeNames = []string{
		driver.Input: "input", driver.Constant: "constant", driver.Activate: "identity", driver.Neg: "neg", driver.Abs: "abs",
		driver.Sqrt: "sqrt", driver.Exp: "exp", driver.Log: "log", driver.Erf: "erf", driver.Floor: "floor",
		driver.Add: "add", driver.Sub: "sub", driver.Mul: "mul", driver.Div: "div", driver.Max: "max", driver.Min: "min",
		driver.Less: "less", driver.Equal: "equal", driver.Select: "select",
		driver.Pow: "pow", driver.Sin: "sin", driver.Cos: "cos", driver.Atan: "atan", driver.Round: "round",
	}
)

// ActivationName returns the value of the attribute activation for a kind.
func ActivationName(kind driver.ActivationKind) string { return activationNames[kind] }

// Encode writes a formula as a line for each instruction: its name, the lines that it reads, and then its numbers.
// "input 0", "constant 0.5", "mul 0 1" and "clip 2 0 6" are min(max(x/2, 0), 6).
func Encode(formula driver.Expr) []string {
	lines := make([]string, len(formula))
	for i, in := range formula {
		words := []any{opcodeNames[in.Opcode]}
		for _, term := range in.Operands() {
			words = append(words, term)
		}
		switch {
		case in.Opcode == driver.Input:
			words = append(words, in.Index)
		case in.Opcode == driver.Constant:
			words = append(words, in.Value)
		case in.Opcode == driver.Activate && in.Activation.Kind != driver.Identity:
			words = append(words, in.Activation.Alpha, in.Activation.Beta)
			words[0] = ActivationName(in.Activation.Kind)
		}
		lines[i] = strings.TrimSpace(fmt.Sprintln(words...))
	}
	return lines
}

// decode is the inverse of Encode, for a formula of that many inputs.
func decode(lines []string, inputs int) (driver.Expr, error) {
	if len(lines) == 0 {
		return nil, errors.New("the formula is empty")
	}
	formula := make(driver.Expr, len(lines))
	for i, line := range lines {
		in, ok := decodeInstruction(strings.Fields(line))
		readsAhead := slices.ContainsFunc(in.Operands(), func(t driver.Term) bool { return t < 0 || int(t) >= i })
		if !ok || readsAhead || in.Index < 0 || in.Index >= inputs {
			return nil, fmt.Errorf("line %d of the formula, %q, is no instruction on earlier lines and %d inputs", i, line, inputs)
		}
		formula[i] = in
	}
	return formula, nil
}

func decodeInstruction(words []string) (in driver.Instruction, ok bool) {
	var numbers [3]float64
	if len(words) < 2 || len(words) > len(numbers)+1 {
		return in, false
	}
	for i, word := range words[1:] {
		var err error
		if numbers[i], err = strconv.ParseFloat(word, 64); err != nil {
			return in, false
		}
	}
	if kind := slices.Index(activationNames, words[0]); kind >= 0 {
		activation := driver.Activation{Kind: driver.ActivationKind(kind), Alpha: numbers[1], Beta: numbers[2]}
		return driver.Instruction{Opcode: driver.Activate, A: driver.Term(numbers[0]), Activation: activation}, true
	}
	opcode := slices.Index(opcodeNames, words[0])
	switch in.Opcode = driver.Opcode(opcode); in.Opcode {
	case driver.Input:
		in.Index = int(numbers[0])
	case driver.Constant:
		in.Value = numbers[0]
	default:
		in.A, in.B, in.C = driver.Term(numbers[0]), driver.Term(numbers[1]), driver.Term(numbers[2])
	}
	return in, opcode >= 0 && len(words) == 1+max(len(in.Operands()), 1)
}
