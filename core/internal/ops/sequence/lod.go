package sequence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// errNoLoD is no error before a run, when offsets are seldom known.
var errNoLoD = errors.New("has no LoD: feed the offsets of its sequences with it")

// A span is count adjacent rows.
type span struct{ start, count int }

func spansBetween(offsets []int) []span {
	spans := make([]span, max(len(offsets)-1, 0))
	for i := range spans {
		spans[i] = span{offsets[i], offsets[i+1] - offsets[i]}
	}
	return spans
}

// offsetsOf returns the LoD level that puts the spans end to end.
func offsetsOf(spans []span) []int {
	offsets := make([]int, len(spans)+1)
	for i, s := range spans {
		offsets[i+1] = offsets[i] + s.count
	}
	return offsets
}

// sequencesOf returns the rows of each sequence in an operand's innermost LoD level.
func sequencesOf(in *op.Args, operand string) ([]span, error) {
	return sequencesIn(in.Type(operand), operand)
}

func sequencesIn(t ir.Type, name string) ([]span, error) {
	if len(t.LoD) == 0 || t.Rank() == 0 {
		return nil, fmt.Errorf("%s %w", name, errNoLoD)
	}
	return spansBetween(t.LoD[len(t.LoD)-1]), nil
}

func readLengths(in *op.Args, operand string, limit int) ([]int, error) {
	lengths := in.Ints(operand)
	if i := slices.IndexFunc(lengths, func(n int) bool { return n < 0 || n > limit }); i >= 0 {
		return nil, fmt.Errorf("%s holds %d, want 0 to %d", operand, lengths[i], limit)
	}
	return lengths, nil
}

// paddedSequences returns the rows of sequences that start every steps rows, and whose lengths an operand holds.
func paddedSequences(in *op.Args, operand string, steps int) ([]span, error) {
	lengths, err := readLengths(in, operand, steps)
	spans := make([]span, len(lengths))
	for i, length := range lengths {
		spans[i] = span{i * steps, length}
	}
	return spans, err
}

// setDivided sets a result and its LoD. With no levels it has none, and does not inherit an operand's.
func setDivided(m *op.Meta, result string, dtype tensor.DType, shape tensor.Shape, levels ...[]int) {
	t := ir.TensorOf(dtype, shape...)
	t.LoD = append([][]int{}, levels...)
	m.SetType(result, t)
}

// wantRows checks that an operand has a first dimension.
func wantRows(in *op.Args, operand string) error {
	if len(in.Shape(operand)) == 0 {
		return fmt.Errorf("%s has the shape [], want rows", operand)
	}
	return nil
}

// lodReset divides x by the LoD of y, the offsets in y, or target_lod.
var lodReset = declare.Op{
	Signature: "lod_reset(Tensor x, Tensor? y, int[] target_lod = {}, bool append = false) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "lod_reset"}},
	InferMeta: inferLoDReset,
	Kernels:   []op.Kernel{lowering.View},
	Save:      saveLoDReset,
}

// saveLoDReset gives both y and target_lod, since Paddle 3 fails if either is missing. It reads only y.
func saveLoDReset(b *ir.Builder, in *op.Args) ir.Named {
	if in.Has("y") {
		return ir.Named{"target_lod": []int{0}}
	}
	offsets := in.Ints("target_lod")
	return ir.Named{"y": b.Value("assign_value", []int{len(offsets)}, tensor.Int32, offsets)}
}

func inferLoDReset(m *op.Meta) error {
	if err := wantRows(m.Args, "x"); err != nil {
		return err
	}
	x, levels := m.Type("x"), m.Type("y").LoD
	if len(levels) == 0 && m.Known("y") {
		offsets := m.Ints("target_lod")
		if m.Has("y") {
			offsets = m.Ints("y")
		}
		if len(offsets) < 2 || offsets[0] != 0 || !slices.IsSorted(offsets) {
			return fmt.Errorf("the offsets are %v, want at least two that rise from 0", offsets)
		}
		if levels = [][]int{offsets}; m.Bool("append") {
			levels = slices.Concat(x.LoD, levels)
		}
	}
	if len(levels) > 0 && x.Shape[0] >= 0 {
		if end := slices.Max(levels[len(levels)-1]); end != x.Shape[0] {
			return fmt.Errorf("the offsets end at %d, want the %d rows of x", end, x.Shape[0])
		}
	}
	setDivided(m, "out", x.DType, x.Shape, levels...)
	return nil
}
