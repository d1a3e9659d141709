package format

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// paddleDialects are those that Paddle itself has. It has a custom op once that op's library is loaded.
var paddleDialects = []string{"builtin", "pd_op", "cf", customDialect}

const customDialect = "custom_op"

// conform rewrites a program into one that Paddle 3.2.2 loads and runs, or names all that stands in the way.
func conform(program *ir.Program, registry *op.Registry) error {
	if err := arrangeEnds(program, registry); err != nil {
		return err
	}
	context := &rewrite.Context{Program: program, Registry: registry}
	if err := decomposeLacking.Run(context); err != nil {
		return err
	}
	if err := makePortable(program, registry); err != nil {
		return fmt.Errorf("cannot save for Paddle 3.2.2: %w", err)
	}
	lacking := map[string]bool{}
	for _, o := range slices.Backward(slices.Collect(program.Body.Walk())) {
		what := lacks(registry, o)
		if what != "" && (!context.Pure(o) || o.Erase() != nil) {
			lacking[what] = true
		}
	}
	if len(lacking) > 0 {
		return fmt.Errorf("cannot save for Paddle 3.2.2, which lacks %s", strings.Join(slices.Sorted(maps.Keys(lacking)), ", "))
	}
	for o := range program.Body.Walk() {
		if err := fitSignature(registry, o); err != nil {
			return fmt.Errorf("cannot save for Paddle 3.2.2: %w", &ir.OpError{Op: o, Err: err})
		}
	}
	for o := range program.Body.Walk() {
		setFlags(registry, o)
	}
	return nil
}

var decomposeLacking = rewrite.Greedy("paddle-3.2.2", rewrite.Rule{
	Name: "lacking",
	Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		if in.Schema.Decompose == nil || lacks(r.Registry, in.Op) == "" {
			return nil
		}
		return in.Schema.Decompose(r.Builder, in)
	},
})

// lacks names the op, or its attribute, that Paddle 3.2.2 does not define. It returns "" if all is defined.
func lacks(registry *op.Registry, o *ir.Op) string {
	dialect, _, _ := strings.Cut(o.Name, ".")
	schema := registry.Lookup(o.Name)
	switch {
	case schema == nil && dialect == customDialect:
		return ""
	case schema == nil:
		return o.Name + " (an unknown op)"
	case !slices.Contains(paddleDialects, dialect) || schema.Traits.Has(op.Unsaved):
		return o.Name
	}
	for _, name := range declare.Of(schema).UnsavedAttrs {
		param := schema.Param(name)
		if attr, err := param.Coerce(o.Attrs[name]); err == nil && !reflect.DeepEqual(attr, param.Default) {
			return fmt.Sprintf("the attribute %s of %s", name, o.Name)
		}
	}
	return ""
}

// arrangeEnds puts the parameters and feeds first and the fetches last, each in the order of its columns, since
// Paddle 3 goes by their positions. It has only one op for feeds, data.
func arrangeEnds(program *ir.Program, registry *op.Registry) error {
	var weights, feeds, fetches []*ir.Op
	for o := range program.Body.Walk() {
		switch {
		case o.Name == ir.ParameterOp:
			weights = append(weights, o)
		case hasTrait(registry, o, op.Feed):
			feeds = append(feeds, o)
		case hasTrait(registry, o, op.Fetch) && o.Block() == program.Body:
			fetches = append(fetches, o)
		}
	}
	slices.SortStableFunc(feeds, byColumn)
	for _, o := range slices.Backward(append(weights, feeds...)) {
		program.Body.Insert(o, program.Body.First())
	}
	if !slices.IsSortedFunc(fetches, byColumn) {
		slices.SortStableFunc(fetches, byColumn)
		for _, o := range fetches {
			program.Body.Append(o)
		}
	}
	b := ir.NewBuilder(registry, program.Body)
	for _, feed := range feeds {
		t := feed.Result(0).Type
		feed.Result(0).ReplaceWith(b.Before(feed).Value("data", feed.Attrs["name"], t.Shape, t.DType, feed.Attrs["place"]))
		if data := feed.Prev(); b.Err() == nil && feed.Attrs[stopGradient] != nil {
			data.Attrs[stopGradient] = feed.Attrs[stopGradient]
		}
		b.Fail(feed.Erase())
	}
	return b.Err()
}

func byColumn(a, b *ir.Op) int {
	column := func(o *ir.Op) int {
		col, _ := attrconv.Int(o.Attrs["col"])
		index, _ := attrconv.Int(o.Attrs["index"]) // feed_with_place
		return max(col, index)
	}
	return cmp.Compare(column(a), column(b))
}

func hasTrait(registry *op.Registry, o *ir.Op, trait op.Traits) bool {
	schema := registry.Lookup(o.Name)
	return schema != nil && schema.Traits.Has(trait)
}

// fitSignature gives an op every operand and attribute of its signature, at the declared width, and no others.
func fitSignature(registry *op.Registry, o *ir.Op) error {
	schema := registry.Lookup(o.Name)
	if schema == nil {
		return nil
	}
	b := ir.NewBuilder(registry, o.Block()).Before(o)
	args := arguments(schema, o)
	if declare.Of(schema).Save != nil {
		b.Fail(abort.Guard(func() error {
			args = append(args, declare.Of(schema).Save(b, registry.Args(o)))
			return nil
		}))
	}
	fitted, err := registry.Bind(b, o.Name, args)
	if err := cmp.Or(b.Err(), err); err != nil {
		return err
	}
	for i, operand := range fitted.Operands() {
		if i == len(o.Operands()) {
			o.AddOperand(nil)
		}
		o.SetOperand(i, operand)
	}
	for _, name := range declare.Of(schema).UnsavedAttrs {
		delete(fitted.Attrs, name)
	}
	for _, name := range keptFlags {
		if flags, ok := o.Attrs[name].(ir.Array); ok && len(flags) == len(o.Results()) {
			fitted.Attrs[name] = flags
		}
	}
	o.Attrs = fitted.Attrs
	return fitted.Erase()
}

// arguments returns those with which [ir.Builder.Op] would build the op again.
func arguments(schema *op.Schema, o *ir.Op) []any {
	args := make([]any, len(schema.Params))
	for i, param := range schema.Params {
		switch operand := o.Operand(param.Operand); {
		case param.Role == op.Variadic:
			args[i] = o.Operands()[min(param.Operand, len(o.Operands())):]
		case operand != nil:
			args[i] = operand
		case param.Role == op.Attribute || param.Role == op.Mutable:
			args[i] = o.Attrs[param.Name]
		}
	}
	return args
}

const stopGradient = "stop_gradient"

// keptFlags matter to whoever trains the model further. Like the other flags, each is a list with a bool for each result.
var keptFlags = []string{stopGradient, "trainable", "need_clip"}

// setFlags sets the flags by which Paddle finds a program's weights and keeps its outputs.
func setFlags(registry *op.Registry, o *ir.Op) {
	set := slices.Repeat(ir.Array{ir.Bool(true)}, len(o.Results()))
	if o.Attrs[stopGradient] == nil && len(set) > 0 {
		// As in Paddle, a result is stopped if all that it is computed from is. On any other, the flag would cut gradients.
		stopped := !slices.ContainsFunc(o.Operands(), func(v *ir.Value) bool {
			return v != nil && (v.Op() == nil || slices.Contains(ir.AsArray(v.Op().Attrs[stopGradient]), ir.Attr(ir.Bool(false))))
		})
		o.Attrs[stopGradient] = slices.Repeat(ir.Array{ir.Bool(stopped && len(o.Regions()) == 0)}, len(set))
	}
	if o.Name == ir.ParameterOp {
		o.Attrs["is_parameter"] = set
	}
	if o.Name == ir.ParameterOp || hasTrait(registry, o, op.Fetch) {
		o.Attrs["persistable"] = set
	}
}
