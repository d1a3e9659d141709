package nn

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
)

// The masked softmaxes of attention, over scores[batch, head, query, key].
var (
	softmaxMask = declare.Op{
		Signature: "fused_softmax_mask(Tensor x, Tensor mask) -> out",
		Legacy:    []declare.Legacy{{Type: "fused_softmax_mask"}},
		InferMeta: func(m *op.Meta) error {
			if err := inferScores(m); err != nil {
				return err
			}
			return infermeta.WantShape(m, "mask", infermeta.With(m.Shape("x"), 1, 1)...)
		},
		Symbolic: func(o *symbolic.Op) {
			symbolic.Unchanged(o)
			o.Match("mask", symbolic.With(o.Dims("x"), 1, dim.Of(1))...)
		},
		Decompose: prim.One(func(in prim.Args) prim.Term { return in.Wide("x").Add(in.Wide("mask")).Map("softmax", -1) }),
	}
	// causalSoftmax hides from each query the keys after it. Paddle 3.2 saves it on a CPU too, but runs it only on a GPU.
	causalSoftmax = declare.Op{
		Signature: "fused_softmax_mask_upper_triangle(Tensor x) -> out",
		Legacy:    []declare.Legacy{{Type: "fused_softmax_mask_upper_triangle"}},
		InferMeta: inferScores,
		Symbolic:  symbolic.Unchanged,
		Decompose: prim.One(func(in prim.Args) prim.Term {
			x := in.Wide("x")
			hidden := x.Number(math.Inf(-1)).Apply("expand", x.Dims(2, 4)).Map("triu", 1)
			return x.Add(hidden).Map("softmax", -1)
		}),
	}
)

func inferScores(m *op.Meta) error {
	m.SetLike("out", "x")
	return infermeta.WantRank(m, "x", 4)
}
