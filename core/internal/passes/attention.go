package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// fuseAttention finds softmax(scale·q·kᵀ + mask)·v, and makes one op of it and the transposes around it.
var fuseAttention = rewrite.Pass{Name: attentionRules.Name, KeepsTypes: true, Run: func(c *rewrite.Context) error {
	if err := attentionRules.Run(c); err != nil {
		return err
	}
	for o := range c.Program.Body.Walk() {
		if o.Name == fused.AttentionOp && c.Registry.Args(o).Has("mask") {
			return commonSubexpressions.Run(c) // the layers may each have been given the same new mask
		}
	}
	return nil
}}

var attentionRules = rewrite.Greedy("fuse-attention",
	rewrite.Rule{Name: "attention", Root: "matmul", Apply: matchAttention},
	rewrite.Rule{Name: "attention", Root: "bmm", Apply: matchAttention},
	rewrite.Rule{Name: "attention-output", Root: "transpose", Apply: absorbOutputTranspose},
	maskSizesRule, triangleRule, addMaskRule, groupHeadsRule, cutKeysRule,
)

// headsRank is the rank of attention's operands: batch, head, row and column.
const headsRank = 4

var swapLastTwo = []int{0, 1, 3, 2}

func matchAttention(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	softmax := absorbable(r, in.Value("x"), in.Op)
	rank := in.Type("x").Rank()
	if rank != headsRank && rank != headsRank-1 || !isMatmulOfRank(in, rank) || transposes(in, "x") ||
		!is(softmax, "pd_op.softmax") || (softmax.Int("axis")+1)%rank != 0 {
		return nil
	}
	candidates := [][2]*ir.Value{{softmax.Value("x"), nil}}
	if add := absorbable(r, softmax.Value("x"), in.Op); is(add, "pd_op.add") {
		candidates = [][2]*ir.Value{{add.Value("x"), add.Value("y")}, {add.Value("y"), add.Value("x")}}
	}
	for _, candidate := range candidates {
		scaled, mask := candidate[0], candidate[1]
		matmul, scale := unscaled(r, scaled, in.Op)
		scores := absorbable(r, matmul, in.Op)
		if !isMatmulOfRank(scores, rank) || mask != nil && mask.Type.DType != tensor.Float32 {
			continue
		}
		args := ir.Named{"mask": mask}
		scale *= headOperand(r, args, "q", scores.Value("x"), transposes(scores, "x"), in.Op)
		scale *= headOperand(r, args, "k", scores.Value("y"), !transposes(scores, "y"), in.Op)
		setPermuted(r, args, "v", in.Value("y"), transposes(in, "y"))
		args["scale"] = scale
		out := r.Value(fused.AttentionOp, args)
		if rank < headsRank {
			out = r.Value("squeeze", out, []int{0})
		}
		return by(out)
	}
	return nil
}

func isMatmulOfRank(in *op.Args, rank int) bool {
	return is(in, "pd_op.matmul", "pd_op.bmm") && !slices.ContainsFunc([]ir.Type{in.Type("x"), in.Type("y")}, func(t ir.Type) bool {
		return t.Rank() != rank || t.DType != tensor.Float32
	})
}

func transposes(matmul *op.Args, operand string) bool {
	return is(matmul, "pd_op.matmul") && matmul.Bool("transpose_"+operand)
}

// unscaled returns what v is a constant multiple of, and the factor: v itself and 1 if it is none.
func unscaled(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) (*ir.Value, float64) {
	if f, ok := formulaOf(absorbable(r, v, reader)); ok {
		for _, x := range f.inputs {
			if a, ok := f.affineIn(x, 1); ok && a.bias[0] == 0 && x.Type.Rank() == v.Type.Rank() {
				return x, a.scale[0]
			}
		}
	}
	return v, 1
}

// headOperand sets the queries or the keys, and returns the factor that it took off them.
func headOperand(r *rewrite.Rewriter, args ir.Named, name string, v *ir.Value, transposed bool, reader *ir.Op) float64 {
	v, factor := unscaled(r, v, reader)
	setPermuted(r, args, name, v, transposed)
	return factor
}

func setPermuted(r *rewrite.Rewriter, args ir.Named, name string, v *ir.Value, transposed bool) {
	source, perm := untransposed(r, v)
	if len(perm) < headsRank { // its batch counts as the heads of a batch of one
		source, perm = r.Value("unsqueeze", source, []int{0}), []int{0, perm[0] + 1, perm[1] + 1, perm[2] + 1}
	}
	if transposed {
		perm = compose(perm, swapLastTwo)
	}
	args[name], args[name+"_perm"] = source, perm
}

func absorbOutputTranspose(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	attention := absorbable(r, in.Value("x"), in.Op)
	if !is(attention, fused.AttentionOp) {
		return nil
	}
	perm := compose(attention.Ints("out_perm"), permutation(in))
	if perm[headsRank-1] != headsRank-1 { // a row of the result must stay in one piece
		return nil
	}
	return prim.Rebuild(r.Builder, attention, ir.Named{"out_perm": ir.AsArray(ir.IntArray(perm))})
}
