package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var call, floats, ints = optest.Call, optest.Floats, optest.Ints

func TestUnknownDimensionsLoseNothingThatIsKnown(t *testing.T) {
	anyImage, someImage := floats(-1, -1, -1, -1), floats(-1, 3, 8, -1)
	nearest := func(more ir.Named) ir.Named { more["interp_method"] = "nearest"; return more }
	optest.Infers(t,
		call("conv2d", ir.Named{"x": someImage, "filter": floats(5, 3, 3, 3), "strides": []int{2, 2}}).Gives("tensor<-1x5x3x-1xf32>"),
		call("conv2d", ir.Named{"x": anyImage, "filter": floats(5, 3, 3, 3), "data_format": "NHWC"}).Gives("tensor<-1x-1x-1x5xf32>"),
		call("conv2d", ir.Named{"x": someImage, "filter": anyImage, "padding_algorithm": "SAME"}).Gives("tensor<-1x-1x-1x-1xf32>"),
		call("conv2d_transpose", ir.Named{"x": someImage, "filter": floats(3, 2, 2, 2), "groups": 3}).Gives("tensor<-1x6x9x-1xf32>"),
		call("conv2d_transpose", ir.Named{"x": anyImage, "filter": floats(3, 2, 2, 2), "output_size": []int{4, 5}}).
			Gives("tensor<-1x2x4x5xf32>"),
		call("conv2d_transpose", ir.Named{"x": someImage, "filter": floats(3, 2, 2, 2), "output_size": ints(2)}).
			Gives("tensor<-1x2x-1x-1xf32>"),
		call("pool2d", ir.Named{"x": anyImage, "kernel_size": []int{2, 3}, "pooling_type": "avg", "adaptive": true}).
			Gives("tensor<-1x-1x2x3xf32>"),
		call("pool2d", ir.Named{"x": anyImage, "kernel_size": ints(2), "pooling_type": "max", "global_pooling": true}).
			Gives("tensor<-1x-1x1x1xf32>"),
		call("batch_norm", ir.Named{"x": anyImage, "mean": floats(3), "variance": floats(3)}).Gives("tensor<-1x3x-1x-1xf32>"),
		call("nearest_interp", nearest(ir.Named{"x": someImage, "scale": []float64{1.5, 2}})).Gives("tensor<-1x3x12x-1xf32>"),
		call("nearest_interp", nearest(ir.Named{"x": someImage, "scale_tensor": floats(1)})).Gives("tensor<-1x3x-1x-1xf32>"),
		call("nearest_interp", nearest(ir.Named{"x": someImage, "size_tensor": []ir.Type{ints(), ir.ConstOf(tensor.Scalar[int32](7))}})).
			Gives("tensor<-1x3x-1x7xf32>"),
		call("grid_sample", ir.Named{"x": someImage, "grid": floats(2, -1, 4, -1)}).Gives("tensor<2x3x-1x4xf32>"),
		call("affine_grid", ir.Named{"input": floats(-1, -1, -1), "output_shape": ints(5)}).Gives("tensor<-1x-1x-1x-1x3xf32>"),
		call("unfold", ir.Named{"x": someImage, "kernel_sizes": []int{2, 2}}).Gives("tensor<-1x12x-1xf32>"),
		call("fold", ir.Named{"x": floats(-1, -1, -1), "output_sizes": []int{4, 5}, "kernel_sizes": []int{2, 2}}).
			Gives("tensor<-1x-1x4x5xf32>"),
		call("deformable_conv", ir.Named{"x": anyImage, "offset": anyImage, "filter": floats(5, 3, 3, 3)}).
			Gives("tensor<-1x5x-1x-1xf32>"),
		call("im2sequence", ir.Named{"x": someImage, "kernels": []int{2, 2}}).Gives("tensor<-1x12xf32>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x, filter := floats(1, 4, 5, 5), floats(6, 4, 3, 3)
	optest.Rejects(t,
		call("conv2d", ir.Named{"x": floats(4, 5, 5), "filter": filter}).Gives("x has the shape [4, 5, 5], want rank 4"),
		call("conv2d", ir.Named{"x": x, "filter": floats(6, 3, 3, 3)}).Gives("x has 4 channels, want 3"),
		call("conv2d", ir.Named{"x": x, "filter": floats(6, 4, 0, 3)}).Gives("want rank 4 and at least one tap"),
		call("conv2d", ir.Named{"x": x, "filter": ir.TensorOf(tensor.Float64, 6, 4, 3, 3)}).Gives("filter is float64, want float32"),
		call("conv2d", ir.Named{"x": x, "filter": filter, "groups": 0}).Gives("groups is 0"),
		call("conv2d", ir.Named{"x": x, "filter": filter, "strides": []int{1, 0}}).Gives("strides is [1, 0], want 2 values from 1"),
		call("conv2d", ir.Named{"x": x, "filter": filter, "paddings": []int{1, 1, 1}}).Gives("paddings is [1, 1, 1]"),
		call("conv2d", ir.Named{"x": x, "filter": filter, "dilations": []int{1, 3}}).Gives("too small for a window of 7 along axis 1"),
		call("conv2d_transpose", ir.Named{"x": x, "filter": floats(4, 1, 3, 3), "output_size": []int{7, 8}}).
			Gives("the size 8 along axis 1, want 7 to 7"),
		call("pool2d", ir.Named{"x": x, "kernel_size": []int{2, 2}, "pooling_type": "min"}).Gives(`pooling_type is "min"`),
		call("pool2d", ir.Named{"x": x, "kernel_size": []int{2}, "pooling_type": "max"}).Gives("kernel_size is [2], want 2 values"),
		call("pool2d", ir.Named{"x": x, "kernel_size": []int{1, 1 << 30}, "pooling_type": "avg", "adaptive": true}).
			Gives("past the limit of 16777216"),
		call("max_pool2d_with_index", ir.Named{"x": floats(5), "kernel_size": []int{2, 2}}).Gives("want rank 4"),
		call("fractional_max_pool2d", ir.Named{"x": x, "output_size": []int{6, 2}}).Gives("want at least 6 along axis 0"),
		call("unpool", ir.Named{"x": x, "indices": ints(1, 4, 5), "ksize": []int{2, 2}}).Gives("indices has the shape [1, 4, 5]"),
		call("batch_norm", ir.Named{"x": x, "mean": floats(4), "variance": floats(5)}).Gives("variance has the shape [5], want [4]"),
		call("layer_norm", ir.Named{"x": x, "begin_norm_axis": 4}).Gives("begin_norm_axis is 4"),
		call("layer_norm", ir.Named{"x": x, "scale": floats(5), "begin_norm_axis": 2}).Gives("scale has the shape [5], want [25]"),
		call("group_norm", ir.Named{"x": x, "groups": 3}).Gives("want a divisor of the 4 channels"),
		call("bilinear_interp", ir.Named{"x": x}).Gives("out would have the size [0, 0]"),
		call("bilinear_interp", ir.Named{"x": x, "scale": []float64{1e30, 1}}).Gives("want 2 values from 1 to 16777216"),
		call("bilinear_interp", ir.Named{"x": x, "scale": []float64{2, -1}}).Gives("the scales are [2 -1]"),
		call("bilinear_interp", ir.Named{"x": floats(1, 4, 0, 5), "out_h": 2, "out_w": 2}).Gives("want at least one pixel"),
		call("grid_sample", ir.Named{"x": x, "grid": floats(1, 2, 2, 3)}).Gives("grid has the shape [1, 2, 2, 3]"),
		call("affine_grid", ir.Named{"input": floats(1, 2, 3), "output_shape": []int{1, 1}}).Gives("want images of 2 or 3 axes"),
		call("unfold", ir.Named{"x": x, "kernel_sizes": []int{6, 1}, "strides": []int{2, 2}}).Gives("too small for a patch of 6"),
		call("fold", ir.Named{"x": floats(1, 9, 12), "output_sizes": []int{4, 5}, "kernel_sizes": []int{2, 2}}).
			Gives("want [1, 8, 12]"),
		call("deformable_conv", ir.Named{"x": x, "offset": floats(1, 9, 3, 3), "filter": filter}).
			Gives("offset has the shape [1, 9, 3, 3], want [1, 18, 3, 3]"),
		call("lrn", ir.Named{"x": x, "n": 4}).Gives("n is 4, want an odd number"),
	)
}

func TestUnpoolChecksItsIndices(t *testing.T) {
	x, indices := tensor.Must(tensor.New([]float32{1}, 1, 1, 1, 1)), tensor.Must(tensor.New([]int32{4}, 1, 1, 1, 1))
	_, err := optest.Run(t.Context(), "unpool", x, indices, []int{2, 2})
	assert.ErrorContains(t, err, "indices holds 4, want 0 to 3")
}

// The expected values are those of Paddle 3.3.1.
func TestAntialiasingWidensTheKernel(t *testing.T) {
	x := tensor.Must(tensor.New([]float32{0, 1, 4, 9, 16, 25, 36}, 1, 1, 1, 7))
	for method, want := range map[string][]float32{"bilinear": {1.28571, 9.94118, 27.00000}, "bicubic": {0.67742, 9.36386, 28.06452}} {
		out, err := optest.Run(t.Context(), "interp_antialias", x, ir.Named{"out_h": 1, "out_w": 3, "interp_method": method, "align_corners": false})
		require.NoError(t, err)
		assert.InDeltaSlice(t, want, tensor.Values[float32](out[0]), 1e-4, method)
	}
}

func TestCausalSoftmaxHidesLaterKeys(t *testing.T) {
	model, err := core.NewModel()
	require.NoError(t, err)
	b := model.Builder()
	scores := b.Value("assign_value", []int{1, 1, 2, 2}, tensor.Float32, []float64{1, 9, 2, 2})
	b.Op("fetch", b.Value("fused_softmax_mask_upper_triangle", scores), "out", 0)
	require.NoError(t, b.Err())
	session, err := core.NewSession(model, core.Options{})
	require.NoError(t, err)
	out, err := session.Run(t.Context(), nil)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{1, 0, 0.5, 0.5}, tensor.Values[float32](out[0]), 1e-6)
}

func TestALonePixelHasNoAlignedCoordinate(t *testing.T) {
	identity := tensor.Must(tensor.New([]float64{1, 0, 0, 0, 1, 0}, 1, 2, 3))
	out, err := optest.Run(t.Context(), "affine_grid", identity, []int{1, 1, 1, 1})
	require.NoError(t, err)
	assert.True(t, math.IsNaN(tensor.Values[float64](out[0])[0]))
}
