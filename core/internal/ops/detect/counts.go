package detect

import (
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A table of boxes tells its images apart by an operand of counts, or else by its sequence offsets. Paddle fails if it
// has neither, and the ops that make such tables no longer set offsets. So a saved op is given the counts.

// countsAt holds the position of the counts among the results of the ops whose tables have no offsets in Paddle.
var countsAt = map[string]int{
	"pd_op.generate_proposals": 2, "pd_op.multiclass_nms3": 2, "pd_op.matrix_nms": 2,
	"pd_op.collect_fpn_proposals": 1, "pd_op.distribute_fpn_proposals": 1,
}

// origins is a search back from a table for whatever divided it among images.
type origins struct {
	b    *ir.Builder
	seen map[*ir.Value]bool
	// offsets says that the table may have sequence offsets, such as a feed's.
	offsets bool
}

// counts returns the first counts that v is computed from, or nil.
func (s *origins) counts(v *ir.Value) *ir.Value {
	if v == nil || s.seen[v] {
		return nil
	}
	s.seen[v] = true
	source, level := v.Op(), 0
	if source != nil && (source.Name == ir.SplitOp || source.Name == ir.SliceOp) && source.Operand(0).Op() != nil {
		index, _ := attrconv.Int(source.Attrs["index"])
		source, level = source.Operand(0).Op(), max(index, v.Index())
	}
	if source == nil || leavesOffsets(source) {
		s.offsets = true
		return nil
	}
	if at, counted := countsAt[source.Name]; counted {
		if counts := source.Result(at); counts.Type.Kind != ir.Vector {
			return counts
		}
		return s.b.Value(ir.SliceOp, source.Result(at), level)
	}
	for _, operand := range source.Operands() {
		if counts := s.counts(operand); counts != nil {
			return counts
		}
	}
	return nil
}

func leavesOffsets(o *ir.Op) bool {
	switch o.Name {
	case "pd_op.distribute_fpn_proposals":
		return o.Operand(1) == nil
	case "pd_op.collect_fpn_proposals":
		return o.Operand(2) == nil
	case "pd_op.data", "pd_op.feed", "pd_op.lod_reset", "legacy.generate_proposals", "legacy.multiclass_nms":
		return true
	}
	return len(o.Regions()) > 0
}

// countsFor builds the number of a table's rows in each image. It returns nil if only the table's offsets can tell.
func countsFor(b *ir.Builder, table *ir.Value, oneImage bool) *ir.Value {
	search := &origins{b: b, seen: map[*ir.Value]bool{}}
	if !oneImage {
		if counts := search.counts(table); counts != nil {
			// If rows were dropped or added on the way, there can be only one image, which has them all.
			total := legacy.Cast(b, b.Value("sum", counts), tensor.Int32)
			return b.Value("add", counts, b.Value("subtract", legacy.Sizes(b, table, 0, 1, tensor.Int32), total))
		}
	}
	if search.offsets {
		return nil
	}
	return legacy.Sizes(b, table, 0, 1, tensor.Int32)
}

// withOperand builds an op again with another value for an operand. It builds nothing if that is nil.
func withOperand(b *ir.Builder, in *op.Args, name string, v *ir.Value) []*ir.Value {
	if v == nil {
		return nil
	}
	again, at := ir.Mapping{}.Clone(in.Op), in.Schema.Param(name).Operand
	if at == len(again.Operands()) {
		again.AddOperand(nil)
	}
	again.SetOperand(at, v)
	if b.Insert(again) == nil {
		return nil
	}
	return again.Results()
}

// countRegions is the Portable rule of the ops that pool regions.
func countRegions(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Has("boxes_num") {
		return nil
	}
	return withOperand(b, in, "boxes_num", countsFor(b, in.Value("boxes"), in.Shape("x")[0] == 1))
}

func countDistributed(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Has("rois_num") {
		return nil
	}
	return withOperand(b, in, "rois_num", countsFor(b, in.Value("fpn_rois"), false))
}

func countCollected(b *ir.Builder, in *op.Args) []*ir.Value {
	if len(in.Types("multi_level_rois_num")) > 0 {
		return nil
	}
	levels := in.Value("multi_level_scores").Op()
	if levels == nil || levels.Name != ir.CombineOp {
		return nil
	}
	var counts []*ir.Value
	for _, scores := range levels.Operands() {
		counts = append(counts, countsFor(b, scores, false))
	}
	if slices.Contains(counts, nil) {
		return nil
	}
	return withOperand(b, in, "multi_level_rois_num", b.Combine(counts...))
}

func countSuppressed(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Has("rois_num") || in.Type("scores").Rank() == 3 {
		return nil
	}
	return withOperand(b, in, "rois_num", countsFor(b, in.Value("bboxes"), false))
}

// divideClipped gives box_clip offsets, since it has no operand for counts.
func divideClipped(b *ir.Builder, in *op.Args) []*ir.Value {
	counts := countsFor(b, in.Value("input"), in.Shape("im_info")[0] == 1)
	if counts == nil {
		return nil
	}
	ends := legacy.Cast(b, b.Value("cumsum", counts, 0), tensor.Int32)
	offsets := b.Value("concat", []*ir.Value{b.Value("full", []int{1}, 0, tensor.Int32), ends}, 0)
	return withOperand(b, in, "input", b.Value("lod_reset", in.Value("input"), offsets))
}
