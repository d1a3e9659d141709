package detect

import (
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var nms = declare.Op{
	Signature: "nms(Tensor x, float threshold = 1) -> out",
	Legacy:    []declare.Legacy{{Type: "nms", Names: op.Names{"x": "Boxes", "threshold": "iou_threshold", "out": "KeepBoxesIdxs"}}},
	InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Int64, infermeta.UnknownShape(1))
		return infermeta.WantShape(m, "x", tensor.Unknown, 4)
	},
	Symbolic: func(o *symbolic.Op) { o.Match("x", dim.Expr{}, dim.Of(4)) },
	Kernels:  inOwnPrecision(suppressInOrder[float32], suppressInOrder[float64]),
}

// suppressInOrder takes the boxes to be sorted by score already.
func suppressInOrder[T float](c *op.Call) error {
	boxes := op.In[T](c, "x")
	candidates := make([]candidate[T], len(boxes)/4)
	for i := range candidates {
		candidates[i].row = i
	}
	kept := suppress(c, candidates, T(c.Float("threshold")), 1, -1, boxes, func(a, b int) T {
		if shared, union := boxAt(boxes, a).sharedAndUnion(boxAt(boxes, b), 0); union != 0 {
			return shared / union
		}
		return 0
	})
	out := op.Into[int64](c, c.Allocate("out", len(kept)))
	for i, survivor := range kept {
		out[i] = int64(survivor.row)
	}
	return nil
}

// candidate is a row in a table of boxes, with its score for one class.
type candidate[T float] struct {
	score      T
	class, row int
}

// best sorts candidates by falling score, and keeps at most limit unless that is negative. Ties keep their order, and NaN is the lowest.
func best[T float](c *op.Call, candidates []candidate[T], limit int) []candidate[T] {
	entries, meter := memory.Make[order.Entry](len(candidates)), pace.Of(c)
	key := func(i int) int64 { return order.Key(-float64(candidates[i].score)) }
	for i := range entries {
		entries[i] = order.Entry{Key: key(i), Position: i}
	}
	if limit < 0 || limit > len(entries) {
		limit = len(entries)
	}
	if limit > 0 && limit < len(entries) {
		last := order.Smallest(meter, entries, limit, false)[limit-1].Key
		entries = entries[:0]
		for i := range candidates {
			if key(i) <= last {
				entries = append(entries, order.Entry{Key: key(i), Position: i})
			}
		}
	}
	order.SortStably(meter, entries)
	sorted := make([]candidate[T], limit)
	for i := range sorted {
		sorted[i] = candidates[entries[i].Position]
	}
	return sorted
}

// suppress keeps, in place, each candidate that overlaps no earlier survivor by more than threshold, until it has
// limit of them. With each survivor a threshold above one half shrinks by the factor eta.
// Boxes, unless it is nil, holds their corners: those that lie apart need no overlap.
func suppress[T float](c *op.Call, candidates []candidate[T], threshold, eta T, limit int, boxes []T, overlap func(a, b int) T) []candidate[T] {
	kept, meter := candidates[:0], pace.Of(c)
	var bounds []box[T]
candidates:
	for _, next := range candidates {
		if len(kept) == limit {
			break
		}
		meter.Spend(1 + len(kept))
		infinity := T(math.Inf(1))
		own := box[T]{-infinity, -infinity, infinity, infinity}
		if boxes != nil && threshold >= 0 {
			own = boxAt(boxes, next.row)
		}
		for i := own.firstMet(bounds, 0); i < len(bounds); i = own.firstMet(bounds, i+1) {
			if share := overlap(next.row, kept[i].row); share > threshold || math.IsNaN(float64(share)) { // two empty boxes give NaN
				continue candidates
			}
		}
		kept, bounds = append(kept, next), append(bounds, own)
		if eta < 1 && threshold > 0.5 {
			threshold *= eta
		}
	}
	return kept
}
