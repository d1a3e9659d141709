package nn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func floats(shape ...int) ir.Type { return ir.TensorOf(tensor.Float32, shape...) }

func ints(shape ...int) ir.Type { return ir.TensorOf(tensor.Int32, shape...) }

func TestUnknownDimensionsLoseNothingThatIsKnown(t *testing.T) {
	anyImage, someImage := floats(-1, -1, -1, -1), floats(-1, 3, 8, -1)
	nearest := func(more ir.Named) ir.Named { more["interp_method"] = "nearest"; return more }
	for _, c := range []struct {
		op   string
		args ir.Named
		want tensor.Shape
	}{
		{"conv2d", ir.Named{"x": someImage, "filter": floats(5, 3, 3, 3), "strides": []int{2, 2}}, tensor.Shape{-1, 5, 3, -1}},
		{"conv2d", ir.Named{"x": anyImage, "filter": floats(5, 3, 3, 3), "data_format": "NHWC"}, tensor.Shape{-1, -1, -1, 5}},
		{"conv2d", ir.Named{"x": someImage, "filter": anyImage, "padding_algorithm": "SAME"}, tensor.Shape{-1, -1, -1, -1}},
		{"conv2d_transpose", ir.Named{"x": someImage, "filter": floats(3, 2, 2, 2), "groups": 3}, tensor.Shape{-1, 6, 9, -1}},
		{"conv2d_transpose", ir.Named{"x": anyImage, "filter": floats(3, 2, 2, 2), "output_size": []int{4, 5}}, tensor.Shape{-1, 2, 4, 5}},
		{"conv2d_transpose", ir.Named{"x": someImage, "filter": floats(3, 2, 2, 2), "output_size": ints(2)}, tensor.Shape{-1, 2, -1, -1}},
		{"pool2d", ir.Named{"x": anyImage, "kernel_size": []int{2, 3}, "pooling_type": "avg", "adaptive": true}, tensor.Shape{-1, -1, 2, 3}},
		{"pool2d", ir.Named{"x": anyImage, "kernel_size": ints(2), "pooling_type": "max", "global_pooling": true}, tensor.Shape{-1, -1, 1, 1}},
		{"batch_norm", ir.Named{"x": anyImage, "mean": floats(3), "variance": floats(3)}, tensor.Shape{-1, 3, -1, -1}},
		{"nearest_interp", nearest(ir.Named{"x": someImage, "scale": []float64{1.5, 2}}), tensor.Shape{-1, 3, 12, -1}},
		{"nearest_interp", nearest(ir.Named{"x": someImage, "scale_tensor": floats(1)}), tensor.Shape{-1, 3, -1, -1}},
		{"nearest_interp", nearest(ir.Named{"x": someImage, "size_tensor": []ir.Type{ints(), ir.ConstOf(tensor.Scalar[int32](7))}}), tensor.Shape{-1, 3, -1, 7}},
		{"grid_sample", ir.Named{"x": someImage, "grid": floats(2, -1, 4, -1)}, tensor.Shape{2, 3, -1, 4}},
		{"affine_grid", ir.Named{"input": floats(-1, -1, -1), "output_shape": ints(5)}, tensor.Shape{-1, -1, -1, -1, 3}},
		{"unfold", ir.Named{"x": someImage, "kernel_sizes": []int{2, 2}}, tensor.Shape{-1, 12, -1}},
		{"fold", ir.Named{"x": floats(-1, -1, -1), "output_sizes": []int{4, 5}, "kernel_sizes": []int{2, 2}}, tensor.Shape{-1, -1, 4, 5}},
		{"deformable_conv", ir.Named{"x": anyImage, "offset": anyImage, "filter": floats(5, 3, 3, 3)}, tensor.Shape{-1, 5, -1, -1}},
		{"im2sequence", ir.Named{"x": someImage, "kernels": []int{2, 2}}, tensor.Shape{-1, 12}},
	} {
		types, err := ops.Registry().InferMeta(c.op, c.args)
		require.NoError(t, err, c.op)
		assert.Equal(t, c.want, types[0].Shape, "%s %v", c.op, c.args)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x, filter := floats(1, 4, 5, 5), floats(6, 4, 3, 3)
	for _, c := range []struct {
		op   string
		args ir.Named
		want string
	}{
		{"conv2d", ir.Named{"x": floats(4, 5, 5), "filter": filter}, "x has the shape [4, 5, 5], want rank 4"},
		{"conv2d", ir.Named{"x": x, "filter": floats(6, 3, 3, 3)}, "x has 4 channels, want 3"},
		{"conv2d", ir.Named{"x": x, "filter": floats(6, 4, 0, 3)}, "want rank 4 and at least one tap"},
		{"conv2d", ir.Named{"x": x, "filter": ir.TensorOf(tensor.Float64, 6, 4, 3, 3)}, "filter is float64, want float32"},
		{"conv2d", ir.Named{"x": x, "filter": filter, "groups": 0}, "groups is 0"},
		{"conv2d", ir.Named{"x": x, "filter": filter, "strides": []int{1, 0}}, "strides is [1, 0], want 2 values from 1"},
		{"conv2d", ir.Named{"x": x, "filter": filter, "paddings": []int{1, 1, 1}}, "paddings is [1, 1, 1]"},
		{"conv2d", ir.Named{"x": x, "filter": filter, "dilations": []int{1, 3}}, "too small for a window of 7 along axis 1"},
		{"conv2d_transpose", ir.Named{"x": x, "filter": floats(4, 1, 3, 3), "output_size": []int{7, 8}}, "the size 8 along axis 1, want 7 to 7"},
		{"pool2d", ir.Named{"x": x, "kernel_size": []int{2, 2}, "pooling_type": "min"}, `pooling_type is "min"`},
		{"pool2d", ir.Named{"x": x, "kernel_size": []int{2}, "pooling_type": "max"}, "kernel_size is [2], want 2 values"},
		{"pool2d", ir.Named{"x": x, "kernel_size": []int{1, 1 << 30}, "pooling_type": "avg", "adaptive": true}, "past the limit of 16777216"},
		{"max_pool2d_with_index", ir.Named{"x": floats(5), "kernel_size": []int{2, 2}}, "want rank 4"},
		{"fractional_max_pool2d", ir.Named{"x": x, "output_size": []int{6, 2}}, "want at least 6 along axis 0"},
		{"unpool", ir.Named{"x": x, "indices": ints(1, 4, 5), "ksize": []int{2, 2}}, "indices has the shape [1, 4, 5]"},
		{"batch_norm", ir.Named{"x": x, "mean": floats(4), "variance": floats(5)}, "variance has the shape [5], want [4]"},
		{"layer_norm", ir.Named{"x": x, "begin_norm_axis": 4}, "begin_norm_axis is 4"},
		{"layer_norm", ir.Named{"x": x, "scale": floats(5), "begin_norm_axis": 2}, "scale has the shape [5], want [25]"},
		{"group_norm", ir.Named{"x": x, "groups": 3}, "want a divisor of the 4 channels"},
		{"bilinear_interp", ir.Named{"x": x}, "out would have the size [0, 0]"},
		{"bilinear_interp", ir.Named{"x": x, "scale": []float64{1e30, 1}}, "want 2 values from 1 to 16777216"},
		{"bilinear_interp", ir.Named{"x": x, "scale": []float64{2, -1}}, "the scales are [2 -1]"},
		{"bilinear_interp", ir.Named{"x": floats(1, 4, 0, 5), "out_h": 2, "out_w": 2}, "want at least one pixel"},
		{"grid_sample", ir.Named{"x": x, "grid": floats(1, 2, 2, 3)}, "grid has the shape [1, 2, 2, 3]"},
		{"affine_grid", ir.Named{"input": floats(1, 2, 3), "output_shape": []int{1, 1}}, "want images of 2 or 3 axes"},
		{"unfold", ir.Named{"x": x, "kernel_sizes": []int{6, 1}, "strides": []int{2, 2}}, "too small for a patch of 6"},
		{"fold", ir.Named{"x": floats(1, 9, 12), "output_sizes": []int{4, 5}, "kernel_sizes": []int{2, 2}}, "want [1, 8, 12]"},
		{"deformable_conv", ir.Named{"x": x, "offset": floats(1, 9, 3, 3), "filter": filter}, "offset has the shape [1, 9, 3, 3], want [1, 18, 3, 3]"},
		{"lrn", ir.Named{"x": x, "n": 4}, "n is 4, want an odd number"},
	} {
		_, err := ops.Registry().InferMeta(c.op, c.args)
		assert.ErrorContains(t, err, c.want, c.op)
	}
}
