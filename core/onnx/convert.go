package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// maxRewrites bounds a chain of ops that are each written as others.
const maxRewrites = 16

var errNoRule = errors.New("ONNX has no such op")

// A converter walks a program once, and has a value in the graph for each of the program's.
type converter struct {
	*builder
	context *rewrite.Context
	rules   map[string]rule
	values  map[*ir.Value]value
	// levels holds, by the name of a float tensor, the int8 tensor that it is a copy of.
	levels map[string]quantized
	// refusals holds the first reason for each name of op that cannot be written.
	refusals map[string]error
}

func convert(model *core.Model, opset int, names map[string][]string) (*builder, error) {
	c := &converter{builder: newBuilder(opset), rules: allRules(), values: map[*ir.Value]value{}, levels: map[string]quantized{}, refusals: map[string]error{}}
	// As a pass, the conversion gets a program without in-place ops, and can evaluate ops on constants.
	var failure error
	write := rewrite.Pass{Name: "onnx", KeepsTypes: true, Run: func(context *rewrite.Context) error {
		scratch := *context
		scratch.Program, c.context = context.Program.Clone(), &scratch
		plain := &core.Model{Program: scratch.Program, Registry: model.Registry}
		failure = abort.Guard(func() error { return c.convertProgram(plain, names) })
		return nil
	}}
	if err := model.Clone().Apply(passes.DeadCode, write); err != nil {
		return nil, err
	}
	return c.builder, failure
}

func (c *converter) convertProgram(model *core.Model, names map[string][]string) error {
	if err := model.Infer(model.Registry); err != nil {
		return err
	}
	for o := range model.Body.Walk() {
		if name, isParameter := o.ParameterName(); isParameter && model.Params[name] == nil {
			return fmt.Errorf("the model has no weights for %s, and an ONNX file must hold them", name)
		}
	}
	if err := c.declarePorts(model, names); err != nil {
		return err
	}
	c.convertBlock(model.Body)
	if len(c.refusals) > 0 {
		return c.refusal()
	}
	c.connectOutputs(model)
	c.prune()
	return nil
}

func (c *converter) refusal() error {
	var format []string
	var reasons []any
	for _, name := range slices.Sorted(maps.Keys(c.refusals)) {
		format, reasons = append(format, "%s (%w)"), append(reasons, name, c.refusals[name])
	}
	return fmt.Errorf("these ops cannot be written as ONNX: "+strings.Join(format, "; "), reasons...)
}

// convertBlock goes on after an op that cannot be written, so that one error can name them all.
func (c *converter) convertBlock(b *ir.Block) {
	for o := range b.Ops() {
		err := c.convertOp(o, 0)
		if err == nil {
			continue
		}
		if c.refusals[o.Name] == nil {
			c.refusals[o.Name] = err
		}
		for _, result := range o.Results() {
			c.values[result] = c.placeholder(result.Type)
		}
	}
}

func (c *converter) placeholder(t ir.Type) value {
	v := value{b: c.builder, name: "refused", dtype: t.DType, sequence: t.Kind == ir.TensorArray}.shaped(t.Shape...)
	for _, item := range t.Items {
		v.items = append(v.items, c.placeholder(item))
	}
	return v
}

func (c *converter) convertOp(o *ir.Op, depth int) error {
	in := c.context.Registry.Args(o)
	switch {
	case in == nil:
		return errors.New("it is not a known op")
	case depth > maxRewrites:
		return errors.New("it is rewritten without end")
	}
	return abort.Guard(func() error {
		if c.setConstants(in) {
			return nil
		}
		if done, err := c.rewritten(in, declare.Of(in.Schema).Portable, depth); done {
			return err
		}
		err := abort.Guard(func() error { return c.byRule(in) })
		if errors.Is(err, errNoRule) {
			if done, failure := c.rewritten(in, in.Schema.Decompose, depth); done {
				err = failure
			}
		}
		if err != nil && c.evaluated(in) {
			return nil
		}
		return err
	})
}

// maxFilledSize is the most elements that a constant may have, if an op can make it.
const maxFilledSize = 1024

// setConstants deals with an op whose results inference knows. The sizes that it knows are those that ONNX enforces.
func (c *converter) setConstants(in *op.Args) bool {
	name, isParameter := in.Op.ParameterName()
	if isParameter {
		c.values[in.Op.Result(0)] = c.initializer(name, c.context.Program.Params[name])
		return true
	}
	unknown := func(v *ir.Value) bool { return v.Type.Const == nil || v.Type.Const.Len() > maxFilledSize }
	if len(in.Op.Results()) == 0 || slices.ContainsFunc(in.Op.Results(), unknown) {
		return false
	}
	for _, result := range in.Op.Results() {
		c.values[result] = c.constant(result.Type.Const)
	}
	return true
}

func (c *converter) byRule(in *op.Args) error {
	write := c.rules[strings.TrimPrefix(in.Schema.Name, "pd_op.")]
	if write == nil {
		return errNoRule
	}
	results := write(&call{Args: in, converter: c})
	for i, result := range in.Op.Results() {
		switch {
		case i < len(results) && !results[i].absent():
			c.values[result] = results[i].typed(result.Type)
		case result.NumUses() > 0 && result.Type.Kind != ir.Absent:
			return fmt.Errorf("%w that gives its result %s", errNoRule, in.Schema.Results[min(i, len(in.Schema.Results)-1)].Name)
		}
	}
	return nil
}

// typed converts a value to the dtype of a type, and records the shape.
func (x value) typed(t ir.Type) value {
	switch t.Kind {
	case ir.Tensor:
		return x.as(t.DType).shaped(t.Shape...)
	case ir.Vector:
		items := make([]value, len(t.Items))
		for i, item := range t.Items {
			items[i] = x.items[i].typed(item)
		}
		return value{items: items}
	}
	return x
}

// rewritten writes the ops that a rule of the declaration builds in place of one. It reports false if it builds none.
func (c *converter) rewritten(in *op.Args, rule func(*ir.Builder, *op.Args) []*ir.Value, depth int) (bool, error) {
	if rule == nil {
		return false, nil
	}
	o, mark := in.Op, in.Op.Prev()
	b := ir.NewBuilder(c.context.Registry, o.Block()).Before(o)
	results := rule(b, in)
	if b.Err() != nil || results == nil {
		return b.Err() != nil, b.Err()
	}
	var built []*ir.Op
	for previous := o.Prev(); previous != mark; previous = previous.Prev() {
		built = append(built, previous)
	}
	for _, next := range slices.Backward(built) {
		if err := c.convertOp(next, depth+1); err != nil {
			return true, fmt.Errorf("as %s: %w", next.Name, err)
		}
	}
	for i, result := range o.Results() {
		switch {
		case result.NumUses() == 0:
		case i < len(results) && results[i] != nil:
			c.values[result] = c.values[results[i]].typed(result.Type)
		default:
			return true, fmt.Errorf("nothing gives its result %d", i)
		}
	}
	return true, nil
}

// evaluated runs an op whose operands are all constants, and reports whether that gave its results.
func (c *converter) evaluated(in *op.Args) bool {
	varies := func(v *ir.Value) bool {
		return v != nil && (v.Type.Kind == ir.TensorArray || slices.ContainsFunc(v.Type.Tensors(), func(t ir.Type) bool { return t.Const == nil }))
	}
	if in.Schema.Traits.Has(op.Random|op.Feed) || !c.context.Pure(in.Op) || len(in.Op.Regions()) > 0 || slices.ContainsFunc(in.Op.Operands(), varies) {
		return false
	}
	results, err := c.context.Fold(in.Op)
	if err != nil {
		return false
	}
	for i, result := range in.Op.Results() {
		if results[i].Tensor != nil {
			c.values[result] = c.constant(results[i].Tensor)
		} else if result.NumUses() > 0 {
			return false
		}
	}
	return true
}
