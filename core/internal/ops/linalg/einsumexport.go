package linalg

import (
	"errors"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// portableEinsum does what paddle.einsum does in Python before it reaches the op, which takes one or two operands,
// lower-case letters and an explicit result, and no letter twice in an operand.
func portableEinsum(b *ir.Builder, in *op.Args) []*ir.Value {
	q, err := einsumEquation(in)
	if err != nil {
		b.Fail(err)
		return nil
	}
	hasDiagonal := func(labels []label) bool { return len(distinct(labels)) < len(labels) }
	plain := !strings.ContainsFunc(in.Str("equation"), func(c rune) bool { return (c < 'a' || c > 'z') && !strings.ContainsRune(",->", c) })
	if plain && strings.Contains(in.Str("equation"), "->") && len(q.inputs) <= 2 && !slices.ContainsFunc(q.inputs, hasDiagonal) {
		return nil
	}
	operands := b.Split(in.Value("x"))
	for i := range operands {
		operands[i], q.inputs[i] = diagonals(b, operands[i], q.inputs[i])
	}
	for len(operands) > 2 {
		needed := slices.Concat(slices.Concat(q.inputs[2:]...), q.output)
		kept := slices.DeleteFunc(distinct(slices.Concat(q.inputs[:2]...)), func(name label) bool { return !slices.Contains(needed, name) })
		operands[1], q.inputs[1] = spelled(b, operands[:2], q.inputs[:2], kept)[0], kept
		operands, q.inputs = operands[1:], q.inputs[1:]
	}
	return spelled(b, operands, q.inputs, q.output)
}

// diagonals takes the diagonal of each two axes with one label, and returns the labels that are left.
func diagonals(b *ir.Builder, x *ir.Value, labels []label) (*ir.Value, []label) {
	for second, name := range labels {
		if first := slices.Index(labels, name); first < second {
			rest := slices.Concat(labels[:first], labels[first+1:second], labels[second+1:])
			return diagonals(b, b.Value("diagonal", x, 0, first, second), append(rest, name))
		}
	}
	return x, labels
}

// distinct returns each label once, in the order in which they first appear.
func distinct(labels []label) []label {
	var once []label
	for _, name := range labels {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

// spelled builds an einsum with a lower-case letter for each label, and returns its results.
func spelled(b *ir.Builder, operands []*ir.Value, inputs [][]label, output []label) []*ir.Value {
	alphabet := distinct(slices.Concat(inputs...))
	if len(alphabet) > 26 {
		b.Fail(errors.New("the equation has more axes than Paddle has letters"))
	}
	spell := func(labels []label) string {
		letters := make([]byte, len(labels))
		for i, name := range labels {
			letters[i] = 'a' + byte(slices.Index(alphabet, name))
		}
		return string(letters)
	}
	terms := make([]string, len(inputs))
	for i, labels := range inputs {
		terms[i] = spell(labels)
	}
	if built := b.Op("einsum", operands, strings.Join(terms, ",")+"->"+spell(output)); built != nil {
		return built.Results()
	}
	return make([]*ir.Value, 1)
}

// exportEinsum broadcasts the operands first, since Paddle 2.6.2 wants one size for each letter.
func exportEinsum(in *op.Args, m *legacy.Export) {
	q, err := einsumEquation(in)
	if err != nil || len(q.inputs) != 2 {
		return
	}
	b, operands := m.B, m.B.Split(in.Value("x"))
	size := func(operand, axis int) *ir.Value {
		return legacy.Sizes(b, operands[operand], axis, axis+1, tensor.Int32)
	}
	expanded := slices.Clone(operands)
	for i, x := range operands {
		sizes, grows := make([]*ir.Value, x.Type.Rank()), false
		for axis, name := range q.inputs[i] {
			other := slices.Index(q.inputs[1-i], name)
			if own := x.Type.Shape[axis]; other >= 0 && (own == 1 || own == tensor.Unknown) && operands[1-i].Type.Shape[other] != 1 {
				sizes[axis], grows = b.Value("maximum", size(i, axis), size(1-i, other)), true
			}
		}
		if !grows {
			continue
		}
		for axis := range sizes {
			if sizes[axis] == nil {
				sizes[axis] = size(i, axis)
			}
		}
		expanded[i] = b.Value("expand", x, sizes)
	}
	m.Inputs["Operands"] = b.Combine(expanded...)
}
