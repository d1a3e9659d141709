package shape_test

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

const unknown = ir.UnknownInt

var call, floats, ints, sizes = optest.Call, optest.Floats, optest.Ints, optest.Sizes

func TestSizesTravel(t *testing.T) {
	dims := sizes(unknown, 3, 8)
	optest.Infers(t,
		call("shape64", floats(-1, 3, 8)).Gives("tensor<3xi64> = [? 3 8]"),
		call("numel", floats(-1, 0)).Gives("tensor<i64> = [0]"),
		call("slice", dims, []int{0}, []int{-1}, []int{0}, []int{-1}, []int{0}).Gives("tensor<i64> = [8]"),
		call("slice", dims, []int{0}, ints(1), ints(1), []int{-1}, []int{0}).Gives("tensor<i64>"),
		call("strided_slice", dims, []int{0}, []int{-1}, []int{math.MinInt}, []int{-2}).Gives("tensor<2xi64> = [8 ?]"),
		call("concat", []ir.Type{dims, ints(1), sizes(-1)}).Gives("tensor<5xi64> = [? 3 8 ? -1]"),
		call("stack", []ir.Type{ints(), ints().WithInts([]int{4})}).Gives("tensor<2xi64> = [? 4]"),
		call("unsqueeze", dims, []int{0}).Gives("tensor<1x3xi64> = [? 3 8]"),
		call("reshape", floats(-1, 24), dims).Gives("tensor<-1x3x8xf32>"),
		call("expand", floats(5, 1, 1), dims).Gives("tensor<5x3x8xf32>"),
		call("tile", floats(2, 2), dims).Gives("tensor<-1x6x16xf32>"),
	)
}

func TestUnknownDimensionsLoseNothingThatIsKnown(t *testing.T) {
	optest.Infers(t,
		call("reshape", floats(-1, 5, 6), []int{0, -1}).Gives("tensor<-1x30xf32>"),
		call("reshape", floats(-1), sizes(unknown, 0)).Gives("tensor<-1x0xf32>"),
		call("reshape", floats(-1, 5, 0, 2), sizes(unknown, 1, 5, 0, 2)).Gives("tensor<-1x1x5x0x2xf32>"),
		call("reshape", floats(-1, -1), []int{0, 0, 0}).Gives("tensor<0x0x0xf32>"),
		call("flatten", floats(-1, 5, 6), 1, -1).Gives("tensor<-1x30xf32>"),
		call("squeeze", floats(-1, -1, 1), []int{1}).Gives("tensor<-1x1xf32>"),
		call("squeeze", floats(-1, 1, 3)).Gives("tensor<-1x3xf32>"),
		call("concat", []ir.Type{floats(-1, 2), floats(4, 3)}, 1).Gives("tensor<4x5xf32>"),
		call("split", floats(-1, -1), []int{2, -1}, 1).Gives("vec[tensor<-1x2xf32>,tensor<-1x-1xf32>]"),
		call("unstack", floats(-1, 3), 0, 2).Gives("vec[tensor<3xf32>,tensor<3xf32>]"),
		call("slice", floats(4, 5), []int{0}, ints(1), ints(1), []int{-1}, []int{0}).Gives("tensor<5xf32>"),
		call("slice", floats(4, 5), []int{0}, ints(1), ints(1)).Gives("tensor<-1x5xf32>"),
		call("pad3d", floats(1, 2, 3, 4, 5), sizes(1, 1, unknown, 0, 0, 0)).Gives("tensor<1x2x3x-1x7xf32>"),
		call("pixel_shuffle", floats(-1, 8, -1, 3), 2).Gives("tensor<-1x2x-1x6xf32>"),
		call("diag", floats(-1), 1).Gives("tensor<-1x-1xf32>"),
	)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	x, one := floats(2, 3), []int{1}
	optest.Rejects(t,
		call("reshape", x, []int{4, -1}).Gives("x has the shape [2, 3], which cannot become [4, -1]"),
		call("reshape", x, []int{-1, -1}).Gives("may have one -1"),
		call("reshape", x, []int{1 << 40, 1 << 40}).Gives("past the limit"),
		call("pad3d", floats(1, 1, 2, 2, 2), []int{math.MaxInt, math.MaxInt, 0, 0, 0, 0}).Gives("longer than any tensor"),
		call("flatten", x, 1, 0).Gives("start_axis 1 lies after stop_axis 0"),
		call("unsqueeze", x, []int{3}).Gives("axis 3 is out of range"),
		call("transpose", x, []int{1, -1}).Gives("perm is [1, -1], want each axis of the shape [2, 3] once"),
		call("concat", []ir.Type{x, floats(2, 4)}).Gives("x[1] has the shape [2, 4], want [-1, 3]"),
		call("stack", []ir.Type{x, ints(2, 3)}).Gives("x[1] is int64, want float32"),
		call("split", x, []int{1, 1}, 1).Gives("the sections [1, 1] do not add up to 3"),
		call("split_with_num", x, 2, 1).Gives("a dimension of 3 cannot be divided into 2 equal parts"),
		call("split_with_num", floats(0), 1<<30).Gives("from 1 to 65536 parts"),
		call("slice", x, one, []int{3}, []int{4}, one, one).Gives("pick 0 indices along axis 1 of the shape [2, 3], want 1"),
		call("strided_slice", x, one, one, one, []int{0}).Gives("the step along axis 1 is 0"),
		call("set_value_with_tensor", x, floats(3), one, []int{3}, one, one).Gives("values has the shape [3], want one that broadcasts to [2, 2]"),
		call("crop", x, []int{2, 3}, []int{0, 1}).Gives("does not lie within the shape [2, 3]"),
		call("expand", x, []int{4, 3}).Gives("x has the shape [2, 3], which cannot be expanded to [4, 3]"),
		call("tile", x, []int{-2}).Gives("repeat_times holds -2"),
		call("roll", x, []int{1, 2}, one).Gives("there are 2 shifts, want 1"),
		call("pad3d", floats(1, 1, 1, 2, 2), []int{2, 0, 0, 0, 0, 0}, "reflect").Gives("too short for reflect paddings of 2 and 0"),
		call("pad3d", floats(1, 1, 1, 2, 2), make([]int, 6), "constant", 0, "NHWC").Gives(`data_format is "NHWC"`),
		call("diagonal", x, 0, 1, -1).Gives("want two distinct axes"),
		call("pixel_unshuffle", floats(1, 1, 4, 5), 2).Gives("a dimension of 5 cannot be divided"),
		call("tril", floats(3)).Gives("want a rank of 2 or more"),
	)
}

func TestAFarStartIsNotWrittenAsLegacy(t *testing.T) {
	_, err := optest.Convert(t, ".pdmodel", `
		%x = "data"() {name:"x",shape:[5],dtype:float32}
		%start = "full_int_array"() {value:[-9]}
		%end = "full_int_array"() {value:[1]}
		%step = "full_int_array"() {value:[-1]}
		%out = "strided_slice"(%x, %start, %end, %step) {axes:[0]}`)
	assert.ErrorContains(t, err, "from before the first element")
}

func TestAFedPadValueMustBeOneNumber(t *testing.T) {
	model, err := core.NewModel()
	require.NoError(t, err)
	b := model.Builder()
	x := b.Value("data", "x", []int{tensor.Unknown}, tensor.Float32)
	b.Op("fetch", b.Value("pad", x, []int{1, 0}, x), "y", 0)
	require.NoError(t, b.Err())
	session, err := core.NewSession(model, core.Options{})
	require.NoError(t, err)
	_, err = session.Run(t.Context(), map[string]*tensor.Tensor{"x": tensor.Vector[float32]()})
	assert.ErrorContains(t, err, "pad_value is not a single number")
}
