package create

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var oneHotNames = op.Names{"num_classes": "depth_tensor|depth"}

var oneHot = declare.Op{
	Signature: "one_hot(Tensor x, Scalar(int) num_classes) -> out",
	Legacy: []declare.Legacy{
		{Type: "one_hot_v2", Names: oneHotNames, Import: importOneHot},
		{Type: "one_hot", Names: oneHotNames, Import: func(m *legacy.Import) {
			m.Args["x"] = m.B.Value("squeeze", m.Input("X"), []int{-1}) // its classes end in an axis of 1
			importOneHot(m)
		}},
	},
	InferMeta: func(m *op.Meta) error {
		classes, err := infermeta.Size(m, "num_classes")
		m.Set("out", tensor.Float32, append(slices.Clone(m.Shape("x")), classes))
		return err
	},
	Symbolic:  func(o *symbolic.Op) { o.Set("out", append(o.Dims("x"), o.Extents("num_classes")...)...) },
	Decompose: decomposeOneHot,
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		out, classes := op.Out[float32](c, "out"), c.Int("num_classes")
		for i, class := range c.Ints("x") {
			if class < 0 || class >= classes {
				return fmt.Errorf("x holds the class %d, want from 0 to %d", class, classes-1)
			}
			out[i*classes+class] = 1
		}
		return nil
	})},
}

// importOneHot adds what PIR's op lacks: a dtype, and rows of zeros for classes that are out of range.
func importOneHot(m *legacy.Import) {
	x, _ := m.Args["x"].(*ir.Value)
	var out *ir.Value
	if x != nil && m.Bool("allow_out_of_range") {
		classes := m.B.Value("arange", 0, m.Args["num_classes"], 1, x.Type.DType)
		out = m.B.Value("equal", m.B.Value("unsqueeze", x, []int{-1}), classes)
	} else {
		out = m.B.Value("one_hot", m.Args)
	}
	dtype := tensor.Float32
	if m.Attrs["dtype"] != nil {
		dtype = legacy.DType(m.Int("dtype"))
	}
	if out.Type.DType != dtype {
		out = m.B.Value("cast", out, dtype)
	}
	m.SetOutput("Out", out)
}

var decomposeOneHot = prim.One(func(in prim.Args) prim.Term {
	x := in.In("x").As(tensor.Int64)
	return x.Unsqueeze(x.Rank()).Zip("equal", upTo(in, "num_classes"))
})

var sequenceMask = declare.Op{
	Signature: "sequence_mask(Tensor x, Scalar(int) max_len = -1, DataType out_dtype = int64) -> y",
	Legacy:    []declare.Legacy{{Type: "sequence_mask", Names: op.Names{"max_len": "MaxLenTensor|maxlen"}}},
	Takes:     declare.Takes{"max_len": declare.Int32},
	InferMeta: func(m *op.Meta) error {
		width := tensor.Unknown
		if m.Known("max_len") {
			width = m.Int("max_len")
		}
		m.Set("y", m.DataType("out_dtype"), append(slices.Clone(m.Shape("x")), width))
		return nil
	},
	Symbolic: func(o *symbolic.Op) {
		width := o.Number("max_len").Int()
		o.Set("y", append(o.Dims("x"), dim.Select(dim.Ge(width, dim.Of(0)), width, dim.Expr{}))...)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Reals, runSequenceMask)},
}

// runSequenceMask takes the greatest length for a negative max_len.
func runSequenceMask(c *op.Call) error {
	lengths, width := c.Floats("x"), c.Int("max_len")
	if width < 0 {
		width = int(slices.Max(append(lengths, 0)))
	}
	mask := op.Into[bool](c, c.Allocate("y", append(slices.Clone(c.Shape("x")), width)...))
	for row, length := range lengths {
		for i := 0; i < width && float64(i) < length; i++ {
			mask[row*width+i] = true
		}
	}
	return nil
}
