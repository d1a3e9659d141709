package shape

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// diagonalOf returns a diagonal of the matrices that two axes of w span. It runs along a new last axis,
// and lies above the main one if offset is positive.
func diagonalOf(w strided.Window, offset, rowAxis, columnAxis int) (strided.Window, error) {
	axes, err := infermeta.Axes([]int{rowAxis, columnAxis}, len(w.Shape))
	if err != nil || axes[0] == axes[1] {
		return w, fmt.Errorf("the axes are %d and %d, want two distinct axes of the shape %v", rowAxis, columnAxis, w.Shape)
	}
	rows, columns := axes[0], axes[1]
	firstRow, firstColumn := max(-offset, 0), max(offset, 0)
	length := max(min(w.Shape[rows]-firstRow, w.Shape[columns]-firstColumn), 0)
	if w.Shape[rows] == tensor.Unknown || w.Shape[columns] == tensor.Unknown {
		length = tensor.Unknown
	}
	w = w.Insert(len(w.Shape), length, w.Strides[rows]+w.Strides[columns])
	w = w.Narrow(rows, firstRow, 1).Narrow(columns, firstColumn, 1)
	return w.At(max(rows, columns), 0).At(min(rows, columns), 0), nil
}

// namedDiagonal returns the diagonal that an op's attributes offset, axis1 and axis2 name.
func namedDiagonal(in *op.Args, w strided.Window) (strided.Window, error) {
	return diagonalOf(w, in.Int("offset"), in.Int("axis1"), in.Int("axis2"))
}

var diagonal = declare.Op{
	Signature: "diagonal(Tensor x, int offset = 0, int axis1 = 0, int axis2 = 1) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "diagonal", Names: op.Names{"x": "Input"}}},
	InferMeta: func(m *op.Meta) error {
		line, err := namedDiagonal(m.Args, strided.Over(m.Shape("x")))
		m.Set("out", m.DType("x"), line.Shape)
		return err
	},
	Kernels: lowered(func(l *lowering.Call) error {
		line, err := namedDiagonal(l.Args, strided.Of(l.In("x")))
		strided.Yield(l, "out", l.In("x"), line)
		return err
	}),
	Gradient: adjoint.Picking,
}

var trace = declare.Op{
	Signature: "trace(Tensor x, int offset = 0, int axis1 = 0, int axis2 = 1) -> out",
	Legacy: []declare.Legacy{{
		Type:  "trace",
		Names: op.Names{"x": "Input"},
		Import: func(m *legacy.Import) {
			if x := m.Input("Input"); x != nil && m.Attrs["axis2"] != nil {
				m.Args["offset"] = legacyTraceOffset(m.Int("offset"), m.Int("axis1"), m.Int("axis2"), x.Type.Rank())
			}
		},
		Export: func(in *op.Args, m *legacy.Export) {
			m.Attrs["offset"] = ir.Int32(legacyTraceOffset(in.Int("offset"), in.Int("axis1"), in.Int("axis2"), in.Type("x").Rank()))
		},
	}},
	InferMeta: func(m *op.Meta) error {
		line, err := namedDiagonal(m.Args, strided.Over(m.Shape("x")))
		if err == nil {
			m.Set("out", m.DType("x"), line.Shape[:len(line.Shape)-1])
		}
		return err
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error {
		line, err := namedDiagonal(l.Args, strided.Of(l.In("x")))
		terms, rank, dtype := l.Temp(line.DType, line.Shape), len(line.Shape), lowering.ComputeType(line.DType)
		strided.Copy(l, strided.Of(terms), line)
		l.Emit(&driver.Reduce{
			DType: dtype, Reduction: driver.Sum, Axis: driver.Along(line.Shape, rank-1, rank),
			X: l.Cast(terms, dtype).Buffer, Out: l.OutAs("out", dtype).Buffer,
		})
		return err
	})},
	Gradient: gradTrace,
}

// legacyTraceOffset converts an offset either way: to Paddle 2 the earlier axis always holds the rows.
func legacyTraceOffset(offset, axis1, axis2, rank int) int {
	if rank > 0 && wrap(axis1, rank) > wrap(axis2, rank) {
		return -offset
	}
	return offset
}

var gradTrace = adjoint.Of(func(r adjoint.Rule) {
	x, where := r.In("x"), []any{r.Int("offset"), r.Int("axis1"), r.Int("axis2")}
	spread := r.D("out").Unsqueeze(x.Rank() - 2).Expand(x.Apply("diagonal", where...))
	r.Give("x", x.Zeros().Apply("fill_diagonal_tensor", append([]any{spread}, where...)...))
})

// diag makes a matrix of a vector, and a vector of a matrix.
var diag = declare.Op{
	Signature: "diag(Tensor x, int offset = 0, float padding_value = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "diag_v2"}, {Type: "diag", Names: op.Names{"x": "Diagonal"}}},
	InferMeta: func(m *op.Meta) error {
		x := m.Shape("x")
		if len(x) < 2 {
			side := sideFor(x.Len(), m.Int("offset"))
			m.Set("out", m.DType("x"), tensor.Shape{side, side})
			return nil
		}
		line, err := diagonalOf(strided.Over(x), m.Int("offset"), 0, 1)
		m.Set("out", m.DType("x"), line.Shape)
		return cmp.Or(infermeta.WantRank(m, "x", 0, 1, 2), err)
	},
	Decompose: decomposeDiag,
	Kernels: lowered(func(l *lowering.Call) error {
		x := l.In("x")
		if len(x.Shape) < 2 {
			strided.Fill(l, strided.Of(l.Out("out")), l.Scalar("padding_value"))
			return lowerOntoDiagonal(l, x, 0, 1)
		}
		line, err := diagonalOf(strided.Of(x), l.Int("offset"), 0, 1)
		strided.Yield(l, "out", x, line)
		return err
	}),
	Gradient: gradDiag,
}

// sideFor returns the side of the square matrix whose diagonal at offset has the given length.
func sideFor(length, offset int) int { return infermeta.Sum(length, max(offset, -offset)) }

// lowerOntoDiagonal writes values onto a diagonal of the result.
func lowerOntoDiagonal(l *lowering.Call, values driver.Tensor, rowAxis, columnAxis int) error {
	line, err := diagonalOf(strided.Of(l.Out("out")), l.Int("offset"), rowAxis, columnAxis)
	if err == nil {
		strided.Copy(l, line, strided.Of(values))
	}
	return err
}

var decomposeDiag = prim.One(func(in prim.Args) prim.Term {
	x, offset, padding := in.In("x"), in.Int("offset"), in.Float("padding_value")
	if x.Rank() == 2 {
		return x.Apply("diagonal", offset)
	}
	x = x.Along(0, 1)
	matrix := x.Apply("diag_embed", offset)
	if padding == 0 {
		return matrix
	}
	return x.Filled(x.Number(1)).Apply("diag_embed", offset).Choose(matrix, x.Number(padding))
})

var gradDiag = adjoint.Of(func(r adjoint.Rule) { r.GivePicked("x", ir.Named{"padding_value": 0}) })

var diagEmbed = declare.Op{
	Signature: "diag_embed(Tensor input, int offset = 0, int dim1 = -2, int dim2 = -1) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "diag_embed"}},
	InferMeta: func(m *op.Meta) error {
		x := m.Shape("input")
		axes, err := infermeta.Axes([]int{m.Int("dim1"), m.Int("dim2")}, len(x)+1)
		if err != nil || axes[0] == axes[1] {
			return fmt.Errorf("dim1 and dim2 are %d and %d, want two distinct axes of rank %d", m.Int("dim1"), m.Int("dim2"), len(x)+1)
		}
		side, out := sideFor(x[len(x)-1], m.Int("offset")), slices.Clone(x[:len(x)-1])
		m.Set("out", m.DType("input"), slices.Insert(slices.Insert(out, slices.Min(axes), side), slices.Max(axes), side))
		return nil
	},
	Kernels: lowered(func(l *lowering.Call) error {
		strided.Fill(l, strided.Of(l.Out("out")), tensor.Scalar(false))
		return lowerOntoDiagonal(l, l.In("input"), l.Int("dim1"), l.Int("dim2"))
	}),
	Gradient: gradDiagEmbed,
}

var gradDiagEmbed = adjoint.Of(func(r adjoint.Rule) {
	r.Give("input", r.D("out").Apply("diagonal", r.Int("offset"), r.Int("dim1"), r.Int("dim2")))
})

var fillDiagonalTensor = declare.Op{
	Signature: "fill_diagonal_tensor(Tensor x, Tensor y, int64 offset = 0, int dim1 = 0, int dim2 = 1) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "fill_diagonal_tensor"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		line, err := diagonalOf(strided.Over(m.Shape("x")), m.Int("offset"), m.Int("dim1"), m.Int("dim2"))
		if y := m.Shape("y"); err == nil && !infermeta.BroadcastsTo(y, line.Shape) {
			return fmt.Errorf("y has the shape %v, want %v", y, line.Shape)
		}
		return err
	},
	Kernels: lowered(func(l *lowering.Call) error {
		strided.Copy(l, strided.Of(l.Out("out")), strided.Of(l.In("x")))
		return lowerOntoDiagonal(l, l.InAs("y", l.DType("x")), l.Int("dim1"), l.Int("dim2"))
	}),
	Gradient: gradOverwrite("y"),
}

var fillDiagonal = declare.Op{
	Signature: "fill_diagonal(Tensor x, float value = 0, int offset = 0, bool wrap = false) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "fill_diagonal"}},
	InferMeta: inferMatrices,
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		out, offset := c.Result("out"), c.Int("offset")
		copy(out.Bytes(), c.Tensor("x").Bytes())
		value, columns, end := c.Scalar("value").As(out.DType()).Bytes(), out.Shape()[1], out.Len()
		if !c.Bool("wrap") {
			end = min(end, columns*columns)
		}
		step := infermeta.Sum(out.Shape().Strides()...)
		for i := 0; i < end; i += step {
			if column := i%columns + offset; column >= 0 && column < columns {
				copy(out.Bytes()[(i+offset)*len(value):], value)
			}
		}
		return nil
	})},
	Gradient: gradFillDiagonal,
}

// inferMatrices serves the ops that overwrite some elements of each matrix in x.
func inferMatrices(m *op.Meta) error {
	m.SetLike("out", "x")
	if x := m.Shape("x"); len(x) < 2 {
		return fmt.Errorf("x has the shape %v, want a rank of 2 or more", x)
	}
	return nil
}

var gradFillDiagonal = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.With(ir.Named{"x": r.D("out"), "value": 0})) })
