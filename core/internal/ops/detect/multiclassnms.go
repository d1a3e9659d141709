package detect

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const multiclassAttrs = `float score_threshold, int nms_top_k, int keep_top_k, float nms_threshold = 0.3,
	bool normalized = true, float nms_eta = 1, int background_label = 0`

var multiclassNames = op.Names{"bboxes": "BBoxes"}

var multiclassNMS3 = declare.Op{
	Signature: "multiclass_nms3(Tensor bboxes, Tensor scores, Tensor? rois_num, " + multiclassAttrs + ") -> out, index, nms_rois_num",
	Legacy:    []declare.Legacy{{Type: "multiclass_nms3", Names: multiclassNames}, {Type: "multiclass_nms2", Names: multiclassNames}},
	Takes:     declare.Takes{"rois_num": declare.Int32},
	Portable:  countSuppressed,
	InferMeta: inferMulticlassNMS3,
	Symbolic:  dimsDetections,
	KernelKey: "scores",
	Kernels:   inOwnPrecision(suppressByClass[float32], suppressByClass[float64]),
}

// multiclassNMS is the first form of the op. It marks the images with sequence offsets, and gives [[-1]] if it finds nothing.
var multiclassNMS = declare.Op{
	Signature: "legacy.multiclass_nms(Tensor bboxes, Tensor scores, " + multiclassAttrs + ") -> out",
	Legacy:    []declare.Legacy{{Type: "multiclass_nms", Names: multiclassNames}},
	InferMeta: func(m *op.Meta) error {
		err := inferDetections(m)
		m.Set("out", m.DType("scores"), infermeta.UnknownShape(2))
		return err
	},
	Symbolic: func(o *symbolic.Op) {
		dimsDetections(o)
		o.Set("out") // without any detection it is [1, 1]
	},
	KernelKey: "scores",
	Kernels:   []op.Kernel{op.OnHost(tensor.Floats, runMulticlassNMS)},
	Decompose: decomposeMulticlassNMS,
}

func inferMulticlassNMS3(m *op.Meta) error {
	if err := cmp.Or(inferDetections(m), wantCounts(m, "rois_num")); err != nil {
		return err
	}
	images := tensor.Unknown
	if scores := m.Shape("scores"); len(scores) == 3 {
		images = scores[0]
	} else if m.Has("rois_num") {
		images = m.Shape("rois_num")[0]
	}
	m.Set("index", tensor.Int32, tensor.Shape{tensor.Unknown, 1})
	m.Set("nms_rois_num", tensor.Int32, tensor.Shape{images})
	return nil
}

func suppressByClass[T float](c *op.Call) error {
	s, err := readScoredBoxes[T](c, c.Tensor("rois_num"))
	if err != nil {
		return err
	}
	threshold, eta, limit := T(c.Float("nms_threshold")), T(c.Float("nms_eta")), c.Int("keep_top_k")
	pixel := pixelIf[T](!c.Bool("normalized"))
	overlap := func(a, b int) T { return boxAt(s.boxes, a).overlap(boxAt(s.boxes, b), pixel) }
	corners := s.boxes
	if s.width > 4 {
		corners = nil
		overlap = func(a, b int) T { return T(polygonOf(s.coordinates(a)).overlap(polygonOf(s.coordinates(b)))) }
	}
	// The results are ordered by class; within one by score, but by position if each class has its own boxes.
	order := func(a, b candidate[T]) int { return a.class - b.class }
	if s.perClass {
		order = func(a, b candidate[T]) int { return cmp.Or(a.class-b.class, a.row-b.row) }
	}
	thin := func(candidates []candidate[T]) []candidate[T] {
		return suppress(c, candidates, threshold, eta, limit, corners, overlap)
	}
	found, offsets := s.detect(c, thin, func(survivors []candidate[T]) []candidate[T] {
		survivors = best(c, survivors, limit)
		slices.SortStableFunc(survivors, pace.Comparing(c, order))
		return survivors
	})
	out, index := s.tabulate(found)
	c.Set("out", out)
	c.Set("index", index)
	c.Set("nms_rois_num", countsOf(offsets))
	return nil
}

// multiclassArgs returns the attributes that the first form passes on to the third.
func multiclassArgs(in *op.Args) ir.Named {
	args := ir.Named{}
	for _, p := range in.Schema.Params {
		if p.Role == op.Attribute {
			args[p.Name] = in.Attr(p.Name)
		}
	}
	return args
}

func runMulticlassNMS(c *op.Call) error {
	results := c.EvalAll("multiclass_nms3", c.Tensor("bboxes"), c.Tensor("scores"), multiclassArgs(c.Args))
	out := results[0].Tensor
	offsets, err := imageOffsets(out, results[2].Tensor)
	if err != nil {
		return err
	}
	if out.Len() == 0 {
		out, offsets = table([]float64{-1}, 1).As(out.DType()), []int{0, 1}
	}
	c.Set("out", divided(out, offsets))
	return nil
}

// decomposeMulticlassNMS adds a row of -1, and cuts the whole to the shape that it had or, if it was empty, to [1, 1].
func decomposeMulticlassNMS(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Type("scores").Rank() != 3 {
		return nil // the images are told by sequence offsets
	}
	out := b.Value("multiclass_nms3", in.Value("bboxes"), in.Value("scores"), multiclassArgs(in))
	one, shape := b.Value("full", []int{1}, 1, tensor.Int64), b.Value("shape64", out)
	anyFound := b.Value("minimum", b.Value("slice", shape, []int{0}, []int{0}, []int{1}), one)
	ends := b.Value("maximum", b.Value("multiply", shape, anyFound), one)
	padded := b.Value("pad", out, []int{0, 1, 0, 0}, -1)
	return []*ir.Value{b.Value("slice", padded, []int{0, 1}, []int{0, 0}, ends)}
}
