package control

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// selectOutput hands x to the branch that mask names. The others, which Paddle leaves unset and nothing reads, get it too.
var selectOutput = declare.Op{
	Signature: "select_output(Tensor mask, Any x) -> Any... out",
	Legacy: []declare.Legacy{{Type: "select_output", Import: func(m *legacy.Import) {
		m.SetOutput("Out", slices.Repeat([]*ir.Value{m.Input("X")}, len(m.OutputNames["Out"]))...)
	}}},
	InferMeta: func(m *op.Meta) error {
		m.SetList("out", slices.Repeat([]ir.Type{m.Type("x").Bare()}, len(m.Op.Results())))
		return nil
	},
	Decompose: func(_ *ir.Builder, in *op.Args) []*ir.Value {
		return slices.Repeat([]*ir.Value{in.Value("x")}, len(in.Op.Results()))
	},
}
