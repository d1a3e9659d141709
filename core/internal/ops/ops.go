// Package ops gathers the built-in dialects into one registry.
package ops

import (
	"slices"
	"sync"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/backward"
	"github.com/pir/pir/core/internal/ops/builtin"
	"github.com/pir/pir/core/internal/ops/collective"
	"github.com/pir/pir/core/internal/ops/composite"
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/internal/ops/create"
	"github.com/pir/pir/core/internal/ops/detect"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/ops/index"
	"github.com/pir/pir/core/internal/ops/linalg"
	"github.com/pir/pir/core/internal/ops/loss"
	"github.com/pir/pir/core/internal/ops/math"
	"github.com/pir/pir/core/internal/ops/nn"
	"github.com/pir/pir/core/internal/ops/optimizer"
	"github.com/pir/pir/core/internal/ops/push"
	"github.com/pir/pir/core/internal/ops/quant"
	"github.com/pir/pir/core/internal/ops/reduce"
	"github.com/pir/pir/core/internal/ops/sequence"
	"github.com/pir/pir/core/internal/ops/shape"
	"github.com/pir/pir/core/internal/ops/signal"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

// Registry returns the built-in ops.
var Registry = sync.OnceValue(func() *op.Registry {
	registry, err := op.NewRegistry(declare.Defs(deriveFromFormulas(slices.Concat(
		builtin.Defs(),
		control.Defs(),
		collective.Defs(),
		push.Defs(),
		math.Defs(),
		reduce.Defs(),
		linalg.Defs(),
		signal.Defs(),
		shape.Defs(),
		index.Defs(),
		create.Defs(),
		nn.Defs(),
		loss.Defs(),
		optimizer.Defs(),
		sequence.Defs(),
		quant.Defs(),
		detect.Defs(),
		fused.Defs(),
	))...)...)
	if err == nil {
		registry, err = registry.With(declare.Defs(composite.Defs(registry)...)...)
	}
	if err == nil {
		registry, err = registry.With(backward.Defs(registry)...)
	}
	if err != nil {
		panic(err) // a fault in a declaration, which every test run meets
	}
	return registry
})

// deriveFromFormulas gives each op that has a formula the kernel that evaluates it and, unless the op is primitive
// or has a rule of its own, the decomposition that spells it out.
func deriveFromFormulas(defs []declare.Op) []declare.Op {
	for i := range defs {
		def := &defs[i]
		if def.Formula == nil {
			continue
		}
		def.Kernels = slices.Concat([]op.Kernel{lowering.ByFormula}, def.Kernels)
		if def.Decompose == nil && !def.Traits.Has(op.Primitive) {
			def.Decompose = prim.ByFormula
		}
	}
	return defs
}
