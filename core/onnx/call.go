package onnx

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A rule writes an op, and returns a value for each result that it can give. They are then cast to the results' dtypes.
type rule func(c *call) []value

// one makes a rule of a function that gives only the first result.
func one(write func(c *call) value) rule {
	return func(c *call) []value { return []value{write(c)} }
}

// allRules returns each op's rule, by its name without the dialect pd_op.
func allRules() map[string]rule {
	all := map[string]rule{}
	for _, family := range []map[string]rule{
		activationRules, arithmeticRules, arrayRules, boxRules, controlRules, convolutionRules, createRules, decodingRules,
		diagonalRules, gatherRules, linalgRules, logicRules, lossRules, normRules, poolRules, quantRules, rearrangeRules,
		recurrentRules, reduceRules, regionRules, resizeRules, sampleRules, scatterRules, shapeRules, sliceRules, sortRules, suppressionRules,
	} {
		maps.Copy(all, family)
	}
	return all
}

// A call is what a rule works on.
type call struct {
	*op.Args
	*converter
}

// refuse says why ONNX cannot give the op's answer.
func refuse(format string, args ...any) { abort.With(format, args...) }

// decompose gives up, so that the op is written as its decomposition.
func decompose() { abort.With("%w", errNoRule) }

// in returns an operand, or the zero value. Few ONNX ops take bfloat16, so that is converted.
func (c *call) in(name string) value { return computable(c.values[c.Value(name)]) }

func computable(v value) value {
	if v.dtype == tensor.BFloat16 && !v.sequence {
		return v.as(tensor.Float32)
	}
	return v
}

// x returns the first operand.
func (c *call) x() value { return c.in(c.Schema.Params[0].Name) }

// items returns the tensors of a Tensor[] operand.
func (c *call) items(name string) []value {
	items := slices.Clone(c.in(name).items)
	for i, item := range items {
		items[i] = computable(item)
	}
	return items
}

// out returns the type of the first result.
func (c *call) out() ir.Type { return c.Op.Result(0).Type }

// flag reads whichever of these attributes the op has.
func (c *call) flag(spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(name string) bool { return c.Schema.Param(name) != nil && c.Bool(name) })
}

// number returns a Scalar, or an operand of one element, as a 0-D tensor.
func (c *call) number(name string, dtype tensor.DType) value {
	if c.Known(name) {
		return c.constant(tensor.Must(c.Scalar(name).As(dtype).Reshape()))
	}
	v := c.in(name)
	if len(v.items) > 0 {
		v = v.items[0]
	}
	return v.scalar().as(dtype)
}

// integers returns an IntArray, or an operand that lists sizes, as a list of int64.
func (c *call) integers(name string) value {
	if c.Known(name) {
		return c.ints(c.Ints(name)...)
	}
	v := c.in(name)
	if v.items == nil {
		return c.list(v)
	}
	parts := make([]any, len(v.items))
	for i, item := range v.items {
		parts[i] = item
	}
	return c.list(parts...).shaped(len(parts))
}

// indices returns an operand as int64.
func (c *call) indices(name string) value { return c.in(name).as(tensor.Int64) }

// channelsFirst returns the operand x in NCHW order, and the function that takes a result back to the op's layout.
func (c *call) channelsFirst() (x value, restore func(value) value) {
	x = c.x()
	rank := x.rank()
	if c.Layout() != op.ChannelsLast || rank < 3 {
		return x, func(y value) value { return y }
	}
	return x.moveAxis(rank-1, 1), func(y value) value { return y.ranked(rank).moveAxis(1, rank-1) }
}

// evaluate runs an op on tensors. The arguments are those of [op.Registry.Detached].
func (c *call) evaluate(name string, args ...any) []op.Datum {
	o, err := c.context.Registry.Detached(name, args...)
	if err != nil {
		refuse("%w", err)
	}
	results, err := c.context.Fold(o)
	if err != nil {
		refuse("%w", err)
	}
	return results
}

// attributes returns the op's attributes, with some changed.
func (c *call) attributes(changes ir.Named) ir.Named {
	named := ir.Named{}
	for _, p := range c.Schema.Params {
		if p.Role == op.Attribute && c.Has(p.Name) {
			named[p.Name] = c.Attr(p.Name)
		}
	}
	maps.Copy(named, changes)
	return named
}
