package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// mergeBranches writes a sum of convolutions of one image as one convolution, where one's windows hold the other's.
// Networks are trained with such branches, such as 3×3 beside 1×1 or 7×7 beside 7×1, and often exported so.
var mergeBranches = rewrite.Greedy("merge-branches", rewrite.Rule{Name: "branches", Root: "add", Apply: addFilters})

// A branch is an NHWC convolution with a constant filter, and the per-channel affine function that follows it.
type branch struct {
	conv *op.Args
	affine
}

func addFilters(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	wide, narrow := branchOf(r, in.Value("x"), in.Op), branchOf(r, in.Value("y"), in.Op)
	if wide == nil || narrow == nil {
		return nil
	}
	if wide.conv.Shape("filter").Len() < narrow.conv.Shape("filter").Len() {
		wide, narrow = narrow, wide
	}
	corner, ok := wide.holds(narrow)
	if !ok {
		return nil
	}
	shape := wide.conv.Shape("filter")
	filter, bias := make([]float64, shape.Len()), slices.Clone(wide.bias)
	wide.addTo(filter, shape, [2]int{})
	narrow.addTo(filter, shape, corner)
	for c := range bias {
		bias[c] += narrow.bias[c]
	}
	if !(affine{scale: filter, bias: bias}).moderate() {
		return nil
	}
	dtype := wide.conv.DType("x")
	sum := prim.Rebuild(r.Builder, wide.conv, ir.Named{"filter": r.Constant(tensor.Must(tensor.New(filter, shape...)).As(dtype))})
	if sum == nil {
		return nil
	}
	return by(r.Value("add", sum[0], r.Constant(tensor.Vector(bias...).As(dtype))))
}

// branchOf returns the branch that gives v to reader alone, or nil.
func branchOf(r *rewrite.Rewriter, v *ir.Value, reader *ir.Op) *branch {
	const longest = 4 // a bias, and the two ops of a batch norm, with one to spare
	var after []*op.Args
	in := absorbable(r, v, reader)
	for !is(in, "pd_op.conv2d", "pd_op.depthwise_conv2d") {
		f, ok := formulaOf(in)
		computed := slices.IndexFunc(f.inputs, func(v *ir.Value) bool { return v.Type.Const == nil })
		if !ok || computed < 0 || len(after) == longest {
			return nil
		}
		after, in = append(after, in), absorbable(r, f.inputs[computed], reader)
	}
	plain := in.Layout() == op.ChannelsLast && in.Str("padding_algorithm") == "EXPLICIT" && len(in.Ints("paddings")) == 2
	if !plain || in.DType("x") != tensor.Float32 || in.Type("filter").Const == nil || in.Shape("filter").Len() == 0 {
		return nil
	}
	x, channels := in.Op.Result(0), in.Shape("filter")[0]
	b := &branch{in, affine{scale: slices.Repeat([]float64{1}, channels), bias: make([]float64, channels)}}
	for _, next := range slices.Backward(after) {
		f, _ := formulaOf(next)
		fn, ok := f.affineIn(x, channels)
		if x = next.Op.Result(0); !ok || x.Type.DType != tensor.Float32 {
			return nil
		}
		for c := range channels {
			b.scale[c], b.bias[c] = b.scale[c]*fn.scale[c], b.bias[c]*fn.scale[c]+fn.bias[c]
		}
	}
	return b
}

// holds reports whether each of another branch's windows lies in the middle of this one's, and at which tap it starts.
func (b *branch) holds(other *branch) (corner [2]int, ok bool) {
	outer, inner := b.conv, other.conv
	alike := func(name string) bool { return slices.Equal(outer.Ints(name), inner.Ints(name)) }
	if outer.Value("x") != inner.Value("x") || !alike("strides") || !alike("dilations") ||
		!slices.Equal(outer.Shape("filter")[:2], inner.Shape("filter")[:2]) || outer.Int("groups") != inner.Int("groups") {
		return corner, false
	}
	for axis := range corner {
		spare := outer.Shape("filter")[2+axis] - inner.Shape("filter")[2+axis]
		corner[axis] = spare / 2
		if spare < 0 || spare%2 != 0 || outer.Ints("paddings")[axis]-inner.Ints("paddings")[axis] != corner[axis]*outer.Ints("dilations")[axis] {
			return corner, false
		}
	}
	return corner, true
}

// addTo adds the branch's scaled filter to a larger one, from a tap on.
func (b *branch) addTo(filter []float64, shape tensor.Shape, corner [2]int) {
	own := b.conv.Shape("filter")
	for i, weight := range b.conv.Floats("filter") {
		window, row, column := i/own[3]/own[2], i/own[3]%own[2], i%own[3]
		filter[(window*shape[2]+corner[0]+row)*shape[3]+corner[1]+column] += weight * b.scale[window/own[1]]
	}
}
