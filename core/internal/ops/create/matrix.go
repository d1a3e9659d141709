package create

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var eye = declare.Op{
	Signature: "eye(Scalar num_rows, Scalar num_columns = -1, DataType dtype = float32, Place place = any) -> out",
	Legacy:    []declare.Legacy{{Type: "eye"}},
	InferMeta: func(m *op.Meta) error {
		rows, err := infermeta.Size(m, "num_rows")
		columns := rows
		if err == nil && (!m.Known("num_columns") || m.Int("num_columns") != -1) {
			columns, err = infermeta.Size(m, "num_columns")
		}
		m.Set("out", m.DataType("dtype"), tensor.Shape{rows, columns})
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		rows, columns := o.Extents("num_rows")[0], o.Number("num_columns").Int()
		o.Set("out", rows, o.Extent(dim.Select(dim.Eq(columns, dim.Of(-1)), rows, columns)))
	},
	Decompose: decomposeEye,
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		out := l.Out("out")
		flat := strided.Of(out.Reshaped(out.Shape.Len()))
		strided.Fill(l, flat, tensor.Scalar(false))
		strided.Fill(l, flat.Slice(0, 0, slices.Min(out.Shape), out.Shape[1]+1), tensor.Scalar(true))
		return nil
	})},
}

var (
	trilIndices = triangleIndices("tril_indices", "rows", "cols", true)
	triuIndices = triangleIndices("triu_indices", "row", "col", false)
)

var decomposeEye = prim.One(func(in prim.Args) prim.Term {
	rows := upTo(in, "num_rows")
	columns := rows
	if in.Int("num_columns") != -1 {
		columns = upTo(in, "num_columns")
	}
	return rows.Along(0, 2).Zip("equal", columns)
})

// triangleIndices declares an op that lists the rows, and then the columns, of the elements on one side of a diagonal.
func triangleIndices(name, rows, columns string, lower bool) declare.Op {
	triangle := func(in *op.Args) (height, width, offset int) {
		height, width = in.Int(rows), in.Int(columns)
		return height, width, min(max(in.Int("offset"), -height), width) // diagonals outside the matrix are all alike
	}
	return declare.Op{
		Signature: fmt.Sprintf("%s(int %s, int %s, int offset = 0, DataType dtype = int64, Place place = any) -> out", name, rows, columns),
		Traits:    op.Primitive,
		Legacy:    []declare.Legacy{{Type: name, Names: op.Names{"out": "out"}}},
		InferMeta: func(m *op.Meta) error {
			height, width, offset := triangle(m.Args)
			if _, err := (tensor.Shape{height, width}).Bytes(tensor.Bool); err != nil {
				return fmt.Errorf("%s is %d and %s is %d: %w", rows, height, columns, width, err)
			}
			count := countLower(height, width, offset)
			if !lower {
				count = height*width - countLower(height, width, offset-1)
			}
			m.Set("out", m.DataType("dtype"), tensor.Shape{2, count})
			return nil
		},
		Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
			_, width, offset := triangle(c.Args)
			listTriangle(op.Out[int64](c, "out"), width, offset, lower)
			return nil
		})},
	}
}

// countLower counts the elements of a matrix on and below a diagonal.
func countLower(height, width, offset int) int {
	// staircase sums min(k, width) for k from 1 to n.
	staircase := func(n int) int {
		n = max(n, 0)
		rising := min(n, width)
		return rising*(rising+1)/2 + (n-rising)*width
	}
	return staircase(height+offset) - staircase(offset)
}

func listTriangle(out []int64, width, offset int, lower bool) {
	count, row := len(out)/2, 0
	if lower {
		row = max(-offset, 0)
	}
	for i := 0; i < count; row++ {
		first, end := max(row+offset, 0), width
		if lower {
			first, end = 0, min(row+offset+1, width)
		}
		for column := first; column < end; column++ {
			out[i], out[count+i] = int64(row), int64(column)
			i++
		}
	}
}
