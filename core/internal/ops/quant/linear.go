package quant

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The values of qmax by which Paddle asks for 8-bit floats in place of integers.
const (
	float8E4M3Max = 448
	float8E5M2Max = 57344
)

// trainingRate is the weight of the past in quantize_linear's moving average.
const trainingRate = 0.9

var quantizeLinear = linear("quantize_linear", declare.Legacy{Type: "quantize_linear", Import: importBounds, Export: exportBounds})

// dequantizeLinear quantises too, whatever its name says: Paddle 3 binds it to the kernel of quantize_linear.
// The legacy op does dequantise, and is translated to the ops that do.
var dequantizeLinear = linear("dequantize_linear",
	declare.Legacy{Type: "quantize_linear", Export: exportBounds, WriteOnly: true},
	declare.Legacy{Type: "dequantize_linear", Import: importDequantizeLinear},
)

// linear declares an op that quantises by a given scale. Paddle ignores zero_point and qmin.
func linear(name string, forms ...declare.Legacy) declare.Op {
	return declare.Op{
		Signature: name + `(Tensor x, Tensor scale, Tensor zero_point, Tensor? in_accum, Tensor? in_state, int quant_axis = 0,
			int bit_length = 8, int qmin = -128, int qmax = 127, int round_type = 0, bool is_test = true, bool only_observer = false)
			-> y, out_state, out_accum, out_scale`,
		InPlace: op.Names{"out_state": "in_state", "out_accum": "in_accum", "out_scale": "scale"},
		Legacy:  forms,
		Takes:   declare.Takes{"scale": declare.LikeX},
		Save:    saveAverage,
		InferMeta: func(m *op.Meta) error {
			m.SetLike("y", "x")
			m.Set("out_scale", m.DType("x"), tensor.Shape{m.Shape("scale").Len()})
			return cmp.Or(wantScales(m.Args, "scale", m.Shape("scale"), quantAxis(m.Args)), inferAverage(m, m.DType("x")))
		},
		Symbolic: func(o *symbolic.Op) {
			x, scales := o.Dims("x"), dim.Product(o.Dims("scale")...)
			if axis := quantAxis(o.Args); axis >= 0 && axis < len(x) {
				o.Unify(x[axis], scales)
			} else {
				o.Single("scale")
			}
			o.Single("in_state", "in_accum")
			o.Set("y", x...)
			o.Set("out_scale", scales)
		},
		Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, lowerQuantizeLinear)},
	}
}

func importDequantizeLinear(m *legacy.Import) {
	b, y, scale := m.B, m.Input("X"), m.Input("Scale")
	if y == nil || scale == nil {
		b.Fail(errors.New("it needs the inputs X and Scale"))
		return
	}
	if m.Bool("only_observer") {
		m.SetOutput("Y", y)
		return
	}
	if y.Type.DType != scale.Type.DType {
		y = b.Value("cast", y, scale.Type.DType)
	}
	bits := cmp.Or(m.Int("bit_length"), 8)
	top := cmp.Or(m.Float("qmax"), topOf(bits))
	if axis := m.Int("quant_axis"); axis < 0 {
		y = b.Value("fake_dequantize_max_abs", y, scale, top)
	} else {
		if top != topOf(bits) {
			scale = b.Value("scale", scale, topOf(bits)/top)
		}
		y = b.Value("fake_channel_wise_dequantize_max_abs", y, []*ir.Value{scale}, []int{bits}, axis)
	}
	m.SetOutput("Y", y)
}

// importBounds derives qmin and qmax, which files from before Paddle 3 lack.
func importBounds(m *legacy.Import) {
	bits := m.Int("bit_length")
	if m.Attrs["qmax"] != nil || m.Attrs["bit_length"] == nil {
		return
	}
	m.B.Fail(wantBits("bit_length", bits))
	m.Args["qmin"], m.Args["qmax"] = -topOf(bits)-1, topOf(bits)
}

func lowerQuantizeLinear(l *lowering.Call) error {
	x, axis, top := input(l), quantAxis(l.Args), l.Int("qmax")
	scale := l.InAs("scale", x.DType)
	switch {
	case l.Bool("is_test"):
		keepAverage(l)
	case axis >= 0:
		keepAverage(l)
		scale = absMax(l, x, axis)
	default:
		var err error
		if scale, err = updateAverage(l, x, trainingRate); err != nil {
			return err
		}
	}
	l.Forward("out_scale", scale)
	switch {
	case l.Bool("only_observer"):
		l.Forward("y", x)
	case l.Int("round_type") == 0 && (top == float8E4M3Max || top == float8E5M2Max):
		return fmt.Errorf("qmax is %d, which asks for 8-bit floats; only integers are supported", top)
	default:
		grid{top: float64(top)}.quantize(l, "y", x, along(scale, x, axis))
	}
	return nil
}

func exportBounds(in *op.Args, m *legacy.Export) {
	if top := topOf(in.Int("bit_length")); in.Float("qmax") != top || in.Float("qmin") != -top-1 {
		m.Refuse("qmin and qmax are not those of bit_length")
	}
	m.Handle("qmin", "qmax")
}
