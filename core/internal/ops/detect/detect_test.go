package detect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var floats = optest.Floats

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	image, rows := floats(-1, -1, -1, -1), floats(-1, -1)
	optest.Infers(t,
		optest.Call("prior_box", image, image, []int{8}, []int{16}, []float64{2, 0.5}, []int{1, 1, 2, 2}).
			Gives("tensor<-1x-1x4x4xf32>"),
		optest.Call("box_coder", floats(7, 4), nil, floats(-1, -1, -1), "decode_center_size").Gives("tensor<-1x7x4xf32>"),
		optest.Call("box_coder", floats(7, 4), nil, floats(-1, -1, -1), "decode_center_size", true, 1).
			Gives("tensor<7x-1x4xf32>"),
		optest.Call("multiclass_nms3", floats(-1, -1, 4), floats(-1, -1, -1), nil, 0.1, 10, 10).Gives("tensor<-1x6xf32>"),
		optest.Call("legacy.multiclass_nms", floats(-1, -1, 4), floats(-1, -1, -1), 0.1, 10, 10).Gives("tensor<-1x-1xf32>"),
		optest.Call("yolo_box", image, optest.Ints(-1, -1), []int{1, 2}, 3).Gives("tensor<-1x-1x4xf32>"),
		optest.Call("generate_proposals", image, image, rows, rows, rows, 10, 5, 0.5, 1, 1).Gives("tensor<-1x4xf32>"),
		optest.Call("psroi_pool", image, rows, optest.Ints(-1), 2, 3, 5).Gives("tensor<-1x5x2x3xf32>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	image, boxes, ones := floats(1, 8, 3, 3), floats(5, 4), []int{1, 1, 1, 1}
	optest.Rejects(t,
		optest.Call("prior_box", image, image, []int{8}).Gives("variances has 0 elements, want 4"),
		optest.Call("prior_box", image, image, []int{8}, []int{9, 10}, nil, ones).Gives("max_sizes has 2 elements"),
		optest.Call("legacy.density_prior_box", image, image, ones, ir.Named{"fixed_sizes": 1, "fixed_ratios": 1, "densities": 1000}).
			Gives("past the limit"),
		optest.Call("box_coder", boxes, nil, boxes, "corner").Gives(`code_type is "corner"`),
		optest.Call("box_coder", boxes, nil, floats(2, 6, 4), "decode_center_size").
			Gives("target_box has the shape [2, 6, 4], want [-1, 5, 4]"),
		optest.Call("multiclass_nms3", floats(1, 5, 5), floats(1, 2, 5), nil, 0.1, 10, 10).
			Gives("want a last dimension in [4, 8, 16, 24, 32]"),
		optest.Call("matrix_nms", floats(1, 5, 4), floats(1, 2, 6), 0.1, 10, 10).
			Gives("scores has the shape [1, 2, 6], want [1, -1, 5]"),
		optest.Call("yolo_box", image, optest.Ints(1, 2), []int{1, 2}, 2).Gives("x has the shape [1, 8, 3, 3], want [-1, 7, -1, -1]"),
		optest.Call("generate_proposals", floats(1, 2, 3, 3), image, floats(1, 2), boxes, boxes, 10, 5, 0.5, 1, 1).
			Gives("anchors has the shape [5, 4], want 72 elements"),
		optest.Call("distribute_fpn_proposals", boxes, nil, 5, 2, 4, 224).Gives("span -2 levels"),
		optest.Call("roi_align", image, boxes, optest.Ints(2)).Gives("boxes_num has the shape [2], want [1]"),
		optest.Call("roi_pool", image, boxes, nil, 0).Gives("pooled_height is 0"),
		optest.Call("psroi_pool", image, boxes, nil, 2, 2, 3).Gives("want [1, 12, 3, 3]"),
	)
}

func TestBadRegionsAreNamed(t *testing.T) {
	images := tensor.Must(tensor.Zeros(tensor.Float32, 2, 1, 3, 3))
	boxes := tensor.Must(tensor.New([]float32{0, 0, 1, 1, 0, 0, 1e30, 1}, 2, 4))
	for want, counts := range map[string]*tensor.Tensor{
		"image 0 is said to have -1 boxes":    tensor.Vector[int32](-1, 3),
		"said to have 3 boxes in all, want 2": tensor.Vector[int32](1, 2),
		"box 1 would take more than":          tensor.Vector[int32](1, 1),
		"want boxes_num or sequence offsets":  nil,
	} {
		_, err := optest.Run(t.Context(), "roi_align", images, boxes, counts)
		assert.ErrorContains(t, err, want)
	}
}
