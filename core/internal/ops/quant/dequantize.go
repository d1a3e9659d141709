package quant

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func dequantizers() []declare.Op {
	return []declare.Op{wholeDequantizer("fake_dequantize_max_abs"), wholeDequantizer("dequantize_abs_max"), channelDequantizer}
}

func wholeDequantizer(name string) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor x, Tensor scale, float max_range) -> out",
		Legacy:    []declare.Legacy{{Type: name}},
		InferMeta: func(m *op.Meta) error {
			m.Set("out", m.DType("scale"), m.Shape("x"))
			return cmp.Or(infermeta.WantDType(m, "scale", tensor.Floats), wantScales(m.Args, "scale", m.Shape("scale"), wholeTensor))
		},
		Symbolic: func(o *symbolic.Op) {
			symbolic.Unchanged(o)
			o.Single("scale")
		},
		Kernels: []op.Kernel{lowering.Kernel(tensor.Reals, func(l *lowering.Call) error {
			dequantize(l, l.In("scale"), wholeTensor, l.Float("max_range"))
			return nil
		})},
	}
}

// dequantize writes x·scale/top, with the scales along an axis.
func dequantize(l *lowering.Call, scales driver.Tensor, axis int, top float64) {
	dtype := lowering.ComputeType(l.ResultType("out").DType)
	x := l.InAs("x", dtype)
	l.Compute(l.OutAs("out", dtype), func(e *driver.Expr, in []driver.Term) {
		restore(e, in[0], in[1], top)
	}, x, along(l.Cast(scales, dtype), x, axis))
}

// channelDequantizer takes the scales of a weight's channels and, if x is a layer's result, that of the layer's input.
var channelDequantizer = declare.Op{
	Signature: `fake_channel_wise_dequantize_max_abs(Tensor x, Tensor[] scales, int[] quant_bits = {8}, int quant_axis = 0,
		int x_num_col_dims = 1) -> out`,
	Legacy:    []declare.Legacy{{Type: "fake_channel_wise_dequantize_max_abs"}},
	InferMeta: inferChannelDequantize,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerChannelDequantize)},
}

func channelAxis(in *op.Args) int {
	if len(in.Types("scales")) == 2 {
		return max(in.Int("x_num_col_dims"), 1)
	}
	return in.Int("quant_axis")
}

func inferChannelDequantize(m *op.Meta) error {
	scales, bits := m.Types("scales"), m.Ints("quant_bits")
	if len(scales) < 1 || len(scales) > 2 || len(bits) < len(scales) {
		return fmt.Errorf("there are %d scales and %d quant_bits, want one or two of each", len(scales), len(bits))
	}
	m.SetLike("out", "x")
	for i, axis := range []int{channelAxis(m.Args), wholeTensor}[:len(scales)] {
		if err := cmp.Or(wantBits("quant_bits", bits[i]), wantScales(m.Args, "scales", scales[i].Shape, axis)); err != nil {
			return err
		}
	}
	return nil
}

func lowerChannelDequantize(l *lowering.Call) error {
	dtype, given, bits := lowering.ComputeType(l.DType("x")), l.Ins("scales"), l.Ints("quant_bits")
	scales, top := l.Cast(given[0], dtype), topOf(bits[0])
	if len(given) == 2 {
		top *= topOf(bits[1])
		scales = l.Compute(l.Temp(dtype, scales.Shape), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Mul, in[0], in[1])
		}, scales, l.Cast(given[1], dtype).Reshaped())
	}
	dequantize(l, scales, channelAxis(l.Args), top)
	return nil
}
