package ops

import (
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
)

// primitives are the ops that decomposition ends in. They are listed together because it is the set that is chosen.
// It is Paddle's, less the ops that have a rule here, plus the constants and the few ops that rules need.
var primitives = strings.Fields(`
	full full_int_array full_with_tensor assign_value arange linspace logspace empty tril_indices triu_indices
	uniform gaussian randint bernoulli
	assign cast shape shape64 reshape transpose concat split split_with_num slice pad expand tile flip roll diagonal diag_embed
	gather_nd take_along_axis put_along_axis scatter scatter_nd_add masked_select repeat_interleave
	add subtract multiply divide floor_divide remainder scale pow elementwise_pow maximum minimum fmax fmin where
	equal not_equal less_than less_equal greater_than greater_equal isnan isinf isfinite
	logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not
	abs sign floor ceil round trunc sqrt rsqrt exp expm1 log log1p logit sigmoid erf erfinv lgamma digamma
	sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
	complex real imag conj angle as_complex as_real
	sum prod max min logsumexp reduce_as argmax argmin cumsum cumprod cummax cummin logcumsumexp
	argsort topk kthvalue searchsorted unique_consecutive
	matmul einsum kron`)

// markPrimitives gives the primitives their trait, and lets every other op that has a formula decompose by it.
func markPrimitives(defs []declare.Op) []declare.Op {
	for i := range defs {
		def := &defs[i]
		switch name, _, _ := strings.Cut(def.Signature, "("); {
		case slices.Contains(primitives, name):
			def.Traits |= op.Primitive
		case def.Decompose == nil && def.Formula != nil:
			def.Decompose = prim.ByFormula
		}
	}
	return defs
}
