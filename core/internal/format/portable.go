package format

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// makePortable gives every op the form, and every operand the dtype, that both Paddles take. They are stricter than
// pir, and than each other's programs: a size from shape() is int32 in Paddle 2 and int64 in Paddle 3.
func makePortable(program *ir.Program, registry *op.Registry) error {
	for _, o := range slices.Collect(program.Body.Walk()) {
		if registry.Lookup(o.Name) == nil {
			continue
		}
		b := ir.NewBuilder(registry, o.Block()).Before(o)
		err := abort.Guard(func() error {
			fitOperands(b, registry.Args(o))
			return rebuild(b, registry.Args(o))
		})
		if err := cmp.Or(b.Err(), err); err != nil {
			return &ir.OpError{Op: o, Err: err}
		}
	}
	return nil
}

func fitOperands(b *ir.Builder, in *op.Args) {
	for _, p := range in.Schema.Params {
		v := in.Op.Operand(p.Operand)
		if v == nil {
			continue
		}
		if p.Type == "Scalar" && len(v.Type.Items) == 1 {
			v = b.Split(v)[0]
		}
		if rule := declare.Of(in.Schema).Takes[p.Name]; rule != nil && in.Schema.Overwrites(in.Op, 0) != v {
			v = legacy.Cast(b, v, rule(in))
		}
		if b.Err() == nil {
			in.Op.SetOperand(p.Operand, v)
		}
	}
}

func rebuild(b *ir.Builder, in *op.Args) error {
	rule := declare.Of(in.Schema).Portable
	if rule == nil {
		return nil
	}
	results := rule(b, in)
	if results == nil || b.Err() != nil {
		return nil
	}
	for i, result := range results {
		result.Name = in.Op.Result(i).Name
		in.Op.Result(i).ReplaceWith(result)
	}
	return in.Op.Erase()
}
