package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var distributeFPNProposals = declare.Op{
	Signature: `distribute_fpn_proposals(Tensor fpn_rois, Tensor? rois_num, int min_level, int max_level, int refer_level,
		int refer_scale, bool pixel_offset = true) -> Tensor[] multi_fpn_rois, Tensor[] multi_level_rois_num, restore_index`,
	Legacy:    []declare.Legacy{{Type: "distribute_fpn_proposals", Names: op.Names{"multi_level_rois_num": "MultiLevelRoIsNum"}}},
	Takes:     declare.Takes{"rois_num": declare.Int32},
	Portable:  countDistributed,
	InferMeta: inferDistribute,
	Kernels:   inOwnPrecision(distribute[float32], distribute[float64]),
}

var collectFPNProposals = declare.Op{
	Signature: `collect_fpn_proposals(Tensor[] multi_level_rois, Tensor[] multi_level_scores, Tensor[]? multi_level_rois_num,
		int post_nms_topn) -> fpn_rois, rois_num`,
	Legacy: []declare.Legacy{{
		Type: "collect_fpn_proposals", Names: op.Names{"multi_level_rois_num": "MultiLevelRoIsNum", "post_nms_topn": "post_nms_topN"},
	}},
	Takes:     declare.Takes{"multi_level_rois_num": declare.Int32},
	Portable:  countCollected,
	InferMeta: inferCollect,
	Kernels:   []op.Kernel{op.OnHost(tensor.Floats, collect)},
}

// maxLevels bounds a feature pyramid, each of whose levels is half the size of the last.
const maxLevels = 64

func inferDistribute(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantShape(m, "fpn_rois", tensor.Unknown, 4), wantCounts(m, "rois_num"), wantPositive(m, "refer_scale")); err != nil {
		return err
	}
	levels := m.Int("max_level") - m.Int("min_level") + 1
	if levels < 1 || levels > maxLevels {
		return fmt.Errorf("min_level and max_level span %d levels, want 1 to %d", levels, maxLevels)
	}
	m.SetList("multi_fpn_rois", slices.Repeat([]ir.Type{ir.TensorOf(m.DType("fpn_rois"), tensor.Unknown, 4)}, levels))
	m.SetList("multi_level_rois_num", slices.Repeat([]ir.Type{ir.TensorOf(tensor.Int32, tensor.Unknown)}, levels))
	m.Set("restore_index", tensor.Int32, tensor.Shape{m.Shape("fpn_rois")[0], 1})
	return nil
}

// distribute sends each region to the level of the pyramid that suits its size.
// restore_index tells where it is once the levels are joined.
func distribute[T float](c *op.Call) error {
	images, err := imageOffsets(c.Tensor("fpn_rois"), c.Tensor("rois_num"))
	if err != nil {
		return err
	}
	rois, restore := op.In[T](c, "fpn_rois"), op.Out[int32](c, "restore_index")
	levelOf, placed := levelsOf(c, rois), int32(0)
	first, last := c.Int("min_level"), c.Int("max_level")
	sizes := make([]int, last-first+1)
	for _, level := range levelOf {
		sizes[level-first]++
	}
	var tables, counts []*tensor.Tensor
	for level := first; level <= last; level++ {
		chosen := make([]T, 0, 4*sizes[level-first])
		offsets := []int{0}
		for image, end := range images[1:] {
			for i := images[image]; i < end; i++ {
				if levelOf[i] == level {
					chosen, restore[i] = append(chosen, rois[4*i:][:4]...), placed
					placed++
				}
			}
			offsets = append(offsets, len(chosen)/4)
		}
		rows := table(chosen, 4).As(c.DType("fpn_rois"))
		if !c.Has("rois_num") {
			rows = divided(rows, offsets)
		}
		tables, counts = append(tables, rows), append(counts, countsOf(offsets))
	}
	c.SetList("multi_fpn_rois", tables)
	c.SetList("multi_level_rois_num", counts)
	return nil
}

func levelsOf[T float](c *op.Call, rois []T) []int {
	const slack = 1e-6 // keeps a region of just a level's size on that level
	pixel, unit, base := pixelIf[T](c.Bool("pixel_offset")), T(c.Int("refer_scale")), T(c.Int("refer_level"))
	lowest, highest := c.Int("min_level"), c.Int("max_level")
	levels := make([]int, len(rois)/4)
	for i := range levels {
		size := T(math.Sqrt(float64(boxAt(rois, i).area(pixel))))
		levels[i] = clampToInt(math.Floor(float64(T(math.Log2(float64(size/unit+slack)))+base)), lowest, highest)
	}
	return levels
}

// clampToInt takes NaN to the lower bound.
func clampToInt(x float64, low, high int) int {
	if x > float64(low) {
		return int(min(x, float64(high)))
	}
	return low
}

func inferCollect(m *op.Meta) error {
	rois, scores, counts := m.Types("multi_level_rois"), m.Types("multi_level_scores"), m.Types("multi_level_rois_num")
	if len(rois) == 0 || len(scores) != len(rois) || len(counts) != 0 && len(counts) != len(rois) {
		return fmt.Errorf("there are %d levels of regions, %d of scores and %d of counts, want as many of each", len(rois), len(scores), len(counts))
	}
	for level, regions := range rois {
		if !regions.Shape.Admits(tensor.Shape{tensor.Unknown, 4}) || !scores[level].Shape.Admits(tensor.Shape{regions.Shape[0], 1}) {
			return fmt.Errorf("level %d has regions of the shape %v and scores of %v, want [n, 4] and [n, 1]", level, regions.Shape, scores[level].Shape)
		}
	}
	m.Set("fpn_rois", rois[0].DType, tensor.Shape{tensor.Unknown, 4})
	m.Set("rois_num", tensor.Int32, infermeta.UnknownShape(1))
	return infermeta.WantSizes("post_nms_topn", m.Int("post_nms_topn"))
}

// collect keeps the best regions of all levels and images together, and then orders them by image.
func collect(c *op.Call) error {
	all, candidates, images, err := joinLevels(c)
	if err != nil {
		return err
	}
	byImage := make([][]float64, images)
	for _, region := range best(c, candidates, c.Int("post_nms_topn")) {
		byImage[region.class] = append(byImage[region.class], all[4*region.row:][:4]...)
	}
	offsets := []int{0}
	for image, rois := range byImage {
		offsets = append(offsets, offsets[image]+len(rois)/4)
	}
	rows := table(slices.Concat(byImage...), 4).As(c.ResultType("fpn_rois").DType)
	if !c.Has("multi_level_rois_num") {
		rows = divided(rows, offsets)
	}
	c.Set("fpn_rois", rows)
	c.Set("rois_num", countsOf(offsets))
	return nil
}

// joinLevels returns the regions of all levels in one table, and a candidate for each, whose class is its image.
func joinLevels(c *op.Call) (rois []float64, candidates []candidate[float64], images int, err error) {
	levels := c.Tensors("multi_level_rois")
	counts := make([]*tensor.Tensor, len(levels))
	copy(counts, c.Tensors("multi_level_rois_num"))
	for level, scores := range c.Tensors("multi_level_scores") {
		offsets, err := imageOffsets(scores, counts[level])
		if err != nil {
			return nil, nil, 0, fmt.Errorf("level %d: %w", level, err)
		}
		values := tensor.Values[float64](scores)
		for image, end := range offsets[1:] {
			for _, score := range values[offsets[image]:end] {
				candidates = append(candidates, candidate[float64]{score, image, len(candidates)})
			}
		}
		rois, images = append(rois, tensor.Values[float64](levels[level])...), max(images, len(offsets)-1)
	}
	return rois, candidates, images, nil
}
