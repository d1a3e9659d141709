package detect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func floats(shape ...int) ir.Type { return ir.TensorOf(tensor.Float32, shape...) }

func ints(shape ...int) ir.Type { return ir.TensorOf(tensor.Int32, shape...) }

func TestInferenceTakesUnknownDimensions(t *testing.T) {
	image, rows := floats(-1, -1, -1, -1), floats(-1, -1)
	for _, c := range []struct {
		op   string
		args []any
		want ir.Type
	}{
		{"prior_box", []any{image, image, []int{8}, []int{16}, []float64{2, 0.5}, []int{1, 1, 2, 2}}, floats(-1, -1, 4, 4)},
		{"box_coder", []any{floats(7, 4), nil, floats(-1, -1, -1), "decode_center_size"}, floats(-1, 7, 4)},
		{"box_coder", []any{floats(7, 4), nil, floats(-1, -1, -1), "decode_center_size", true, 1}, floats(7, -1, 4)},
		{"multiclass_nms3", []any{floats(-1, -1, 4), floats(-1, -1, -1), nil, 0.1, 10, 10}, floats(-1, 6)},
		{"legacy.multiclass_nms", []any{floats(-1, -1, 4), floats(-1, -1, -1), 0.1, 10, 10}, rows},
		{"yolo_box", []any{image, ints(-1, -1), []int{1, 2}, 3}, floats(-1, -1, 4)},
		{"generate_proposals", []any{image, image, rows, rows, rows, 10, 5, 0.5, 1, 1}, floats(-1, 4)},
		{"psroi_pool", []any{image, rows, ints(-1), 2, 3, 5}, floats(-1, 5, 2, 3)},
	} {
		types, err := ops.Registry().InferMeta(c.op, c.args...)
		require.NoError(t, err, c.op)
		assert.Equal(t, c.want, types[0], c.op)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	image, boxes, ones := floats(1, 8, 3, 3), floats(5, 4), []int{1, 1, 1, 1}
	for _, c := range []struct {
		op   string
		args []any
		want string
	}{
		{"prior_box", []any{image, image, []int{8}}, "variances has 0 elements, want 4"},
		{"prior_box", []any{image, image, []int{8}, []int{9, 10}, nil, ones}, "max_sizes has 2 elements"},
		{"legacy.density_prior_box", []any{image, image, ones, ir.Named{"fixed_sizes": 1, "fixed_ratios": 1, "densities": 1000}}, "past the limit"},
		{"box_coder", []any{boxes, nil, boxes, "corner"}, `code_type is "corner"`},
		{"box_coder", []any{boxes, nil, floats(2, 6, 4), "decode_center_size"}, "target_box has the shape [2, 6, 4], want [-1, 5, 4]"},
		{"multiclass_nms3", []any{floats(1, 5, 5), floats(1, 2, 5), nil, 0.1, 10, 10}, "want a last dimension in [4, 8, 16, 24, 32]"},
		{"matrix_nms", []any{floats(1, 5, 4), floats(1, 2, 6), 0.1, 10, 10}, "scores has the shape [1, 2, 6], want [1, -1, 5]"},
		{"yolo_box", []any{image, ints(1, 2), []int{1, 2}, 2}, "x has the shape [1, 8, 3, 3], want [-1, 7, -1, -1]"},
		{"generate_proposals", []any{floats(1, 2, 3, 3), image, floats(1, 2), boxes, boxes, 10, 5, 0.5, 1, 1}, "anchors has the shape [5, 4], want 72 elements"},
		{"distribute_fpn_proposals", []any{boxes, nil, 5, 2, 4, 224}, "span -2 levels"},
		{"roi_align", []any{image, boxes, ints(2)}, "boxes_num has the shape [2], want [1]"},
		{"roi_pool", []any{image, boxes, nil, 0}, "pooled_height is 0"},
		{"psroi_pool", []any{image, boxes, nil, 2, 2, 3}, "want [1, 12, 3, 3]"},
	} {
		_, err := ops.Registry().InferMeta(c.op, c.args...)
		assert.ErrorContains(t, err, c.want, c.op)
	}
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
