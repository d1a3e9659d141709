package passes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

const decomposeName = "decompose"

// Decompose returns the pass that applies the ops' own Decompose rules: those of the ops in allow, or of all if
// that is empty, less those in deny. It notes each op that its rule cannot take; if strict, that is an error.
func Decompose(allow, deny []string, strict bool) rewrite.Pass {
	return rewrite.Pass{Name: decomposeName, KeepsTypes: true, Run: func(c *rewrite.Context) error {
		chosen, err := decomposable(c.Registry, allow, deny)
		if err != nil {
			return err
		}
		if err := sweep(c, c.Program.Body); err != nil { // rules do not look at dead ops
			return err
		}
		d := &decomposer{kept: map[*ir.Op]error{}, tried: map[*ir.Op]bool{}}
		rules := []rewrite.Rule{splitCombineRule, sliceCombineRule}
		for _, schema := range chosen {
			rules = append(rules, rewrite.Rule{Name: schema.Name, Root: schema.Name, Apply: d.apply})
		}
		if err := rewrite.Greedy(decomposeName, rules...).Run(c); err != nil {
			return err
		}
		if err := d.report(c, strict); err != nil || !d.settled {
			return err
		}
		return c.Program.Infer(c.Registry) // to forget what settle has recorded
	}}
}

func decomposable(registry *op.Registry, allow, deny []string) ([]*op.Schema, error) {
	chosen := map[*op.Schema]bool{}
	for i, name := range slices.Concat(allow, deny) {
		schema := registry.Lookup(name)
		if schema == nil {
			return nil, fmt.Errorf("%w %s", ir.ErrUnknownOp, name)
		}
		chosen[schema] = i < len(allow)
	}
	return slices.DeleteFunc(registry.All(), func(schema *op.Schema) bool {
		allowed, listed := chosen[schema]
		return schema.Decompose == nil || !allowed && (listed || len(allow) > 0)
	}), nil
}

// decomposer is one run of the pass.
type decomposer struct {
	// kept says why each op that has a rule was left alone.
	kept map[*ir.Op]error
	// tried holds the ops that settle has been through.
	tried map[*ir.Op]bool
	// settled says that some types hold more than inference finds.
	settled bool
}

func (d *decomposer) apply(r *rewrite.Rewriter, in *op.Args) (values []*ir.Value) {
	for _, p := range in.Schema.Params {
		if p.Role == op.Mutable {
			d.settle(r.Context, in.Value(p.Name))
		}
	}
	err := abort.Guard(func() error {
		values = in.Schema.Decompose(r.Builder, r.Registry.Args(in.Op)) // which reads the settled types
		return nil
	})
	switch {
	case errors.Is(err, op.ErrNotKnown):
		d.kept[in.Op] = err
	case err != nil:
		r.Fail(err)
	case values == nil:
		d.kept[in.Op] = errors.New("its rule does not take these arguments")
	}
	return values
}

// settle folds the ops that give v, as far as they are on constants, and records the contents in their types.
// It reports whether those of v are known. The program itself does not change.
func (d *decomposer) settle(c *rewrite.Context, v *ir.Value) bool {
	if o := v.Op(); o != nil && !constant(v.Type) && !d.tried[o] {
		d.tried[o] = true
		unsettled := func(operand *ir.Value) bool { return !d.settle(c, operand) }
		if len(o.Regions()) == 0 && repeatable(c, o) && !slices.ContainsFunc(o.Operands(), unsettled) {
			d.foldIntoTypes(c, o)
		}
	}
	return v == nil || constant(v.Type)
}

func constant(t ir.Type) bool {
	return t.Const != nil || t.Kind == ir.Vector && !slices.ContainsFunc(t.Items, func(item ir.Type) bool { return item.Const == nil })
}

// foldIntoTypes leaves an op that cannot be computed for the run to report.
func (d *decomposer) foldIntoTypes(c *rewrite.Context, o *ir.Op) {
	tooLarge := func(v *ir.Value) bool { return v.Type.Shape.Len() > foldGrowth }
	if o.Infer(c.Registry) != nil || constant(o.Result(0).Type) && len(o.Results()) == 1 || slices.ContainsFunc(o.Results(), tooLarge) {
		return
	}
	contents, err := c.Fold(o)
	for i := 0; err == nil && i < min(len(contents), len(o.Results())); i++ {
		if result := o.Result(i); contents[i].Tensor != nil || result.Type.Kind == ir.Vector {
			result.Type, d.settled = contents[i].Type(result.Type.Kind), true
		}
	}
}

func (d *decomposer) report(c *rewrite.Context, strict bool) error {
	for o := range c.Program.Body.Walk() {
		switch reason := d.kept[o]; {
		case reason == nil:
		case strict:
			return &ir.OpError{Op: o, Err: fmt.Errorf("cannot decompose it: %w", reason)}
		case c.Trace != nil:
			c.Trace(rewrite.Event{Pass: decomposeName, Rule: o.Name, Op: o, Note: reason.Error()})
		}
	}
	return nil
}
