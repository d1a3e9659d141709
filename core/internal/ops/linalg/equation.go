package linalg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/tensor"
)

// A label names an axis of a contraction: a letter, or a negative number for an axis that an ellipsis covers, counted from the back.
type label = rune

// An equation says which axes of several tensors are the same, and which of them the result keeps. It is summed over the others.
type equation struct {
	inputs [][]label
	output []label
	sizes  map[label]int
}

const ellipsis = "..."

// parseEquation reads Einstein's notation, for tensors of the given shapes.
func parseEquation(text string, shapes []tensor.Shape) (*equation, error) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(text, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(shapes) {
		return nil, fmt.Errorf("the equation %q has %d operands, but %d were given", text, len(terms), len(shapes))
	}
	q, widest := &equation{}, 0
	for i, term := range terms {
		covered := max(len(shapes[i])-len(term)+len(ellipsis), 0)
		labels, ok := parseLabels(term, covered)
		if !ok || len(labels) != len(shapes[i]) {
			return nil, fmt.Errorf("operand %d has the shape %v, which %q does not label", i, shapes[i], term)
		}
		if strings.Contains(term, ellipsis) {
			widest = max(widest, covered)
		}
		q.inputs = append(q.inputs, labels)
	}
	if err := q.measure(shapes); err != nil {
		return nil, err
	}
	if !explicit {
		right = ellipsis + lettersUsedOnce(left)
	}
	var ok bool
	q.output, ok = parseLabels(right, widest)
	for i, axis := range q.output {
		_, known := q.sizes[axis]
		ok = ok && known && slices.Index(q.output, axis) == i
	}
	if !ok {
		return nil, fmt.Errorf("the result is labelled %q, want labels of the operands, each at most once", right)
	}
	return q, nil
}

// parseLabels reads letters with at most one ellipsis, which covers the given number of axes.
func parseLabels(term string, covered int) ([]label, bool) {
	before, after, found := strings.Cut(term, ellipsis)
	labels := []label(before)
	for back := covered; found && back > 0; back-- {
		labels = append(labels, label(-back))
	}
	return append(labels, []label(after)...), !strings.ContainsFunc(before+after, func(c rune) bool { return !isLetter(c) })
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func lettersUsedOnce(text string) string {
	var letters []rune
	for c := 'A'; c <= 'z'; c++ {
		if isLetter(c) && strings.Count(text, string(c)) == 1 {
			letters = append(letters, c)
		}
	}
	return string(letters)
}

// measure finds the size of each label. An axis of size 1 is broadcast.
func (q *equation) measure(shapes []tensor.Shape) error {
	q.sizes = map[label]int{}
	for i, labels := range q.inputs {
		for axis, name := range labels {
			size, seen := q.sizes[name]
			if !seen {
				size = 1
			}
			both, err := infermeta.Broadcast(tensor.Shape{size}, shapes[i][axis:axis+1])
			if err != nil {
				return fmt.Errorf("operand %d has the shape %v, want a size of %d for axis %d", i, shapes[i], size, axis)
			}
			q.sizes[name] = both[0]
		}
	}
	return nil
}

func (q *equation) shapeOf(labels []label) tensor.Shape {
	shape := make(tensor.Shape, len(labels))
	for i, name := range labels {
		shape[i] = q.sizes[name]
	}
	return shape
}
