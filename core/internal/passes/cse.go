package passes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// commonSubexpressions keeps the first of the pure ops that have one name, operands and attributes.
var commonSubexpressions = rewrite.Pass{Name: "cse", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	return mergeDuplicates(c, c.Program.Body, map[string]*ir.Op{})
}}

// mergeDuplicates leaves seen as it found it, since a block's ops cannot be read after its end.
func mergeDuplicates(c *rewrite.Context, b *ir.Block, seen map[string]*ir.Op) error {
	for o := range b.Ops() {
		for _, region := range o.Regions() {
			if err := mergeDuplicates(c, region.Block(), seen); err != nil {
				return err
			}
		}
		if len(o.Regions()) > 0 || o.Name == ir.ParameterOp || !repeatable(c, o) {
			continue
		}
		key := fingerprint(o)
		first := seen[key]
		if first == nil {
			seen[key] = o
			defer delete(seen, key)
			continue
		}
		for i, result := range o.Results() {
			result.ReplaceWith(first.Result(i))
		}
		if err := o.Erase(); err != nil {
			return err
		}
	}
	return nil
}

// repeatable reports whether an op gives the same results whenever it has the same operands, and does nothing else.
func repeatable(c *rewrite.Context, o *ir.Op) bool {
	return c.Pure(o) && !c.Registry.Lookup(o.Name).Traits.Has(op.Random)
}

// fingerprint is the same for two ops only if they have the same name and operands, and attributes of the same types and bits.
func fingerprint(o *ir.Op) string {
	key := fmt.Appendf(nil, "%s %d", o.Name, len(o.Results()))
	for _, operand := range o.Operands() {
		key = fmt.Appendf(key, " %p", operand)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Attrs)) {
		key = fmt.Appendf(key, " %q:%s", name, ir.AttrText(o.Attrs[name]))
	}
	return string(key)
}
