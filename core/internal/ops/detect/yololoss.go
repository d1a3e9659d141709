package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	yoloTargets = "(Tensor x, Tensor gt_box, Tensor gt_label, Tensor? gt_score, "
	yoloAttrs   = `int[] anchors = {}, int[] anchor_mask = {}, int class_num = 1, float ignore_thresh = 0.7, int downsample_ratio = 32,
		bool use_label_smooth = true, float scale_x_y = 1`
	// yoloFields is the number of an anchor's channels before its classes: x, y, width, height and objectness.
	yoloFields = 5
)

// yoloLoss is the loss of one head of YOLOv3. gt_box holds centres and sizes, as fractions of the image.
var yoloLoss = declare.Op{
	Signature: "yolo_loss" + yoloTargets + yoloAttrs + ") -> loss, intermediate objectness_mask, intermediate gt_match_mask",
	Legacy: []declare.Legacy{{
		Type: "yolov3_loss", Names: op.Names{"gt_box": "GTBox", "gt_label": "GTLabel", "gt_score": "GTScore", "gt_match_mask": "GTMatchMask"},
	}},
	Takes: declare.Takes{"gt_label": declare.Int32},
	InferMeta: func(m *op.Meta) error {
		if err := checkYoloLoss(m); err != nil {
			return err
		}
		x := m.Shape("x")
		m.Set("loss", m.DType("x"), x[:1])
		m.Set("objectness_mask", m.DType("x"), infermeta.With(x, 1, len(m.Ints("anchor_mask"))))
		m.Set("gt_match_mask", tensor.Int32, m.Shape("gt_box")[:2])
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		losses := op.Out[float64](c, "loss")
		head := newYoloScorer(c, func(image, _ int, loss, _ float64) { losses[image] += loss })
		head.objectness, head.matches = op.Out[float64](c, "objectness_mask"), op.Out[int32](c, "gt_match_mask")
		return head.score(c)
	})},
	Gradient: adjoint.Of(func(r adjoint.Rule) {
		args := ir.Named{"objectness_mask": r.Out("objectness_mask"), "gt_match_mask": r.Out("gt_match_mask"), "loss_grad": r.D("loss")}
		for _, p := range r.Schema.Params {
			args[p.Name] = r.Arg(p.Name)
		}
		r.Give("x", r.Build("yolo_loss_grad", args))
	}),
}

// yoloLossGrad follows Paddle: the targets get no gradient, and of two true boxes in one cell only the last counts.
var yoloLossGrad = declare.Op{
	Signature: "yolo_loss_grad" + yoloTargets + "Tensor objectness_mask, Tensor gt_match_mask, Tensor loss_grad, " + yoloAttrs +
		") -> x_grad, gt_box_grad, gt_label_grad, gt_score_grad",
	InferMeta: func(m *op.Meta) error {
		if err := checkYoloLoss(m); err != nil {
			return err
		}
		m.SetLike("x_grad", "x")
		return infermeta.WantShape(m, "loss_grad", m.Shape("x")[0])
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		weights, slopes := op.In[float64](c, "loss_grad"), op.Out[float64](c, "x_grad")
		head := newYoloScorer(c, func(image, element int, _, slope float64) { slopes[element] = weights[image] * slope })
		head.objectness, head.matches = make([]float64, len(head.x)/(yoloFields+head.classes)), make([]int32, len(head.labels))
		return head.score(c)
	})},
}

func checkYoloLoss(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantRank(m, "x", 4), infermeta.WantRank(m, "gt_box", 3), wantPositive(m, "class_num", "downsample_ratio")); err != nil {
		return err
	}
	anchors, mask, batch, boxes := m.Ints("anchors"), m.Ints("anchor_mask"), m.Shape("x")[0], m.Shape("gt_box")[1]
	if len(anchors)%2 != 0 || len(mask) == 0 || slices.Min(mask) < 0 || slices.Max(mask) >= len(anchors)/2 {
		return fmt.Errorf("anchors is %v and anchor_mask is %v, want pairs of sizes and the numbers of some", anchors, mask)
	}
	side := slices.Max(m.Shape("x")[2:])
	return cmp.Or(infermeta.WantShape(m, "x", batch, infermeta.Product(len(mask), yoloFields+m.Int("class_num")), side, side),
		infermeta.WantShape(m, "gt_box", batch, boxes, 4), infermeta.WantShape(m, "gt_label", batch, boxes), infermeta.WantShape(m, "gt_score", batch, boxes))
}

// yoloScorer holds the arguments of the loss.
type yoloScorer struct {
	x, truths, scores       []float64
	labels, anchors, mask   []int
	classes, side, perImage int
	pixels                  float64 // along a side of the image
	// objectness is a cell's score if it has an object, -1 if it is ignored, and 0 if it is background.
	objectness []float64
	// matches holds the position in mask of each true box's anchor, or -1.
	matches []int32
	// add is told of each term of the loss, with its derivative by the one element of x that it reads.
	add func(image, element int, loss, slope float64)
}

func newYoloScorer(c *op.Call, add func(image, element int, loss, slope float64)) *yoloScorer {
	h := &yoloScorer{
		x: op.In[float64](c, "x"), truths: op.In[float64](c, "gt_box"), scores: op.In[float64](c, "gt_score"), labels: c.Ints("gt_label"),
		anchors: c.Ints("anchors"), mask: c.Ints("anchor_mask"), classes: c.Int("class_num"), side: c.Shape("x")[2],
		perImage: c.Shape("gt_box")[1], add: add,
	}
	if h.pixels = float64(h.side) * c.Float("downsample_ratio"); h.scores == nil {
		h.scores = slices.Repeat([]float64{1}, len(h.labels))
	}
	return h
}

// element returns where a channel of a cell lies in x. Cells are numbered by image, anchor, row and column.
func (h *yoloScorer) element(cell, channel int) int {
	area := h.side * h.side
	return (cell/area*(yoloFields+h.classes)+channel)*area + cell%area
}

// truth returns a true box, and reports whether it is more than padding.
func (h *yoloScorer) truth(i int) (box[float64], bool) {
	const tiny = 1e-6
	t := h.truths[4*i:]
	return boxAround(t[0], t[1], t[2], t[3], 0), t[2] >= tiny && t[3] >= tiny
}

func (h *yoloScorer) anchorSides(anchor int) (width, height float64) {
	return float64(h.anchors[2*anchor]) / h.pixels, float64(h.anchors[2*anchor+1]) / h.pixels
}

func (h *yoloScorer) score(c *op.Call) error {
	area, meter, threshold, stretch := h.side*h.side, pace.Of(c), c.Float("ignore_thresh"), c.Float("scale_x_y")
	for cell := range h.objectness {
		meter.Spend(h.perImage)
		predicted := h.predicted(cell, stretch)
		for i := range h.perImage {
			if truth, valid := h.truth(cell/area/len(h.mask)*h.perImage + i); valid && predicted.overlap(truth, 0) > threshold {
				h.objectness[cell] = -1
			}
		}
	}
	smoothing := 0.0
	if c.Bool("use_label_smooth") {
		smoothing = 1 / float64(max(h.classes, 40))
	}
	for i := range h.labels {
		meter.Spend(h.classes)
		if err := h.scoreObject(i, smoothing); err != nil {
			return err
		}
	}
	for cell, objectness := range h.objectness {
		if objectness > 1e-5 {
			h.logistic(cell, 4, 1, objectness)
		} else if objectness > -0.5 {
			h.logistic(cell, 4, 0, 1)
		}
	}
	return nil
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (h *yoloScorer) predicted(cell int, stretch float64) box[float64] {
	field := func(channel int) float64 { return h.x[h.element(cell, channel)] }
	centre := func(corner, channel int) float64 {
		return (float64(corner) + 0.5 + (logistic(field(channel))-0.5)*stretch) / float64(h.side)
	}
	width, height := h.anchorSides(h.mask[cell/h.side/h.side%len(h.mask)])
	return boxAround(centre(cell%h.side, 0), centre(cell/h.side%h.side, 1), width*math.Exp(field(2)), height*math.Exp(field(3)), 0)
}

// closestAnchor returns the anchor whose shape is most like that of a box.
func (h *yoloScorer) closestAnchor(width, height float64) (closest int) {
	best := 0.0
	for anchor := range len(h.anchors) / 2 {
		w, ht := h.anchorSides(anchor)
		if overlap := boxAround(0, 0, w, ht, 0).overlap(boxAround(0, 0, width, height, 0), 0); overlap > best {
			best, closest = overlap, anchor
		}
	}
	return closest
}

// scoreObject adds the losses of the place and the class of a true box, if its anchor is one of this head's.
func (h *yoloScorer) scoreObject(i int, smoothing float64) error {
	t, image := h.truths[4*i:], i/h.perImage
	anchor := h.closestAnchor(t[2], t[3])
	h.matches[i] = -1
	if _, valid := h.truth(i); !valid || !slices.Contains(h.mask, anchor) {
		return nil
	}
	x, y := t[0]*float64(h.side), t[1]*float64(h.side)
	if !(min(x, y) >= 0 && max(x, y) < float64(h.side)) {
		return fmt.Errorf("gt_box has a centre at %v, %v, want fractions of the image", t[0], t[1])
	}
	h.matches[i] = int32(slices.Index(h.mask, anchor))
	cell := ((image*len(h.mask)+int(h.matches[i]))*h.side+int(y))*h.side + int(x)
	h.objectness[cell] = h.scores[i]

	weight := (2 - t[2]*t[3]) * h.scores[i] // small boxes count more
	h.logistic(cell, 0, x-math.Floor(x), weight)
	h.logistic(cell, 1, y-math.Floor(y), weight)
	width, height := h.anchorSides(anchor)
	for axis, ratio := range []float64{t[2] / width, t[3] / height} {
		element := h.element(cell, 2+axis)
		miss := h.x[element] - math.Log(ratio)
		h.add(image, element, weight*math.Abs(miss), math.Copysign(weight, miss))
	}
	for class := range h.classes {
		target := smoothing
		if class == h.labels[i] {
			target = 1 - smoothing
		}
		h.logistic(cell, yoloFields+class, target, h.scores[i])
	}
	return nil
}

// logistic adds the cross entropy of a channel of a cell.
func (h *yoloScorer) logistic(cell, channel int, target, weight float64) {
	element := h.element(cell, channel)
	x := h.x[element]
	loss := max(x, 0) - x*target + math.Log1p(math.Exp(-math.Abs(x)))
	h.add(cell/h.side/h.side/len(h.mask), element, weight*loss, weight*(logistic(x)-target))
}
