package detect

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	proposalParams = `(Tensor scores, Tensor bbox_deltas, Tensor im_shape, Tensor anchors, Tensor variances,
		int pre_nms_top_n, int post_nms_top_n, float nms_thresh, float min_size, float eta`
	proposalResults = ") -> rpn_rois, rpn_roi_probs, rpn_rois_num"
)

var generateProposals = declare.Op{
	Signature: "generate_proposals" + proposalParams + ", bool pixel_offset = true" + proposalResults,
	Legacy: []declare.Legacy{{
		Type: "generate_proposals_v2", Names: op.Names{"pre_nms_top_n": "pre_nms_topN", "post_nms_top_n": "post_nms_topN"},
	}},
	InferMeta: inferProposals,
	Kernels:   inOwnPrecision(propose[float32], propose[float64]),
}

// generateProposalsV1 always counts in pixels. A row of its im_shape also has the factor by which the image was
// scaled, and min_size holds for the image before that.
var generateProposalsV1 = declare.Op{
	Signature: "legacy.generate_proposals" + proposalParams + proposalResults,
	Legacy: []declare.Legacy{{
		Type:  "generate_proposals",
		Names: op.Names{"im_shape": "ImInfo", "pre_nms_top_n": "pre_nms_topN", "post_nms_top_n": "post_nms_topN"},
	}},
	InferMeta: inferProposals,
	Kernels:   generateProposals.Kernels,
}

// takesScale reports whether the op is [generateProposalsV1].
func takesScale(in *op.Args) bool { return in.Schema.Param("pixel_offset") == nil }

func inferProposals(m *op.Meta) error {
	if err := infermeta.WantRank(m, "scores", 4); err != nil {
		return err
	}
	scores := m.Shape("scores")
	m.Set("rpn_rois", m.DType("scores"), tensor.Shape{tensor.Unknown, 4})
	m.Set("rpn_roi_probs", m.DType("scores"), tensor.Shape{tensor.Unknown, 1})
	m.Set("rpn_rois_num", tensor.Int32, scores[:1])
	deltas := infermeta.With(scores, 1, infermeta.Product(4, scores[1]))
	for _, name := range []string{"anchors", "variances"} {
		if want := deltas[1:].Len(); !infermeta.Agree(m.Shape(name).Len(), want) {
			return fmt.Errorf("%s has the shape %v, want %d elements", name, m.Shape(name), want)
		}
	}
	columns := 2
	if image := m.Shape("im_shape"); takesScale(m.Args) || len(image) == 2 && image[1] == 3 {
		columns = 3
	}
	return cmp.Or(infermeta.WantShape(m, "bbox_deltas", deltas...), infermeta.WantShape(m, "im_shape", scores[0], columns))
}

// proposer decodes a region proposal network's output, in which scores and deltas are NCHW and anchors are not.
type proposer[T float] struct {
	*op.Call
	scores, deltas, anchors, variances []T
	perCell, cells                     int
	pixel                              T
}

func propose[T float](c *op.Call) error {
	shape, images := c.Shape("scores"), op.In[T](c, "im_shape")
	p := proposer[T]{
		Call: c, scores: op.In[T](c, "scores"), deltas: op.In[T](c, "bbox_deltas"),
		anchors: op.In[T](c, "anchors"), variances: op.In[T](c, "variances"),
		perCell: shape[1], cells: shape[2] * shape[3], pixel: pixelIf[T](takesScale(c.Args) || c.Bool("pixel_offset")),
	}
	var rois, probs []T
	offsets := []int{0}
	for image := range shape[0] {
		boxes, kept := p.proposals(image, images[image*c.Shape("im_shape")[1]:])
		for _, proposal := range kept {
			rois, probs = append(rois, boxes[4*proposal.row:][:4]...), append(probs, proposal.score)
		}
		offsets = append(offsets, len(probs))
	}
	roiRows, probRows := table(rois, 4), table(probs, 1)
	if takesScale(c.Args) {
		roiRows, probRows = divided(roiRows, offsets), divided(probRows, offsets)
	}
	c.Set("rpn_rois", roiRows)
	c.Set("rpn_roi_probs", probRows)
	c.Set("rpn_rois_num", countsOf(offsets))
	return nil
}

// proposals returns a table of boxes, and the rows that are proposed for an image. If none is large enough,
// Paddle proposes one box of zeros.
func (p *proposer[T]) proposals(image int, imageShape []T) (boxes []T, kept []candidate[T]) {
	height, width, scale, minSize := imageShape[0], imageShape[1], T(1), T(max(p.Float("min_size"), 1))
	if takesScale(p.Args) {
		scale = imageShape[2]
	}
	ranked := p.ranked(image)
	boxes = make([]T, 4*len(ranked))
	for i, anchor := range ranked {
		b := p.decode(image, anchor.row).clip(width-p.pixel, height-p.pixel)
		x, y := b.centre(p.pixel)
		if w, h := b.sides(0); min(w, h)/scale+p.pixel >= minSize && x <= width && y <= height {
			b.store(boxes, i)
			kept = append(kept, candidate[T]{score: anchor.score, row: i})
		}
	}
	if len(kept) == 0 {
		return make([]T, 4), make([]candidate[T], 1)
	}
	if threshold := T(p.Float("nms_thresh")); threshold > 0 {
		overlap := func(a, b int) T { return boxAt(boxes, a).overlap(boxAt(boxes, b), p.pixel) }
		kept = suppress(p.Call, kept, threshold, T(p.Float("eta")), cmp.Or(p.Int("post_nms_top_n"), -1), boxes, overlap)
	}
	return boxes, kept
}

// ranked returns the anchors that score best in an image.
func (p *proposer[T]) ranked(image int) []candidate[T] {
	anchors := make([]candidate[T], p.cells*p.perCell)
	for row := range anchors {
		anchors[row] = candidate[T]{score: p.scores[(image*p.perCell+row%p.perCell)*p.cells+row/p.perCell], row: row}
	}
	return best(p.Call, anchors, cmp.Or(p.Int("pre_nms_top_n"), -1))
}

// maxGrowth bounds the logarithm of the factor by which an anchor's side grows.
var maxGrowth = math.Log(1000.0 / 16)

func (p *proposer[T]) decode(image, anchor int) box[T] {
	channels := p.deltas[4*(image*p.perCell+anchor%p.perCell)*p.cells+anchor/p.perCell:]
	var deltas [4]T
	for k := range deltas {
		deltas[k] = p.variances[4*anchor+k] * channels[k*p.cells]
	}
	deltas[2], deltas[3] = min(deltas[2], T(maxGrowth)), min(deltas[3], T(maxGrowth))
	return boxAt(p.anchors, anchor).decode(deltas, p.pixel)
}
