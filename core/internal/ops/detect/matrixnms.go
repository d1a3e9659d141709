package detect

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var matrixNMS = declare.Op{
	Signature: `matrix_nms(Tensor bboxes, Tensor scores, float score_threshold, int nms_top_k, int keep_top_k,
		float post_threshold = 0, bool use_gaussian = false, float gaussian_sigma = 2, int background_label = 0,
		bool normalized = true) -> out, index, rois_num`,
	Legacy: []declare.Legacy{{Type: "matrix_nms", Names: multiclassNames}},
	InferMeta: func(m *op.Meta) error {
		boxes := infermeta.WantShape(m, "bboxes", tensor.Unknown, tensor.Unknown, 4)
		if err := cmp.Or(boxes, infermeta.WantRank(m, "scores", 3), inferDetections(m)); err != nil {
			return err
		}
		m.Set("index", tensor.Int32, tensor.Shape{tensor.Unknown, 1})
		m.Set("rois_num", tensor.Int32, m.Shape("scores")[:1])
		return nil
	},
	Symbolic:  dimsDetections,
	KernelKey: "scores",
	Kernels:   inOwnPrecision(decayByClass[float32], decayByClass[float64]),
}

func decayByClass[T float](c *op.Call) error {
	s, err := readScoredBoxes[T](c, nil)
	if err != nil {
		return err
	}
	limit := c.Int("keep_top_k")
	found, offsets := s.detect(c, decayScores(c, s.boxes), func(survivors []candidate[T]) []candidate[T] {
		return best(c, survivors, limit)
	})
	out, index := s.tabulate(found)
	c.Set("out", out)
	c.Set("index", index)
	c.Set("rois_num", countsOf(offsets))
	return nil
}

// decayScores returns the function that lowers each score by the box's overlap with a better one, the less so the
// more that one is overlapped itself, and drops the boxes that fall to post_threshold.
func decayScores[T float](c *op.Call, boxes []T) func([]candidate[T]) []candidate[T] {
	pixel, threshold, sigma := pixelIf[T](!c.Bool("normalized")), T(c.Float("post_threshold")), T(c.Float("gaussian_sigma"))
	decay := func(overlap, own T) T { return (1 - overlap) / (1 - own) }
	if c.Bool("use_gaussian") {
		decay = func(overlap, own T) T { return exp((own*own - overlap*overlap) * sigma) }
	}
	return func(candidates []candidate[T]) []candidate[T] {
		var kept []candidate[T]
		mostOverlap, meter := make([]T, len(candidates)), pace.Of(c)
		for i, next := range candidates {
			meter.Spend(i)
			factor := T(1)
			for j, better := range candidates[:i] { // min and max would not pass over NaN, as Paddle does
				overlap := boxAt(boxes, next.row).overlap(boxAt(boxes, better.row), pixel)
				if overlap > mostOverlap[i] {
					mostOverlap[i] = overlap
				}
				if decayed := decay(overlap, mostOverlap[j]); decayed < factor {
					factor = decayed
				}
			}
			if next.score *= factor; next.score > threshold {
				kept = append(kept, next)
			}
		}
		return kept
	}
}
