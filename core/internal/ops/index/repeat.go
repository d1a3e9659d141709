package index

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var repeatInterleave = declare.Op{
	Signature: "repeat_interleave(Tensor x, int repeats, int axis = 0, int64 output_size = -1) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{{
		Type:     "repeat_interleave",
		Names:    op.Names{"repeats": "Repeats", "axis": "dim"},
		Defaults: ir.Attrs{"Repeats": ir.Int32(0)},
		Import: func(m *legacy.Import) {
			if repeats := m.Input("RepeatsTensor"); repeats != nil {
				m.SetOutput("Out", m.B.Value("repeat_interleave_with_tensor_index", m.Input("X"), repeats, m.Int("dim")))
			}
		},
	}},
	InferMeta: func(m *op.Meta) error {
		axis, err := axisOf(m, "x")
		if err != nil {
			return err
		}
		x := m.Shape("x")
		m.Set("out", m.DType("x"), infermeta.With(x, axis, infermeta.Product(x[axis], m.Int("repeats"))))
		return infermeta.WantSizes("repeats", m.Int("repeats"))
	},
	Symbolic: func(o *symbolic.Op) {
		x := o.Dims("x")
		axis := o.Axis("axis", len(x))
		o.Set("out", symbolic.With(x, axis, x[axis].Times(o.Int("repeats")))...)
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
		x := l.In("x")
		axis := along(x.Shape, l.Int("axis"))
		rows := strided.Of(x.Reshaped(axis.Outer*axis.Extent, axis.Inner))
		strided.Yield(l, "out", x, rows.Insert(1, l.Int("repeats"), 0))
		return nil
	})},
	Gradient: adjoint.Picking,
}

var repeatInterleaveByTensor = declare.Op{
	Signature: "repeat_interleave_with_tensor_index(Tensor x, Tensor repeats, int axis = 0, int64 output_size = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "repeat_interleave", WriteOnly: true, Names: op.Names{"repeats": "RepeatsTensor", "axis": "dim"}}},
	InferMeta: func(m *op.Meta) error {
		axis, err := axisOf(m, "x")
		if err != nil {
			return err
		}
		x, size := m.Shape("x"), tensor.Unknown
		if m.Known("repeats") {
			repeats := m.Ints("repeats")
			size, err = infermeta.Sum(repeats...), infermeta.WantSizes("repeats", repeats...)
		}
		m.Set("out", m.DType("x"), infermeta.With(x, axis, size))
		return cmp.Or(err, wantIndices(m, "repeats"), infermeta.WantShape(m, "repeats", x[axis]))
	},
	Kernels: onHost(tensor.AllDTypes, func(c *op.Call) error {
		out, axis := c.Result("out"), along(c.Shape("x"), c.Int("axis"))
		if out.Len() == 0 {
			return nil
		}
		picked := memory.Make[int](along(out.Shape(), c.Int("axis")).Extent)[:0]
		for position, count := range c.Ints("repeats") {
			for range count {
				picked = append(picked, position)
			}
		}
		takeRows(c, out, c.Tensor("x"), rowsAlong(axis, picked), axis.Inner)
		return nil
	}),
	Gradient: adjoint.Picking,
}
