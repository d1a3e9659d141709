// Package collective has the ops that move tensors between the ranks of a distributed program.
package collective

import (
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
)

// Defs returns the family's declarations. Every one has a side effect: all ranks must reach it, in one order.
func Defs() []declare.Op {
	defs := slices.Concat(reductions(), movers(), exchanges(), pointToPoint())
	for i := range defs {
		defs[i].Traits |= op.SideEffect
	}
	return defs
}

// dropped marks an op that Paddle 3.2.2 no longer has.
func dropped(def declare.Op) declare.Op {
	def.Traits |= op.Unsaved
	return def
}

// withoutStream marks an op from which Paddle 3.2.2 has dropped use_calc_stream.
func withoutStream(def declare.Op) declare.Op {
	def.UnsavedAttrs = []string{"use_calc_stream"}
	return def
}

// Attributes that many of the ops share.
const (
	ring          = "int ring_id = 0"
	nranks        = "int nranks = 1"
	calcStream    = "bool use_calc_stream = false"
	modelParallel = "bool use_calc_stream = true, bool use_model_parallel = true"
)

// newOp returns an op whose legacy form has the same name.
func newOp(signature string, infer func(*op.Meta) error) declare.Op {
	name, _, _ := strings.Cut(signature, "(")
	return declare.Op{Signature: signature, Legacy: []declare.Legacy{{Type: name}}, InferMeta: infer}
}

// unary returns an op from x to out.
func unary(name string, infer func(*op.Meta) error, attrs ...string) declare.Op {
	return newOp(name+"(Tensor x, "+strings.Join(attrs, ", ")+") -> out", infer)
}

// shapeKeeping returns an op whose result is like its operand, and may overwrite it.
func shapeKeeping(name string, attrs ...string) declare.Op {
	def := unary(name, infermeta.Unchanged, attrs...)
	def.InPlace = op.Names{"out": "x"}
	// In Paddle 2.6.2 some of these work only in place.
	def.Legacy[0].Export = func(in *op.Args, m *legacy.Export) {
		for slot, out := range m.Outputs {
			m.Previous[slot] = in.Value("x")
			for input := range m.Inputs {
				m.Inputs[input] = out
			}
		}
	}
	return def
}
