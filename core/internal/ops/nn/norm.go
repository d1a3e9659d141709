package nn

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var layerNorm = declare.Op{
	Signature: `layer_norm(Tensor x, Tensor? scale, Tensor? bias, float epsilon = 1e-5, int begin_norm_axis = 1)
		-> out, intermediate mean, intermediate variance`,
	Legacy: []declare.Legacy{{Type: "layer_norm", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error {
		rows, err := inferRows(m, "scale", "bias")
		m.Set("mean", lowering.ComputeType(m.DType("x")), rows)
		m.Set("variance", lowering.ComputeType(m.DType("x")), rows)
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		rows := rowDims(o, "scale", "bias")
		o.Set("mean", rows...)
		o.Set("variance", rows...)
	},
	Decompose: decomposeLayerNorm,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		step := rowNorm(l, l.InAs("x", lowering.ComputeType(l.DType("x"))), "scale", "bias")
		if l.Wanted("mean") {
			step.Mean = l.Out("mean").Buffer
		}
		if l.Wanted("variance") {
			step.Variance = l.Out("variance").Buffer
		}
		l.Emit(step)
		return nil
	})},
	Shard: shardLayerNorm,
}

var decomposeLayerNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, axis := in.Wide("x"), normAxis(in.Args)
	m, rows := momentsOf(x, prim.Span(axis, x.Rank())), prim.Span(0, axis)
	y := scaleAndShift(in, m.centred.Mul(inverseStd(in, m.variance)), "scale", "bias", asRow(x, axis))
	return []prim.Term{y, m.mean.View(rows...), m.variance.View(rows...)}
})

func shardLayerNorm(in *op.Args, r *spmd.Rule) {
	rows := normAxis(in)
	spmd.Alike(in, r, spmd.Leading(rows, in.Type("x").Rank()))
	r.Out("mean", spmd.Numbered(rows))
	r.Out("variance", spmd.Numbered(rows))
}

// rmsNorm declares rms_norm, which Paddle 3.3 calls fused_rms_norm_quant.
func rmsNorm(name string, traits op.Traits) declare.Op {
	return declare.Op{
		Signature: name + `(Tensor x, Tensor? bias, Tensor? residual, Tensor norm_weight, Tensor? norm_bias, float epsilon = 1e-6,
			int begin_norm_axis = 1, float quant_scale = -1, int quant_round_type = 0, float quant_max_bound = 0,
			float quant_min_bound = 0) -> out, residual_out, intermediate inv_var`,
		Traits:    traits,
		InferMeta: inferRMSNorm,
		Symbolic:  dimsRMSNorm,
		Decompose: decomposeRMSNorm,
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerRMSNorm)},
		Shard:     shardRMSNorm,
	}
}

func inferRMSNorm(m *op.Meta) error {
	if scale := m.Float("quant_scale"); scale > 0 {
		return fmt.Errorf("quant_scale is %v, want none above zero: Paddle quantises this result only on a GPU", scale)
	}
	rows, err := inferRows(m, "bias", "norm_weight", "norm_bias")
	m.Set("inv_var", tensor.Float32, rows)
	if m.Has("residual") {
		m.SetLike("residual_out", "x")
	}
	return cmp.Or(err, infermeta.WantShape(m, "residual", m.Shape("x")...))
}

func lowerRMSNorm(l *lowering.Call) error {
	dtype := lowering.ComputeType(l.DType("x"))
	x := l.InAs("x", dtype)
	if l.Has("residual") { // without one, Paddle ignores bias
		bias := orConstant(l, l.InAs("bias", dtype).Reshaped(x.Shape[normAxis(l.Args):]...), 0, dtype)
		x = l.Compute(l.OutAs("residual_out", dtype), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Add, e.Apply(driver.Add, in[0], in[1]), in[2])
		}, x, l.InAs("residual", dtype), bias)
	}
	step := rowNorm(l, x, "norm_weight", "norm_bias")
	step.RMS = true
	l.Emit(step)
	if l.Wanted("inv_var") {
		meanSquare := l.Temp(dtype, tensor.Shape{step.Rows})
		step.Variance = meanSquare.Buffer
		l.Forward("inv_var", inverseDeviation(l, meanSquare))
	}
	return nil
}

// normAxis returns begin_norm_axis, counted from the front.
func normAxis(in *op.Args) int {
	axis := in.Int("begin_norm_axis")
	if axis < 0 {
		axis += len(in.Shape("x"))
	}
	return axis
}

// inferRows makes out like x, checks that the operands are as wide as its rows, and returns the shape of the rows.
func inferRows(m *op.Meta, operands ...string) (tensor.Shape, error) {
	x, axis := m.Shape("x"), normAxis(m.Args)
	if axis < 0 || axis >= len(x) {
		return nil, fmt.Errorf("begin_norm_axis is %d, want an axis of x, which has the shape %v", m.Int("begin_norm_axis"), x)
	}
	for _, operand := range operands {
		if shape := m.Shape(operand); m.Has(operand) && !infermeta.Agree(shape.Len(), x[axis:].Len()) {
			return nil, fmt.Errorf("%s has the shape %v, want [%d]", operand, shape, x[axis:].Len())
		}
	}
	m.SetLike("out", "x")
	return x[:axis], nil
}

// rowNorm returns the step that writes out from the rows of x.
func rowNorm(l *lowering.Call, x driver.Tensor, scale, bias string) *driver.Norm {
	axis := normAxis(l.Args)
	return &driver.Norm{
		DType: x.DType, Rows: x.Shape[:axis].Len(), Width: x.Shape[axis:].Len(), Epsilon: l.Float("epsilon"),
		X: x.Buffer, Out: l.OutAs("out", x.DType).Buffer, ChannelScale: l.InAs(scale, x.DType).Buffer, Bias: l.InAs(bias, x.DType).Buffer,
	}
}

var decomposeRMSNorm = prim.Many(func(in prim.Args) []prim.Term {
	x, axis := in.Wide("x"), normAxis(in.Args)
	lay := asRow(x, axis)
	var sum prim.Term
	if in.Has("residual") { // without one, Paddle ignores bias
		x = x.Add(in.In("residual").As(x.DType()))
		if in.Has("bias") {
			x = x.Add(lay(in.In("bias").As(x.DType())))
		}
		sum = x
	}
	invStd := inverseStd(in, x.Square().Mean(prim.Span(axis, x.Rank()), true))
	return []prim.Term{scaleAndShift(in, x.Mul(invStd), "norm_weight", "norm_bias", lay), sum, invStd.View(prim.Span(0, axis)...)}
})

func shardRMSNorm(in *op.Args, r *spmd.Rule) {
	rows := normAxis(in)
	x := spmd.Leading(rows, in.Type("x").Rank())
	spmd.Alike(in, r, x)
	r.In("residual", x)
	r.Out("residual_out", x)
	r.Out("inv_var", spmd.Numbered(rows))
}

// asRow returns the function that gives a vector the shape of the rows of x.
func asRow(x prim.Term, axis int) func(prim.Term) prim.Term {
	return func(v prim.Term) prim.Term {
		if v.Rank() == 1 && axis == x.Rank()-1 {
			return v
		}
		return v.Reshape(x.Dims(axis, x.Rank()))
	}
}

func dimsRMSNorm(o *symbolic.Op) {
	o.Set("inv_var", rowDims(o, "bias", "norm_weight", "norm_bias")...)
	o.Set("residual_out", o.Match("residual", o.Dims("x")...)...)
}

// rowDims is [inferRows] for symbolic dimensions.
func rowDims(o *symbolic.Op, operands ...string) []dim.Expr {
	x, axis := o.Dims("x"), normAxis(o.Args)
	for _, operand := range operands {
		if o.Has(operand) {
			o.Unify(dim.Product(x[axis:]...), dim.Product(o.Dims(operand)...))
		}
	}
	o.Set("out", x...)
	return x[:axis]
}
