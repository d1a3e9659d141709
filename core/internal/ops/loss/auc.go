package loss

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// auc adds a batch to histograms of the scores of positive and negative samples, and gives the area under their
// ROC curve. With slide_steps there is a histogram for each of the last batches, then their sum, then a count of batches.
var auc = declare.Op{
	Signature: `auc(Tensor x, Tensor label, Tensor stat_pos, Tensor stat_neg, Tensor? ins_tag_weight, str curve = "ROC",
		int num_thresholds = 8191, int slide_steps = 1) -> auc, stat_pos_out, stat_neg_out`,
	Legacy: []declare.Legacy{{Type: "auc", Names: op.Names{"x": "Predict", "auc": "AUC"}}},
	Takes:  declare.Takes{"label": declare.Int64},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 2); err != nil {
			return err
		}
		x, thresholds, steps := m.Shape("x"), m.Int("num_thresholds"), m.Int("slide_steps")
		if thresholds < 0 || steps < 0 || x[1] == 0 {
			return fmt.Errorf("num_thresholds is %d, slide_steps is %d and x is %v, want scores and no negative count", thresholds, steps, x)
		}
		size := infermeta.Sum(infermeta.Product(thresholds+1, steps+1), min(steps, 1))
		for _, name := range []string{"stat_pos", "stat_neg"} {
			if m.Set(name+"_out", tensor.Int64, tensor.Shape{1, size}[min(steps, 1):]); !infermeta.Agree(m.Shape(name).Len(), size) {
				return fmt.Errorf("%s has the shape %v, want %d counts", name, m.Shape(name), size)
			}
		}
		m.Set("auc", tensor.Float64, nil)
		return infermeta.WantShape(m, "label", x[0], 1)
	},
	Kernels: onFloats(runAUC),
}

func runAUC(c *op.Call) error {
	buckets, steps, width := c.Int("num_thresholds")+1, c.Int("slide_steps"), c.Shape("x")[1]
	batch := [2][]int64{make([]int64, buckets), make([]int64, buckets)} // positives, negatives
	scores := op.In[float32](c, "x")
	for i, label := range op.In[int64](c, "label") {
		score := scores[(i+1)*width-1]
		if !(score >= 0 && score <= 1) {
			return fmt.Errorf("x holds %v, want 0 to 1", score)
		}
		if label >= 0 {
			batch[1-min(label, 1)][min(int(score*float32(buckets-1)), buckets-1)]++
		}
	}
	counts := !c.Has("ins_tag_weight") || !slices.Equal(op.In[float64](c, "ins_tag_weight")[:min(c.Shape("ins_tag_weight").Len(), 1)], []float64{0})
	var sums [2][]int64
	for side, name := range []string{"stat_pos", "stat_neg"} {
		all := op.Out[int64](c, name+"_out")
		copy(all, op.In[int64](c, name))
		if sums[side] = all[steps*buckets:][:buckets]; steps > 0 {
			oldest := all[int(uint64(all[len(all)-1])%uint64(steps))*buckets:][:buckets]
			addCounts(sums[side], -1, oldest)
			copy(oldest, batch[side])
			all[len(all)-1]++
		}
		if counts {
			addCounts(sums[side], 1, batch[side])
		}
	}
	op.Out[float64](c, "auc")[0] = areaUnderCurve(sums[0], sums[1])
	return nil
}

func addCounts(sums []int64, sign int64, counts []int64) {
	for i, count := range counts {
		sums[i] += sign * count
	}
}

func areaUnderCurve(positives, negatives []int64) float64 {
	var area, hits, alarms float64
	for bucket, count := range slices.Backward(positives) {
		area += float64(negatives[bucket]) * (hits + float64(count)/2)
		hits, alarms = hits+float64(count), alarms+float64(negatives[bucket])
	}
	if hits > 0 && alarms > 0 {
		return area / hits / alarms
	}
	return area
}
