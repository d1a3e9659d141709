package prim

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Aside returns a copy of the op that is being inferred, whose operands are arguments of their types in a block
// of their own. A rule that is built there shows the types of the op's results.
func Aside(m *op.Meta, registry *op.Registry) Args {
	block := new(ir.Block)
	operands, types := make([]*ir.Value, len(m.Op.Operands())), make([]ir.Type, len(m.Op.Operands()))
	for _, p := range m.Schema.Params {
		if p.Role != op.Attribute && m.Value(p.Name) != nil {
			operands[p.Operand], types[p.Operand] = block.AddArg(m.Type(p.Name)), m.Type(p.Name)
		}
	}
	return Args{Args: m.Schema.Args(ir.NewOp(m.Op.Name, operands, m.Op.Attrs), types), B: ir.NewBuilder(registry, block)}
}
