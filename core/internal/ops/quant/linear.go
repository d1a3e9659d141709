package quant

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/internal/legacy"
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

var (
	quantizeLinear   = linear("quantize_linear", "x", op.OnDevice(tensor.Floats, lowerQuantizeLinear))
	dequantizeLinear = linear("dequantize_linear", "scale", op.OnDevice(tensor.Reals, lowerDequantizeLinear))
)

// linear declares an op whose results have the dtype of the operand like. Paddle ignores zero_point and qmin.
func linear(name, like string, kernel op.Kernel) op.Def {
	return op.Def{
		Signature: name + `(Tensor x, Tensor scale, Tensor zero_point, Tensor? in_accum, Tensor? in_state, int quant_axis = 0,
			int bit_length = 8, int qmin = -128, int qmax = 127, int round_type = 0, bool is_test = true, bool only_observer = false)
			-> y, out_state, out_accum, out_scale`,
		InPlace: op.Names{"out_state": "in_state", "out_accum": "in_accum", "out_scale": "scale"},
		Legacy:  []op.Legacy{{Type: name, Import: importBounds, Export: exportBounds}},
		InferMeta: func(m *op.Meta) error {
			m.Set("y", m.DType(like), m.Shape("x"))
			m.Set("out_scale", m.DType(like), tensor.Shape{m.Shape("scale").Len()})
			return cmp.Or(
				infermeta.WantDType(m, "scale", tensor.Floats),
				wantScales(m.Args, "scale", m.Shape("scale"), quantAxis(m.Args)),
				inferAverage(m, m.DType(like)),
			)
		},
		Kernels: []op.Kernel{kernel},
	}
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

func lowerQuantizeLinear(l *op.Lowering) error {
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

func lowerDequantizeLinear(l *op.Lowering) error {
	keepAverage(l)
	l.Forward("out_scale", l.In("scale"))
	if l.Bool("only_observer") {
		l.Forward("y", l.In("x"))
	} else {
		dequantize(l, "y", l.In("scale"), quantAxis(l.Args), l.Float("qmax"))
	}
	return nil
}

func exportBounds(in *op.Args, m *legacy.Export) {
	if top := float64(topOf(in.Int("bit_length"))); in.Float("qmax") != top || in.Float("qmin") != -top-1 {
		m.Refuse("qmin and qmax are not those of bit_length")
	}
	m.Handle("qmin", "qmax")
}
