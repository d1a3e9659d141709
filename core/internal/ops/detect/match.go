package detect

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var bipartiteMatch = declare.Op{
	Signature: `bipartite_match(Tensor dist_mat, str match_type = "bipartite", float dist_threshold = 0.5)
		-> col_to_row_match_indices, col_to_row_match_dist`,
	Legacy: []declare.Legacy{{Type: "bipartite_match"}},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "dist_mat", 2); err != nil {
			return err
		}
		shape := tensor.Shape{tensor.Unknown, m.Shape("dist_mat")[1]} // a row for each image
		m.Set("col_to_row_match_indices", tensor.Int32, shape)
		m.Set("col_to_row_match_dist", m.DType("dist_mat"), shape)
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, matchImages)},
}

// matchImages finds, in each image's rows of similarities, the row that each column matches, or -1.
func matchImages(c *op.Call) error {
	offsets, err := imageOffsets(c.Tensor("dist_mat"), nil)
	if err != nil {
		return err
	}
	all, images, columns := op.In[float64](c, "dist_mat"), len(offsets)-1, c.Shape("dist_mat")[1]
	rows := op.Into[int32](c, c.Allocate("col_to_row_match_indices", images, columns))
	scores := op.Into[float64](c, c.Allocate("col_to_row_match_dist", images, columns))
	floor := math.Inf(1)
	if c.Str("match_type") == "per_prediction" {
		floor = c.Float("dist_threshold")
	}
	for image := range images {
		c.Checkpoint()
		similarities := all[offsets[image]*columns : offsets[image+1]*columns]
		for column, row := range match(c, similarities, columns, floor) {
			if rows[image*columns+column] = int32(row); row >= 0 {
				scores[image*columns+column] = similarities[row*columns+column]
			}
		}
	}
	return nil
}

// match pairs rows and columns greedily, most similar first. Each column that is left then takes its best row,
// if their similarity reaches floor.
func match(c *op.Call, similarities []float64, columns int, floor float64) (rowOf []int) {
	const leastSimilarity = 1e-6
	pairs := memory.Make[candidate[float64]](len(similarities))[:0] // whose class is a column
	for i, similarity := range similarities {
		if similarity >= leastSimilarity {
			pairs = append(pairs, candidate[float64]{similarity, i % columns, i / columns})
		}
	}
	pairs, rowOf = best(c, pairs, -1), slices.Repeat([]int{-1}, columns)
	taken := make([]bool, len(similarities)/max(columns, 1))
	for _, pair := range pairs {
		if rowOf[pair.class] < 0 && !taken[pair.row] {
			rowOf[pair.class], taken[pair.row] = pair.row, true
		}
	}
	for _, pair := range pairs {
		if rowOf[pair.class] < 0 && pair.score >= floor {
			rowOf[pair.class] = pair.row
		}
	}
	return rowOf
}
