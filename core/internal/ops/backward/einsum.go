package backward

import (
	"errors"
	"strings"

	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// einsumGrad is given the operands only as Paddle's kernel has rearranged them, so it reads those of the einsum itself.
func einsumGrad(registry *op.Registry) op.Def {
	return op.Def{
		Signature: "einsum_grad(Tensor[] x_shape, Tensor[] inner_cache, Tensor out_grad, str equation) -> Tensor[] x_grad",
		Traits:    op.Unsaved,
		InferMeta: func(m *op.Meta) error {
			m.SetType("x_grad", m.Type("x_shape").Bare())
			return nil
		},
		Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
			source := origin(in.Value("inner_cache"))
			if source == nil || source.Name != "pd_op.einsum" {
				b.Fail(errors.New("its inner_cache does not come from an einsum of the same program"))
				return nil
			}
			operands, tensors := copied(prim.Args{Args: in, B: b}, prim.Of(b, source.Operand(0)))
			forward := b.Op("einsum", operands.Value, in.Str("equation"))
			if forward == nil {
				return nil
			}
			seed := autodiff.Seed{Value: forward.Result(0), Gradients: []*ir.Value{in.Value("out_grad")}}
			gradients, err := autodiff.Gradients(b, registry, withCombines(forward), tensors, []autodiff.Seed{seed})
			if err != nil {
				return nil // the builder has it
			}
			return []*ir.Value{b.Combine(gradients...)}
		},
	}
}

// origin returns the op that gives a vector, however often that has been taken apart and put together since.
func origin(vector *ir.Value) *ir.Op {
	o := vector.Op()
	for o != nil && strings.HasPrefix(o.Name, "builtin.") && len(o.Operands()) > 0 {
		o = o.Operand(0).Op()
	}
	return o
}
