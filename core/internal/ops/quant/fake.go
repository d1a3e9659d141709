package quant

import (
	"cmp"
	"errors"
	"fmt"

	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A quantizer is an op that finds a scale for x, and rounds x by it.
type quantizer struct {
	name, params, results string
	restores              bool
	inPlace               op.Names
	// infer checks and sets whatever is not x, out or out_scale. It may be nil.
	infer func(m *op.Meta) error
	scale func(l *lowering.Call, x driver.Tensor) (driver.Tensor, error)
}

func absMaxQuantizers() []declare.Op {
	const (
		whole    = "int bit_length = 8, int round_type = 1"
		channels = whole + ", int quant_axis = 0"
	)
	measure := func(l *lowering.Call, x driver.Tensor) (driver.Tensor, error) {
		return absMax(l, x, quantAxis(l.Args)), nil
	}
	return quantizerOps(
		quantizer{name: "fake_quantize_abs_max", params: whole, scale: measure},
		quantizer{name: "fake_quantize_dequantize_abs_max", params: whole, scale: measure, restores: true},
		quantizer{name: "fake_channel_wise_quantize_abs_max", params: channels + ", bool is_test = false", scale: measure},
		quantizer{name: "fake_channel_wise_quantize_dequantize_abs_max", params: channels, scale: measure, restores: true},
	)
}

// trackingQuantizers follow the scale while a model trains, and afterwards use the one that they are given.
func trackingQuantizers() []declare.Op {
	const options = "int bit_length = 8, bool is_test = false, int round_type = 1"
	average := quantizer{
		name:   "fake_quantize_moving_average_abs_max",
		params: "Tensor in_scale, Tensor? in_accum, Tensor? in_state, float moving_rate = 0.9, " + options, results: ", out_state, out_accum",
		inPlace: op.Names{"out_scale": "in_scale"}, scale: averageScale,
		infer: func(m *op.Meta) error { return inferAverage(m, m.DType("x")) },
	}
	restored := average
	restored.name, restored.restores = "fake_quantize_dequantize_moving_average_abs_max", true
	ranged := quantizer{
		name:   "fake_quantize_range_abs_max",
		params: "Tensor in_scale, Tensor? iter, int window_size = 10000, " + options, results: ", out_scales",
		inPlace: average.inPlace, scale: rangeScale, infer: inferRange,
	}
	return append(quantizerOps(average, restored, ranged), scaleObserver)
}

func quantizerOps(quantizers ...quantizer) []declare.Op {
	defs := make([]declare.Op, len(quantizers))
	for i, q := range quantizers {
		defs[i] = declare.Op{
			Signature: q.name + "(Tensor x, " + q.params + ") -> out, out_scale" + q.results,
			InPlace:   q.inPlace,
			Legacy:    []declare.Legacy{{Type: q.name}},
			Takes:     declare.Takes{"in_scale": declare.LikeX},
			InferMeta: q.inferMeta,
			Symbolic:  dimsQuantized,
			Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, q.lower)},
		}
		if q.restores { // As in Paddle, the gradient passes straight through the rounding.
			defs[i].Gradient = adjoint.Identity
		}
		if q.restores && !strings.Contains(q.params, "quant_axis") {
			defs[i].NHWC = nhwc.AnyOrder
		}
	}
	return defs
}

func quantAxis(in *op.Args) int {
	if in.Schema.Param("quant_axis") == nil {
		return wholeTensor
	}
	return in.Int("quant_axis")
}

func (q quantizer) inferMeta(m *op.Meta) error {
	count, err := scaleCount(m.Args, quantAxis(m.Args))
	m.SetLike("out", "x")
	m.Set("out_scale", m.DType("x"), tensor.Shape{count})
	if q.infer != nil {
		err = cmp.Or(wantScales(m.Args, "in_scale", m.Shape("in_scale"), wholeTensor), q.infer(m))
	}
	return cmp.Or(err, wantBits("bit_length", m.Int("bit_length")))
}

func (q quantizer) lower(l *lowering.Call) error {
	x := input(l)
	scale, err := q.scale(l, x)
	if err != nil {
		return err
	}
	l.Forward("out_scale", scale)
	grid{top: topOf(l.Int("bit_length")), restores: q.restores}.quantize(l, "out", x, along(scale, x, quantAxis(l.Args)))
	return nil
}

func averageScale(l *lowering.Call, x driver.Tensor) (driver.Tensor, error) {
	if !l.Bool("is_test") {
		return updateAverage(l, x, l.Float("moving_rate"))
	}
	keepAverage(l)
	return l.InAs("in_scale", x.DType), nil
}

func inferRange(m *op.Meta) error {
	size := m.Int("window_size")
	if size < 1 {
		return fmt.Errorf("window_size is %d, want at least 1", size)
	}
	m.Set("out_scales", m.DType("x"), tensor.Shape{size})
	return nil
}

// rangeScale starts from an empty window of past scales, since that is no operand.
func rangeScale(l *lowering.Call, x driver.Tensor) (driver.Tensor, error) {
	last := l.InAs("in_scale", x.DType).Reshaped()
	strided.ClearIfWanted(l, "out_scales")
	if l.Bool("is_test") {
		return last, nil
	}
	if !l.Has("iter") || l.Int("iter") < 0 {
		return last, errors.New("is_test is false, so iter is needed, and must not be negative")
	}
	current := absMax(l, x, wholeTensor)
	if l.Wanted("out_scales") {
		slot := strided.Of(l.Out("out_scales")).Narrow(0, l.Int("iter")%l.Int("window_size"), 1)
		strided.Copy(l, slot, strided.Of(l.Cast(current, slot.DType)))
	}
	return l.Compute(l.Temp(x.DType, current.Shape), func(e *driver.Expr, in []driver.Term) { e.Apply(driver.Max, in[0], in[1]) }, last, current), nil
}

// scaleObserver only records the scale of x, for a later step of quantisation.
var scaleObserver = declare.Op{
	Signature: `moving_average_abs_max_scale(Tensor x, Tensor? in_accum, Tensor? in_state, float moving_rate = 0.9, bool is_test = false)
		-> out, out_scale, out_state, out_accum`,
	InPlace: op.Names{"out_state": "in_state", "out_accum": "in_accum"},
	Legacy:  []declare.Legacy{{Type: "moving_average_abs_max_scale"}},
	Save:    saveAverage,
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		m.Set("out_scale", m.DType("x"), tensor.Shape{1})
		return inferAverage(m, m.DType("x"))
	},
	Symbolic: dimsQuantized,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		l.Forward("out", l.In("x"))
		if l.Bool("is_test") {
			keepAverage(l)
			strided.ClearIfWanted(l, "out_scale")
			return nil
		}
		scale, err := updateAverage(l, input(l), l.Float("moving_rate"))
		if err == nil {
			l.Forward("out_scale", scale)
		}
		return err
	})},
}

func dimsQuantized(o *symbolic.Op) {
	o.Single("in_scale", "in_state", "in_accum")
	x := o.Dims("x")
	o.Set("out", x...)
	if axis := quantAxis(o.Args); axis >= 0 && axis < len(x) {
		o.Set("out_scale", x[axis])
	}
}
