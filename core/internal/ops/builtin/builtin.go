// Package builtin declares the ops that give a program its structure: weights, vectors, feeds and fetches.
// They have no kernels: the executor resolves them when it compiles a program.
package builtin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{parameter, combine, split, slice, yield, data, feed, feedWithPlace, fetch, shadowOutput}
}

var parameter = declare.Op{
	Signature: "builtin.parameter(str parameter_name) -> out",
	InferMeta: inferDeclared,
}

// inferDeclared keeps the type that the program gives the result.
func inferDeclared(m *op.Meta) error {
	declared := m.Declared("out")
	if declared.Kind == ir.Absent {
		return errors.New("its result needs a type")
	}
	m.SetType("out", declared)
	return nil
}

var combine = declare.Op{
	Signature: "builtin.combine(Any... x) -> Tensor[] out",
	InferMeta: func(m *op.Meta) error {
		// Only add_n_array reads a vector of tensor arrays, and it is taken apart before a run.
		mayHoldArrays := len(m.Op.Results()) == 0 ||
			!slices.ContainsFunc(m.Op.Result(0).Uses(), func(use ir.Use) bool { return use.Op.Name != "pd_op.add_n_array" })
		for i, item := range m.Types("x") {
			if item.Kind != ir.Tensor && (item.Kind != ir.TensorArray || !mayHoldArrays) {
				return fmt.Errorf("operand %d is %v, want a tensor", i, item)
			}
		}
		m.SetList("out", m.Types("x"))
		return nil
	},
	Symbolic: dimsRegroup,
}

var split = declare.Op{
	Signature: "builtin.split(Tensor[] x) -> Any... out",
	InferMeta: func(m *op.Meta) error {
		m.SetList("out", m.Types("x"))
		return nil
	},
	Symbolic: dimsRegroup,
}

var slice = declare.Op{
	Signature: "builtin.slice(Tensor[] x, int index) -> out",
	InferMeta: func(m *op.Meta) error {
		items, index := m.Types("x"), m.Int("index")
		if index < 0 || index >= len(items) {
			return fmt.Errorf("index %d is out of range for a vector of %d", index, len(items))
		}
		m.SetType("out", items[index])
		return nil
	},
	Symbolic: func(o *symbolic.Op) { o.SetValue("out", o.Operands("x")[o.Int("index")]) },
}

var yield = declare.Op{
	Signature: "cf.yield(Any... x)",
	Traits:    op.SideEffect,
	InferMeta: func(*op.Meta) error { return nil },
	Symbolic:  symbolic.Inferred,
}

func dimsRegroup(o *symbolic.Op) { o.SetList("out", o.Operands("x")) }
