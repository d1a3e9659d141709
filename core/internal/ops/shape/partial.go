package shape

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// These ops take the same range of columns from each of some matrices, and join or add the parts.

var partialConcat = declare.Op{
	Signature: "partial_concat(Tensor[] x, int start_index = 0, int length = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "partial_concat"}},
	InferMeta: func(m *op.Meta) error { return inferColumns(m, len(m.Types("x"))) },
	Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
		return []*ir.Value{b.Value("concat", columnsOf(b, in), 1)}
	},
}

var partialSum = declare.Op{
	Signature: "partial_sum(Tensor[] x, int start_index = 0, int length = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "partial_sum"}},
	InferMeta: func(m *op.Meta) error { return inferColumns(m, 1) },
	Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value { return []*ir.Value{b.Value("add_n", columnsOf(b, in))} },
}

// columnRange returns the bounds of the columns as a slice takes them. A negative length reaches to the end.
func columnRange(in *op.Args) (start, end int) {
	start, length := in.Int("start_index"), in.Int("length")
	if length < 0 || start < 0 && start+length >= 0 {
		return start, math.MaxInt32
	}
	return start, start + length
}

// inferColumns sets a result that is as wide as so many parts.
func inferColumns(m *op.Meta, parts int) error {
	if err := wantAlike("x", m.Types("x")); err != nil {
		return err
	}
	shape, err := commonShape(m.Types("x"), -1)
	if err != nil || len(shape) != 2 {
		return cmp.Or(err, fmt.Errorf("x[0] has the shape %v, want a rank of 2", shape))
	}
	start, end := columnRange(m.Args)
	_, width := pick(shape[1], start, end, 1)
	m.Set("out", m.Types("x")[0].DType, tensor.Shape{shape[0], infermeta.Product(width, parts)})
	return nil
}

func columnsOf(b *ir.Builder, in *op.Args) []*ir.Value {
	start, end := columnRange(in)
	parts := b.Split(in.Value("x"))
	for i, matrix := range parts {
		parts[i] = b.Value("slice", matrix, []int{1}, []int{start}, []int{end}, []int{1})
	}
	return parts
}
