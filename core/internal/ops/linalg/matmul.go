package linalg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var matmul = declare.Op{
	Signature: "matmul(Tensor x, Tensor y, bool transpose_x = false, bool transpose_y = false) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{
		{Type: "matmul_v2", Names: op.Names{"transpose_x": "trans_x", "transpose_y": "trans_y"}, Export: legacy.RefuseEmpty},
		{
			Type: "matmul", Names: op.Names{"transpose_x": "transpose_X", "transpose_y": "transpose_Y"},
			Defaults: ir.Attrs{"alpha": ir.Float32(1)}, Import: importMatmul,
		},
	},
	InferMeta:    inferMatmul,
	Symbolic:     func(o *symbolic.Op) { o.Set("out", MatmulDims(o)...) },
	Kernels:      []op.Kernel{lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error { return LowerMatmul(l, driver.Epilogue{}) })},
	Gradient:     gradMatmul,
	Shard:        shardMatmul,
	WithEpilogue: "fused.matmul",
	Speculatable: true,
}

func inferMatmul(m *op.Meta) error {
	return setMatmulResult(m, "x", "y", transposes{m.Bool("transpose_x"), m.Bool("transpose_y")})
}

// MatmulShape returns the shape of the result of an op that has matmul's operands, attributes and result.
func MatmulShape(in *op.Args) (tensor.Shape, error) {
	p, err := pair(in.Shape("x"), in.Shape("y"), transposes{in.Bool("transpose_x"), in.Bool("transpose_y")})
	return p.out, err
}

// LowerMatmul is the kernel of such an op. The epilogue's buffers hold the result's [lowering.ComputeType].
func LowerMatmul(l *lowering.Call, epilogue driver.Epilogue) error {
	x, y, out := factors(l, "x", "y")
	return multiply(l, out, x, y, transposes{l.Bool("transpose_x"), l.Bool("transpose_y")}, epilogue)
}

// transposes says which operands of a matmul are transposed. Those of rank 1 never are.
type transposes struct{ x, y bool }

// A stackView is a factor seen as a stack of matrices.
type stackView struct {
	batch                   tensor.Shape
	rows, columns           int
	rowStride, columnStride int
}

func viewStack(shape tensor.Shape, transposed bool) stackView {
	last := len(shape) - 1
	rows, columns := shape[last-1], shape[last]
	if transposed {
		return stackView{batch: shape[:last-1], rows: columns, columns: rows, rowStride: 1, columnStride: columns}
	}
	return stackView{batch: shape[:last-1], rows: rows, columns: columns, rowStride: columns, columnStride: 1}
}

// over returns the strides that repeat the stack over a batch of the given rank.
func (s stackView) over(buffer driver.Buffer, rank int) driver.View {
	view := driver.Broadcast(buffer, s.batch, rank)
	for i := range view.Strides {
		view.Strides[i] *= s.rows * s.columns
	}
	view.Strides = append(view.Strides, s.rowStride, s.columnStride)
	return view
}

// A pairing is how the operands of a matmul fit together.
type pairing struct {
	a, b       stackView
	batch, out tensor.Shape
}

// pair takes a vector on the left as a row and on the right as a column; the result lacks that dimension.
func pair(x, y tensor.Shape, t transposes) (pairing, error) {
	if len(x) == 0 || len(y) == 0 {
		return pairing{}, fmt.Errorf("the factors have the shapes %v and %v, want ranks of at least 1", x, y)
	}
	p := pairing{a: viewStack(tensor.Shape{1, x[0]}, false), b: viewStack(tensor.Shape{y[0], 1}, false)}
	var sides tensor.Shape
	if len(x) > 1 {
		p.a = viewStack(x, t.x)
		sides = append(sides, p.a.rows)
	}
	if len(y) > 1 {
		p.b = viewStack(y, t.y)
		sides = append(sides, p.b.columns)
	}
	if !infermeta.Agree(p.a.columns, p.b.rows) {
		return p, fmt.Errorf("cannot multiply %v by %v: %d columns meet %d rows", x, y, p.a.columns, p.b.rows)
	}
	var err error
	if p.batch, err = infermeta.Broadcast(p.a.batch, p.b.batch); err != nil {
		return p, fmt.Errorf("cannot multiply %v by %v: %w", x, y, err)
	}
	p.out = slices.Concat(p.batch, sides)
	return p, nil
}

// setMatmulResult gives the result out the type of the product of two operands.
func setMatmulResult(m *op.Meta, x, y string, t transposes) error {
	p, err := pair(m.Shape(x), m.Shape(y), t)
	m.Set("out", m.DType(x), p.out)
	return cmp.Or(err, wantDTypeOf(m, x, y))
}

// wantDTypeOf checks that the other operands have the dtype of the first.
func wantDTypeOf(m *op.Meta, first string, others ...string) error {
	for _, name := range others {
		if err := infermeta.WantDType(m, name, tensor.Only(m.DType(first))); err != nil {
			return err
		}
	}
	return nil
}

// factors returns two operands and the result out, in the type in which they are multiplied.
func factors(l *lowering.Call, left, right string) (x, y, out driver.Tensor) {
	dtype := lowering.ComputeType(l.ResultType("out").DType)
	return l.InAs(left, dtype), l.InAs(right, dtype), l.OutAs("out", dtype)
}

// multiply emits the GEMM of x and y. The shape of out does not matter.
func multiply(l *lowering.Call, out, x, y driver.Tensor, t transposes, epilogue driver.Epilogue) error {
	p, err := pair(x.Shape, y.Shape, t)
	if err != nil {
		return err
	}
	if p.b.batch.Len() == 1 && p.a.columnStride == 1 && p.a.rowStride == p.a.columns {
		// A stack times one matrix is one tall GEMM, which reads that matrix once.
		p.a.rows *= p.batch.Len()
		p.a.batch, p.b.batch, p.batch = nil, nil, nil
	}
	rank := len(p.batch)
	l.Emit(&driver.GEMM{
		DType: out.DType, Batch: p.batch, M: p.a.rows, N: p.b.columns, K: p.a.columns,
		A: p.a.over(x.Buffer, rank), B: p.b.over(y.Buffer, rank),
		Out:      driver.Dense(out.Buffer, slices.Concat(p.batch, tensor.Shape{p.a.rows, p.b.columns})),
		Epilogue: epilogue,
	})
	return nil
}

func importMatmul(m *legacy.Import) {
	if m.Emit() == nil {
		return
	}
	if alpha := m.Float("alpha"); alpha != 1 {
		m.SetOutput("Out", m.B.Value("scale", m.Output("Out"), alpha))
	}
}

var gradMatmul = adjoint.Of(func(r adjoint.Rule) {
	x, y, d := r.In("x"), r.In("y"), r.D("out")
	flipX, flipY := r.Bool("transpose_x") && x.Rank() > 1, r.Bool("transpose_y") && y.Rank() > 1
	if y.Rank() == 1 {
		y, d = y.Apply("unsqueeze", []int{1}), d.Apply("unsqueeze", []int{d.Rank()})
	}
	if x.Rank() == 1 {
		x, d = x.Apply("unsqueeze", []int{0}), d.Apply("unsqueeze", []int{d.Rank() - 1})
	}
	give := func(name string, operand, other, gradient prim.Term) {
		gradient = gradient.SumTo(operand, append(slices.Clone(other.Value.Type.Shape[:other.Rank()-2]), 1, 1))
		if r.Type(name).Rank() == 1 {
			gradient = gradient.ReshapeTo(-1)
		}
		r.Give(name, gradient)
	}
	if flipX {
		give("x", x, y, y.Apply("matmul", d, flipY, true))
	} else {
		give("x", x, y, d.Apply("matmul", y, false, !flipY))
	}
	if y.Rank() == 2 && x.Rank() > 2 && !flipX { // one matmul over all the rows, in place of one for each batch and a sum
		x, d = x.Apply("flatten", 0, x.Rank()-2), d.Apply("flatten", 0, d.Rank()-2)
	}
	if flipY {
		give("y", y, x, d.Apply("matmul", x, true, flipX))
	} else {
		give("y", y, x, x.Apply("matmul", d, !flipX, false))
	}
})

// shardMatmul leaves a partial sum where the inner axis is cut.
func shardMatmul(in *op.Args, r *spmd.Rule) {
	x, y := in.Shape("x"), in.Shape("y")
	batch := spmd.Numbered(max(len(x), len(y), 2) - 2)
	rows, inner, columns := len(batch), len(batch)+1, len(batch)+2
	factor := func(shape []int, transposed bool, first, second int) spmd.Axes {
		if len(shape) == 1 {
			return spmd.Axes{inner}
		}
		if transposed {
			first, second = second, first
		}
		return append(batch.Broadcast(shape[:len(shape)-2]), first, second)
	}
	r.In("x", factor(x, in.Bool("transpose_x"), rows, inner))
	r.In("y", factor(y, in.Bool("transpose_y"), inner, columns))
	out := batch
	if len(x) > 1 {
		out = append(out, rows)
	}
	if len(y) > 1 {
		out = append(out, columns)
	}
	r.Out("out", out)
}

// MatmulDims is [MatmulShape] for symbolic dimensions.
func MatmulDims(o *symbolic.Op) []dim.Expr {
	return productDims(o, "x", "y", transposes{o.Bool("transpose_x"), o.Bool("transpose_y")})
}

func productDims(o *symbolic.Op, x, y string, t transposes) []dim.Expr {
	// Each factor is a batch, the axis that is summed over, and the one that stays unless the factor is a vector.
	split := func(dims []dim.Expr, sumsLast bool) (batch []dim.Expr, depth dim.Expr, side []dim.Expr) {
		switch last := len(dims) - 1; {
		case last == 0:
			return nil, dims[0], nil
		case sumsLast:
			return dims[:last-1], dims[last], dims[last-1 : last]
		default:
			return dims[:last-1], dims[last-1], dims[last:]
		}
	}
	xBatch, xDepth, rows := split(o.Dims(x), !t.x)
	yBatch, yDepth, columns := split(o.Dims(y), t.y)
	out := slices.Concat(o.Broadcast(xBatch, yBatch), rows, columns)
	o.Work(dim.Product(out...), o.Unify(xDepth, yDepth))
	return out
}
