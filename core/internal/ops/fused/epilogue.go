package fused

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/linalg"
	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// epilogueOp is an op whose sums an epilogue finishes: out = activation(sum·gain + bias + residual)·scale + shift.
// The operands gain, a per-channel scale, and bias have a value for each index of the last axis; the residual is broadcast, as by add,
// unless the attribute broadcast is false.
//
// Beside a float32 x the weights may be stored narrower, and are read as float32. With int8 weights, the precision "int8"
// lets x be rounded to 8 bits: by a scale for each row or window or, unless it is 0, by x_limit, which also clips x.
type epilogueOp struct {
	shape func(in *op.Args) (tensor.Shape, error)
	dims  func(o *symbolic.Op) []dim.Expr
	lower func(l *lowering.Call, epilogue driver.Epilogue) error
}

func withEpilogues() []declare.Op {
	const window = `int[] strides = {1, 1}, int[] paddings = {0, 0}, str padding_algorithm = "EXPLICIT",
		int[] dilations = {1, 1}, int groups = 1, str data_format = "NHWC"`
	return []declare.Op{
		epilogueOp{nn.Conv2D.Shape, nn.Conv2D.Dims, nn.Conv2D.Lower}.declare(ConvOp, "filter", window),
		epilogueOp{nn.Conv2DTranspose.Shape, nn.Conv2DTranspose.Dims, nn.Conv2DTranspose.Lower}.declare(ConvTransposeOp, "filter",
			window+", int[] output_padding = {}, IntArray output_size = {}"),
		epilogueOp{linalg.MatmulShape, linalg.MatmulDims, linalg.LowerMatmul}.declare(MatmulOp, "y", "bool transpose_x = false, bool transpose_y = false"),
	}
}

func (s epilogueOp) declare(name, weights, attributes string) declare.Op {
	return declare.Op{
		Signature: fmt.Sprintf(`%s(Tensor x, Tensor %s, Tensor? gain, Tensor? bias, Tensor? residual, %s,
			str activation = "", double alpha = 0, double beta = 0, double scale = 1, double shift = 0,
			str precision = "float32", double x_limit = 0, bool broadcast = true) -> out`, name, weights, attributes),
		InferMeta:    func(m *op.Meta) error { return s.infer(m, weights) },
		Symbolic:     func(o *symbolic.Op) { o.Set("out", o.Broadcast(s.dims(o), o.Dims("residual"))...) },
		Decompose:    decomposeEpilogue(strings.TrimPrefix(name, "fused.")),
		Kernels:      []op.Kernel{lowering.Kernel(wideFloats, s.lowerWhole), op.OnHost(wideFloats, addResidualApart)},
		WithEpilogue: name, // it can absorb more
	}
}

func (s epilogueOp) infer(m *op.Meta, weights string) error {
	sums, err := s.shape(m.Args)
	switch {
	case err != nil:
		return err
	case len(sums) == 0 || m.Layout() == op.ChannelsFirst:
		return errors.New("it needs channels or columns along its last axis")
	case !slices.Contains(activationNames, m.Str("activation")):
		return fmt.Errorf("activation is %q, want one of %q", m.Str("activation"), activationNames)
	}
	if err := checkPrecision(m, weights); err != nil {
		return err
	}
	for _, operand := range []string{"gain", "bias", "residual"} {
		if err := infermeta.WantDType(m, operand, tensor.Only(m.DType("x"))); err != nil {
			return err
		}
	}
	if !m.Bool("broadcast") {
		if err := infermeta.WantShape(m, "residual", sums...); err != nil {
			return err
		}
	}
	out, err := infermeta.Broadcast(sums, m.Shape("residual"))
	m.Set("out", m.DType("x"), out)
	channels := sums[len(sums)-1]
	return cmp.Or(err, infermeta.WantShape(m, "gain", channels), infermeta.WantShape(m, "bias", channels))
}

func (s epilogueOp) lowerWhole(l *lowering.Call) error {
	if sums, _ := s.shape(l.Args); l.Has("residual") && !slices.Equal(sums, l.Shape("residual")) {
		return errors.ErrUnsupported
	}
	epilogue := finish(l.Args)
	epilogue.ChannelScale, epilogue.Bias, epilogue.Residual = l.In("gain").Buffer, l.In("bias").Buffer, l.In("residual").Buffer
	epilogue.Rounding = driver.Rounding{Int8: l.Str("precision") == Int8, Limit: l.Float("x_limit")}
	return s.lower(l, epilogue)
}

// finish returns the part of the epilogue that comes after the residual.
func finish(in *op.Args) driver.Epilogue {
	kind := driver.ActivationKind(slices.Index(activationNames, in.Str("activation")))
	scale, shift := in.Float("scale"), in.Float("shift")
	return driver.Epilogue{
		Activation: driver.Activation{Kind: kind, Alpha: in.Float("alpha"), Beta: in.Float("beta")},
		Affine:     scale != 1 || shift != 0, Scale: scale, Shift: shift,
	}
}

// addResidualApart serves a residual that turns out to be broadcast, which unknown sizes hide from the fusion.
func addResidualApart(c *op.Call) error {
	args := ir.Named{}
	for _, p := range c.Schema.Params {
		switch {
		case slices.Contains([]string{"residual", "activation", "scale", "shift"}, p.Name) || !c.Has(p.Name):
		case p.Role == op.OneTensor:
			args[p.Name] = c.Tensor(p.Name)
		case p.Role == op.Mutable:
			args[p.Name] = c.Ints(p.Name)
		default:
			args[p.Name] = c.Attr(p.Name)
		}
	}
	var rest driver.Expr
	epilogue := finish(c.Args)
	activated := rest.Activate(epilogue.Activation, rest.Apply(driver.Add, rest.Input(0), rest.Input(1)))
	rest.Apply(driver.Add, rest.Apply(driver.Mul, activated, rest.Constant(epilogue.Scale)), rest.Constant(epilogue.Shift))
	c.Set("out", c.Eval(MapOp, []*tensor.Tensor{c.Eval(c.Op.Name, args), c.Tensor("residual")}, Encode(rest)))
	return nil
}
