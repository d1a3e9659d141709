package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// fuseWidening lets layers read weights of 8 or 16 bits as they are stored, which is why fold has left their casts.
// Those that no layer can take are folded after all.
var fuseWidening = group("fuse-widening", []rewrite.Pass{
	rewrite.Greedy("read-stored",
		rewrite.Rule{Name: "embedding", Root: "embedding", Apply: gatherStored},
		rewrite.Rule{Name: "layer", Apply: multiplyStored},
	),
	rewrite.Greedy("fold-widening", rewrite.Rule{Name: "constant", Apply: foldConstant}),
})

// widensWeight reports whether an op is a cast of a large constant from 8 or 16 bits to float32.
func widensWeight(in *op.Args) bool {
	return is(in, "pd_op.cast") && in.DataType("dtype") == tensor.Float32 && fused.NarrowWeights.Has(in.DType("x")) &&
		!isComputed(in.Value("x")) && weights.Releasable(in.Type("x").Const)
}

// awaitsLayer reports whether an op widens a weight for layers alone, with or without a scale between.
func awaitsLayer(r *rewrite.Rewriter, in *op.Args) bool {
	if !widensWeight(in) {
		return false
	}
	uses := in.Op.Result(0).Uses()
	if len(uses) == 1 && uses[0].Op.Name == "pd_op.multiply" {
		uses = uses[0].Op.Result(0).Uses()
	}
	return !slices.ContainsFunc(uses, func(use ir.Use) bool { return channelAxis(r.Registry, use) < 0 })
}

// storedWeight returns the narrow constant that v is widened from, and the constant that scales it, if one does.
func storedWeight(r *rewrite.Rewriter, v *ir.Value) (stored, scale *ir.Value) {
	if product := r.Producer(v, "multiply"); product != nil && product.Type("y").Const != nil && slices.Equal(product.Shape("x"), v.Type.Shape) {
		v, scale = product.Value("x"), product.Value("y")
	}
	if cast := r.Producer(v, "cast"); widensWeight(cast) {
		return cast.Value("x"), scale
	}
	return nil, nil
}

// alongAxis reports whether a scale has a number for each index of an axis of the weights, and no others.
func alongAxis(scale, stored *ir.Value, axis int) bool {
	shape, count := scale.Type.Shape, stored.Type.Shape[axis]
	axis -= stored.Type.Rank() - len(shape)
	return axis >= 0 && shape[axis] == count && shape.Len() == count
}

func multiplyStored(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	e := epilogueOf(r, in)
	if e == nil || e.dtype != tensor.Float32 {
		return nil
	}
	operand := e.weightsOperand()
	stored, scale := storedWeight(r, in.Value(operand))
	if stored == nil {
		return nil
	}
	if scale != nil {
		axis := channelAxis(r.Registry, ir.Use{Op: in.Op, Index: in.Schema.Param(operand).Operand})
		if axis < 0 || !alongAxis(scale, stored, axis) || !e.scaleSums(r, tensor.Values[float32](scale.Type.Const)) {
			return nil
		}
	}
	e.args[operand] = stored
	return by(r.Value(e.name, e.args))
}

// gatherStored widens only the rows that are looked up.
func gatherStored(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	stored, scale := storedWeight(r, in.Value("weight"))
	if stored == nil || scale != nil && !alongAxis(scale, stored, 0) {
		return nil
	}
	rowsOf := func(table *ir.Value) *ir.Value {
		return r.Value("embedding", in.Value("x"), table, in.Int("padding_idx"))
	}
	rows := r.Value("cast", rowsOf(stored), tensor.Float32)
	if scale != nil {
		rows = r.Value("multiply", rows, rowsOf(scale))
	}
	return by(rows)
}

// channelAxis returns the axis of a layer's weights that has an index for each channel of its result or, for an
// embedding, each row. It returns -1 if the use is not as such weights.
func channelAxis(registry *op.Registry, use ir.Use) int {
	in := registry.Args(use.Op)
	if in == nil || use.Index != 1 {
		return -1
	}
	switch kind := declare.Of(in.Schema).WithEpilogue; {
	case kind == fused.ConvOp || is(in, "pd_op.embedding"):
		return 0
	case kind == fused.ConvTransposeOp && in.Int("groups") == 1:
		return 1
	case kind != fused.MatmulOp || in.Type("y").Rank() != 2:
		return -1
	case in.Bool("transpose_y"):
		return 0
	}
	return 1
}

func (e *epilogue) weightsOperand() string {
	if e.name == fused.MatmulOp {
		return "y"
	}
	return "filter"
}

// scaleSums multiplies the per-channel scale, and reports whether that was constant.
func (e *epilogue) scaleSums(r *rewrite.Rewriter, by []float32) bool {
	gain, constant := e.vector("gain", 1)
	if constant {
		for c, factor := range by {
			gain[c] *= float64(factor)
		}
		e.setVector(r, "gain", gain, 1)
	}
	return constant
}
