package detect

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var yoloBox = declare.Op{
	Signature: `yolo_box(Tensor x, Tensor img_size, int[] anchors = {}, int class_num = 1, float conf_thresh = 0.01,
		int downsample_ratio = 32, bool clip_bbox = true, float scale_x_y = 1, bool iou_aware = false,
		float iou_aware_factor = 0.5) -> boxes, scores`,
	Legacy:    []declare.Legacy{{Type: "yolo_box"}},
	Takes:     declare.Takes{"img_size": declare.Int32},
	InferMeta: inferYoloBox,
	Symbolic: func(o *symbolic.Op) {
		x, anchors, classes := o.Dims("x"), len(o.Ints("anchors"))/2, o.Int("class_num")
		o.Unify(x[1], dim.Of(anchors*(yoloClasses+classes+o.Int("iou_aware"))))
		batch, boxes := o.Match("img_size", x[0], dim.Of(2))[0], x[2].Mul(x[3]).Times(anchors)
		o.Set("boxes", batch, boxes, dim.Of(4))
		o.Set("scores", batch, boxes, dim.Of(classes))
	},
	Kernels: inOwnPrecision(decodeYolo[float32], decodeYolo[float64]),
}

// The channels of one anchor. With iou_aware, a channel for each anchor's predicted overlap comes before them all.
const (
	yoloX = iota
	yoloY
	yoloWidth
	yoloHeight
	yoloObjectness
	yoloClasses
)

func inferYoloBox(m *op.Meta) error {
	sides, classes := len(m.Ints("anchors")), m.Int("class_num")
	if sides == 0 || sides%2 != 0 {
		return fmt.Errorf("anchors has %d elements, want pairs of width and height", sides)
	}
	channels := sides / 2 * (yoloClasses + classes + m.Int("iou_aware"))
	if err := cmp.Or(wantPositive(m, "class_num"), infermeta.WantShape(m, "x", tensor.Unknown, channels, tensor.Unknown, tensor.Unknown)); err != nil {
		return err
	}
	x := m.Shape("x")
	boxes := infermeta.Product(sides/2, x[2], x[3])
	m.Set("boxes", m.DType("x"), tensor.Shape{x[0], boxes, 4})
	m.Set("scores", m.DType("x"), tensor.Shape{x[0], boxes, classes})
	return cmp.Or(infermeta.WantShape(m, "img_size", x[0], 2), infermeta.WantDType(m, "img_size", infermeta.Indices))
}

// yoloHead turns the channels of an anchor at a cell into a box.
type yoloHead[T float] struct {
	rows, columns int
	anchors       []int
	ratio, scale  T
	clip          bool
}

func (h *yoloHead[T]) box(channels []T, anchor, cell int, imageWidth, imageHeight T) box[T] {
	plane, bias := h.rows*h.columns, (1-h.scale)/2
	cellWidth, cellHeight := imageWidth/T(h.columns), imageHeight/T(h.rows)
	b := boxAround(
		(T(cell%h.columns)+sigmoid(channels[yoloX*plane])*h.scale+bias)*cellWidth,
		(T(cell/h.columns)+sigmoid(channels[yoloY*plane])*h.scale+bias)*cellHeight,
		exp(channels[yoloWidth*plane])*T(h.anchors[2*anchor])*cellWidth/h.ratio,
		exp(channels[yoloHeight*plane])*T(h.anchors[2*anchor+1])*cellHeight/h.ratio,
		0)
	if h.clip {
		return b.trim(imageWidth-1, imageHeight-1)
	}
	return b
}

// decodeYolo leaves zeros where the confidence is below conf_thresh.
func decodeYolo[T float](c *op.Call) error {
	x, shape, sizes := op.In[T](c, "x"), c.Shape("x"), op.In[T](c, "img_size")
	boxes, scores := op.Out[T](c, "boxes"), op.Out[T](c, "scores")
	head := yoloHead[T]{shape[2], shape[3], c.Ints("anchors"), T(c.Int("downsample_ratio")), T(c.Float("scale_x_y")), c.Bool("clip_bbox")}
	anchors, classes, plane := len(head.anchors)/2, c.Int("class_num"), shape[2]*shape[3]
	threshold, overlapChannels, weight := T(c.Float("conf_thresh")), anchors*c.Int("iou_aware"), c.Float("iou_aware_factor")
	loops := kernel.LoopsOf[T](kernel.Chosen())
	c.For(len(boxes)/4, classes, func(start, end int) {
		for i := start; i < end; i++ {
			image, anchor, cell := i/plane/anchors, i/plane%anchors, i%plane
			all := x[image*shape[1]*plane+cell:]
			channels := all[(overlapChannels+anchor*(yoloClasses+classes))*plane:]
			confidence := sigmoid(channels[yoloObjectness*plane])
			if overlapChannels > 0 {
				confidence = T(math.Pow(float64(confidence), 1-weight) * math.Pow(float64(sigmoid(all[anchor*plane])), weight))
			}
			if confidence < threshold {
				continue
			}
			head.box(channels, anchor, cell, sizes[2*image+1], sizes[2*image]).store(boxes, i)
			own := scores[i*classes:][:classes]
			for class := range own {
				own[class] = channels[(yoloClasses+class)*plane]
			}
			loops.Activate(driver.Activation{Kind: driver.Sigmoid}, own, own)
			loops.Affine(own, own, confidence, 0)
		}
	})
	return nil
}

func sigmoid[T float](x T) T { return 1 / (1 + exp(-x)) }
