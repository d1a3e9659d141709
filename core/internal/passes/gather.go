package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// gatherFirst picks rows before the layers that treat each by itself. A DETR predicts a box for each of
// thousands of positions, and keeps those of a few hundred.
var gatherFirst = rewrite.Greedy("gather-first", rewrite.Rule{Name: "rows", Root: "gather_nd", Apply: gatherOperands})

// The tensors here are [batch, rows, columns], and an index is a pair of an image and a row.
const rowsRank, rowIndexLength = 3, 2

func gatherOperands(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	x, index := in.Shape("x"), in.Shape("index")
	if len(x) != rowsRank || len(index) != rowsRank || index[2] != rowIndexLength || index[1] < 0 || 2*index[1] > x[1] {
		return nil
	}
	layer := absorbable(r, in.Value("x"), in.Op)
	if is(layer, "pd_op.matmul") && !layer.Bool("transpose_x") && layer.Type("y").Rank() == 2 {
		return prim.Rebuild(r.Builder, layer, ir.Named{"x": r.Value("gather_nd", layer.Value("x"), in.Value("index"))})
	}
	if _, ok := formulaOf(layer); !ok || !layer.Schema.Traits.Has(op.Elementwise) {
		return nil
	}
	changes, whole := ir.Named{}, 0
	for _, name := range lowering.TensorOperands(layer) {
		switch v, shape := layer.Value(name), layer.Shape(name); {
		case len(shape) <= 1: // it is alike for all rows
		case !isComputed(v) && slices.Equal(shape, []int{1, x[1], x[2]}): // it is alike for all images, as anchors are
			row := r.Value("slice", in.Value("index"), []int{2}, []int{1}, []int{rowIndexLength})
			changes[name] = r.Value("gather_nd", r.Value("reshape", v, []int(shape[1:])), row)
		case slices.Equal(shape, x):
			changes[name], whole = r.Value("gather_nd", v, in.Value("index")), whole+1
		default:
			return nil
		}
	}
	if whole != 1 { // of two with an unknown batch, one might be broadcast
		return nil
	}
	return prim.Rebuild(r.Builder, layer, changes)
}
