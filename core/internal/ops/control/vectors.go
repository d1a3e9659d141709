package control

import (
	"iter"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// unpackOverwritten turns writes to vectors into writes to tensors, by giving each item that is written a value
// before and after: the operand becomes a builtin.combine, and the result is read by one builtin.split alone.
func unpackOverwritten(body *ir.Block, registry *op.Registry) error {
	b := ir.NewBuilder(registry, body)
	for _, o := range slices.Collect(body.Walk()) {
		schema := registry.Lookup(o.Name)
		for i, result := range o.Results() {
			if schema != nil && result.Type.Kind == ir.Vector && schema.Overwrites(o, i) != nil {
				unpack(b, schema.Overwrites(o, i))
				unpack(b, result)
			}
		}
	}
	return b.Err()
}

// unpack makes the readers of a vector read a builtin.combine, and those that take items out of it read the items.
func unpack(b *ir.Builder, vector *ir.Value) {
	source, uses := vector.Op(), vector.Uses()
	if source == nil || source.Name != ir.CombineOp {
		next := vector.Block().First()
		if source != nil {
			next = source.Next()
		}
		if b = b.At(vector.Block()); next != nil {
			b = b.Before(next)
		}
		if source = b.Combine(b.Split(vector)...).Op(); source == nil {
			return
		}
	}
	for _, use := range uses {
		use.Op.SetOperand(use.Index, source.Result(0))
		switch index, _ := attrconv.Int(use.Op.Attrs["index"]); use.Op.Name {
		case ir.SliceOp:
			use.Op.Result(0).ReplaceWith(source.Operand(index))
		case ir.SplitOp:
			for i, item := range use.Op.Results() {
				item.ReplaceWith(source.Operand(i))
			}
		}
	}
}

// overwritten pairs the tensors in a result with those in the operand that it overwrites, if there is one.
func overwritten(operand, result *ir.Value) iter.Seq2[*ir.Value, *ir.Value] {
	return func(yield func(version, old *ir.Value) bool) {
		switch {
		case operand == nil || result.Type.Kind == ir.Absent:
		case result.Type.Kind != ir.Vector:
			yield(result, operand)
		default:
			for i, item := range result.OnlyUser().Results() {
				if !yield(item, operand.Op().Operand(i)) {
					return
				}
			}
		}
	}
}
