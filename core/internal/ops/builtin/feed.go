package builtin

import (
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
)

var data = declare.Op{
	Signature: "data(str name, const IntArray shape, DataType dtype, Place place = any) -> out",
	Traits:    op.Feed,
	Legacy:    []declare.Legacy{{Type: "data"}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", m.DataType("dtype"), m.Ints("shape"))
		return nil
	},
}

var feed = declare.Op{
	Signature: "feed(str name, int col) -> out",
	Traits:    op.Feed,
	InferMeta: inferDeclared,
}

// Paddle's feed_with_place has no name or shape of its own: both are those of the variable that it writes.
var feedWithPlace = declare.Op{
	Signature: "feed_with_place(int64 index, DataType dtype, Place place = any, str name = \"\") -> out",
	Traits:    op.Feed,
	Legacy: []declare.Legacy{{Type: "feed_with_place", Import: func(m *legacy.Import) {
		for _, name := range m.OutputNames["out"] {
			m.Args["name"] = name
		}
	}}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", m.DataType("dtype"), m.Declared("out").Shape)
		return nil
	},
}

var fetch = declare.Op{
	Signature: "fetch(Any x, str name, int col) -> Any out",
	Traits:    op.Fetch | op.SideEffect,
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		return nil
	},
	Symbolic: symbolic.Copy,
	Gradient: adjoint.Identity,
}

// builtin.shadow_output gives a value a name by which it can be fetched.
var shadowOutput = declare.Op{
	Signature: "builtin.shadow_output(Any x, str output_name)",
	Legacy: []declare.Legacy{{Type: "shadow_output", Names: op.Names{"output_name": "name"}, Import: func(m *legacy.Import) {
		m.Emit()
		m.SetOutput("out", m.Input("x"))
	}}},
	InferMeta: func(*op.Meta) error { return nil },
	Symbolic:  symbolic.Inferred,
}
