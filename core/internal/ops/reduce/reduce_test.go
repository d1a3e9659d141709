package reduce_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var (
	call   = optest.Call
	floats = optest.Floats
)

func TestInferenceWithUnknownDimensions(t *testing.T) {
	optest.Infers(t,
		call("sum", ir.TensorOf(tensor.Int32, -1, 3, -1), []int{-1}).Gives("tensor<-1x3xi64>"),
		call("mean", floats(-1, 3, -1), []int{0, 2}, true).Gives("tensor<1x3x1xf32>"),
		call("max", floats(2, 3, 4), optest.Ints(2)).Gives("tensor<-1xf32>"),
		call("prod", floats(2, 3), optest.Ints(-1), true).Gives("tensor<-1x-1xf32>"),
		call("argmax", floats(2, 3), optest.Ints(1)).Gives("tensor<-1xi64>"),
		call("argmin", floats(-1, 3), 0, true, true).Gives("tensor<1x1xi64>"),
		call("argmin", floats(), 0, true).Gives("tensor<1xi64>"),
		call("cumsum", floats(-1, 3), optest.Ints(1), true).Gives("tensor<-1xf32>"),
		call("reduce_as", floats(-1, 3, -1), floats(-1, 1)).Gives("tensor<-1x1xf32>"),
	)
}

func TestRejectedArguments(t *testing.T) {
	optest.Rejects(t,
		call("sum", floats(2, 3), []int{2}).Gives("axis 2 is out of range for rank 2"),
		call("sum", floats(2, 3), []int{1, -1}).Gives("name axis 1 twice"),
		call("amax", floats(2, 0), []int{1}).Gives("want no reduced axis to be empty"),
		call("argmax", floats(2), 0, false, false, tensor.Float32).Gives("dtype is float32, want an integer type"),
		call("argmax", floats(2, 2), optest.Ints(2)).Gives("axis has the shape [2], want one element"),
		call("softmax", floats(2), 1).Gives("axis 1 is out of range for rank 1"),
		call("cumprod", floats(2), -2).Gives("axis -2 is out of range for rank 1"),
		call("dist", floats(2), floats(3)).Gives("do not broadcast"),
		call("reduce_as", floats(2, 3), floats(2)).Gives("want one that broadcasts to [2, 3]"),
	)
}

func TestEverySetOfAxesCollapses(t *testing.T) {
	shape := tensor.Shape{2, 3, 1, 4, 2, 3}
	values := make([]int64, shape.Len())
	for i := range values {
		values[i] = int64(i * i % 101)
	}
	x := tensor.Must(tensor.New(values, shape...))
	for set := 1; set < 1<<len(shape); set++ {
		var axes []int
		kept := slices.Clone(shape)
		for axis := range shape {
			if set>>axis&1 != 0 {
				axes, kept[axis] = append(axes, axis), 1
			}
		}
		sums, means := make([]int, kept.Len()), make([]int, kept.Len())
		for i, at := range strided.Over(kept).Broadcast(shape).Offsets() {
			sums[at] += int(values[i])
			means[at] = sums[at] / (shape.Len() / kept.Len())
		}
		for name, want := range map[string][]int{"sum": sums, "mean": means} {
			out, err := optest.Run(t.Context(), name, x, axes)
			require.NoError(t, err)
			assert.Equal(t, want, out[0].Ints(), "%s over %v", name, axes)
		}
	}
}
