package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// Quantisation to 8 bits by constant scales becomes QuantizeLinear and DequantizeLinear, which a runtime can turn into
// integer kernels. Any other is written as arithmetic.
var quantRules = map[string]rule{
	"fake_quantize_abs_max": measured, "fake_quantize_dequantize_abs_max": measured,
	"fake_channel_wise_quantize_abs_max": measured, "fake_channel_wise_quantize_dequantize_abs_max": measured,
	"fake_quantize_moving_average_abs_max": tracked, "fake_quantize_dequantize_moving_average_abs_max": tracked,
	"fake_quantize_range_abs_max": tracked,
	"quantize_linear":             quantizeLinear, "dequantize_linear": quantizeLinear, // in Paddle 3 both quantise
	"moving_average_abs_max_scale": one(func(c *call) value { return c.x() }),

	"fake_dequantize_max_abs": one(dequantizeWhole), "dequantize_abs_max": one(dequantizeWhole),
	"fake_channel_wise_dequantize_max_abs": one(func(c *call) value {
		scales, bits := c.items("scales"), c.Ints("quant_bits")
		if len(scales) == 1 {
			return c.dequantize(c.x(), grid{scales[0], c.Int("quant_axis"), topOf(bits[0])})
		}
		return c.dequantize(c.x(), grid{scales[0].mul(scales[1].scalar()), max(c.Int("x_num_col_dims"), 1), topOf(bits[0]) * topOf(bits[1])})
	}),
}

// A grid is the integers that values are rounded to. Each scale maps to top; they lie along an axis, unless that is negative.
type grid struct {
	scales value
	axis   int
	top    float64
}

// quantized is an int8 tensor of levels, and how it was rounded.
type quantized struct {
	value
	toEven bool
}

func topOf(bits int) float64 { return math.Ldexp(1, bits-1) - 1 }

// over lays the scales out for broadcasting with x.
func (g grid) over(x value) value {
	if g.axis < 0 {
		return g.scales.scalar()
	}
	return g.scales.flat().along(g.axis, x.rank())
}

// linear returns the other inputs of QuantizeLinear and DequantizeLinear, or nil if those ops cannot stand for the grid.
// They round halves to the even level. Steps that are shorter by a few bits take halves away from zero instead.
func (g grid) linear(toEven bool) []any {
	if g.top != math.MaxInt8 || g.scales.contents == nil || g.scales.dtype != tensor.Float32 {
		return nil
	}
	steps := slices.Clone(tensor.Values[float64](g.scales.contents))
	for i, scale := range steps {
		if !(scale > 1e-30) {
			return nil
		}
		if steps[i] = scale / g.top; !toEven {
			steps[i] *= 1 - 0x1p-22
		}
	}
	b := g.scales.b
	step, zero := b.floats(tensor.Float32, steps...), b.floats(tensor.Int8, make([]float64, len(steps))...)
	if g.axis < 0 {
		return []any{step.scalar(), zero.scalar()}
	}
	return []any{step, zero, attrs{"axis": g.axis}}
}

func (c *call) quantAxis() int {
	if c.Schema.Param("quant_axis") == nil {
		return -1
	}
	return c.Int("quant_axis")
}

// measured is the rule of the ops whose scale is the largest magnitude. A weight is quantised here and now.
func measured(c *call) []value {
	x, axis := c.x(), c.quantAxis()
	g := grid{axis: axis, top: topOf(c.Int("bit_length"))}
	if x.contents == nil {
		others := slices.DeleteFunc(prim.Span(0, x.rank()), func(other int) bool { return other == axis })
		g.scales = x.abs().reduce("ReduceMax", false, others...).flat()
		return []value{c.restored(c.quantize(x, g), g), g.scales}
	}
	results := c.evaluate(strings.Replace(c.Schema.Name, "_dequantize", "", 1), x.contents, c.attributes(nil))
	g.scales = c.constant(results[1].Tensor)
	return []value{c.restored(c.initializer(x.name, results[0].Tensor).shaped(x.shape...), g), g.scales}
}

func tracked(c *call) []value {
	if !c.Bool("is_test") {
		refuse("it is in training mode")
	}
	g := grid{c.in("in_scale"), -1, topOf(c.Int("bit_length"))}
	return []value{c.restored(c.quantize(c.x(), g), g), g.scales.flat()}
}

func quantizeLinear(c *call) []value {
	const float8E4M3Max, float8E5M2Max = 448, 57344
	top := c.Int("qmax")
	switch {
	case c.Bool("only_observer"):
		return []value{c.x()}
	case !c.Bool("is_test"):
		refuse("it is in training mode")
	case top == float8E4M3Max || top == float8E5M2Max:
		refuse("it asks for 8-bit floats")
	}
	return []value{c.quantize(c.x(), grid{c.in("scale"), c.quantAxis(), float64(top)}), c.in("in_state"), c.in("in_accum"), c.in("scale").flat()}
}

// restored scales the levels back, if the op's name says so.
func (c *call) restored(levels value, g grid) value {
	if strings.Contains(c.Schema.Name, "_dequantize") {
		return c.dequantize(levels, g)
	}
	return levels
}

// quantize returns the levels, as floats.
func (c *call) quantize(x value, g grid) value {
	scale, toEven := g.over(x).as(x.dtype), c.Int("round_type") == 0
	if linear := g.linear(toEven); linear != nil && x.dtype == tensor.Float32 {
		bounded := x
		if !toEven && !c.follows("relu", "relu6", "sigmoid", "hardsigmoid") { // this way of rounding never gives -128
			g.scales = c.floats(x.dtype, negated(tensor.Values[float64](g.scales.contents))...)
			bounded = x.max(g.over(x))
		}
		whole := bounded.opAs(tensor.Int8, "QuantizeLinear", linear...)
		levels := whole.as(x.dtype).shaped(x.shape...)
		c.levels[levels.name] = quantized{whole, toEven}
		return levels
	}
	factor := scale.where(scale.greater(1e-30), scale.add(1e-6)).op("Reciprocal").mul(g.top)
	if toEven {
		return x.mul(factor).op("Clip", -g.top-1, g.top).op("Round").shaped(x.shape...)
	}
	scaled := x.max(scale.neg()).min(scale).mul(factor)
	return scaled.abs().add(float64(math.Nextafter32(0.5, 0))).op("Floor").mul(scaled.op("Sign")).shaped(x.shape...)
}

func negated(numbers []float64) []float64 {
	opposites := make([]float64, len(numbers))
	for i, number := range numbers {
		opposites[i] = -number
	}
	return opposites
}

func dequantizeWhole(c *call) value {
	return c.dequantize(c.x(), grid{c.in("scale"), -1, c.Float("max_range")})
}

func (c *call) dequantize(levels value, g grid) value {
	whole, isWhole := c.levels[levels.name]
	if t := levels.contents; t != nil && slices.Equal(tensor.Values[float64](t), tensor.Values[float64](t.As(tensor.Int8))) {
		whole, isWhole = quantized{c.initializer(levels.name, t.As(tensor.Int8)), true}, true
	}
	if linear := g.linear(whole.toEven); linear != nil && isWhole {
		return whole.opAs(tensor.Float32, "DequantizeLinear", linear...)
	}
	return levels.as(g.scales.dtype).mul(g.over(levels)).div(g.top)
}
