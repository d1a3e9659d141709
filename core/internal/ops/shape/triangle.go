package shape

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var tril = declare.Op{
	Signature: "tril(Tensor x, int diagonal = 0) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy: []declare.Legacy{{Type: "tril_triu", Defaults: ir.Attrs{"lower": ir.Bool(true)}, Import: func(m *legacy.Import) {
		if !m.Bool("lower") {
			m.SetOutput("Out", m.B.Value("triu", m.Args))
		}
	}}},
	InferMeta: inferMatrices,
	Symbolic:  symbolic.Unchanged,
	Kernels:   keepColumns(func(onDiagonal, _ int) (first, end int) { return 0, onDiagonal + 1 }),
	Gradient:  adjoint.Symmetric,
	Shard:     shardMatrices,
}

var triu = declare.Op{
	Signature: "triu(Tensor x, int diagonal = 0) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "tril_triu", WriteOnly: true, Defaults: ir.Attrs{"lower": ir.Bool(false)}}},
	InferMeta: inferMatrices,
	Symbolic:  symbolic.Unchanged,
	Kernels:   keepColumns(func(onDiagonal, columns int) (first, end int) { return onDiagonal, columns }),
	Gradient:  adjoint.Symmetric,
	Shard:     shardMatrices,
}

// keepColumns returns the kernel that keeps a range of each row, given the column in which the row meets the diagonal.
func keepColumns(kept func(onDiagonal, columns int) (first, end int)) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		x, out, offset := c.Tensor("x"), c.Result("out").Bytes(), c.Int("diagonal")
		shape, size := x.Shape(), x.DType().Size()
		rows, columns := shape[len(shape)-2], shape[len(shape)-1]
		c.For(x.Len()/max(columns, 1), columns, func(start, stop int) {
			for row := start; row < stop; row++ {
				first, end := kept(row%rows+offset, columns)
				if first, end = max(first, 0), min(end, columns); first < end {
					at := (row*columns + first) * size
					copy(out[at:][:(end-first)*size], x.Bytes()[at:])
				}
			}
		})
		return nil
	})}
}

// shardMatrices cuts a stack of matrices, and not the matrices.
func shardMatrices(in *op.Args, r *spmd.Rule) {
	spmd.Alike(in, r, firstAxes(in).Keeping(-2, -1))
}
