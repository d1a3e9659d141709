package nn

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// interpolation is a way of sampling between pixels, and the ranks that Paddle allows it.
type interpolation struct {
	ranks []int
	taps  func(a resampling) driver.Taps
}

// interpolationByMethod is keyed by interp_method: as in Paddle, that decides, not the op's name.
var interpolationByMethod = map[string]interpolation{
	"nearest":   {[]int{4, 5}, resampling.nearest},
	"linear":    {[]int{3}, resampling.linear},
	"bilinear":  {[]int{4}, resampling.linear},
	"trilinear": {[]int{5}, resampling.linear},
	"bicubic":   {[]int{4}, resampling.cubic},
}

// antialiasedByMethod is the same for interp_antialias.
var antialiasedByMethod = map[string]interpolation{
	"bilinear": {[]int{4}, func(a resampling) driver.Taps { return a.antialiased(1, func(d float64) float64 { return 1 - d }) }},
	"bicubic":  {[]int{4}, func(a resampling) driver.Taps { return a.antialiased(2, keys(-0.5)) }},
}

const antialiasOp = "interp_antialias"

func methodsOf(in *op.Args) map[string]interpolation {
	if in.Schema.Name == "pd_op."+antialiasOp {
		return antialiasedByMethod
	}
	return interpolationByMethod
}

func interpolations() []declare.Op {
	names := op.Names{"scale_tensor": "Scale", "data_format": "data_layout"}
	defs := []declare.Op{interpolating(antialiasOp, op.Unsaved)}
	for method := range interpolationByMethod {
		name := method + "_interp"
		defs = append(defs, interpolating(name, 0,
			declare.Legacy{Type: name + "_v2", Names: names, Import: importLayout, Export: legacy.AsNamed},
			declare.Legacy{Type: name, Names: names, Import: importFirstInterpolation},
		))
	}
	return defs
}

func interpolating(name string, traits op.Traits, forms ...declare.Legacy) declare.Op {
	return declare.Op{
		Signature: name + `(Tensor x, Tensor? out_size, Tensor[]? size_tensor, Tensor? scale_tensor, str data_format = "NCHW",
			int out_d = 0, int out_h = 0, int out_w = 0, float[] scale = {}, str interp_method = "bilinear",
			bool align_corners = true, int align_mode = 1) -> out`,
		Traits:    traits,
		Legacy:    forms,
		Takes:     declare.Takes{"out_size": declare.Int32, "size_tensor": declare.Int32, "scale_tensor": declare.Float32},
		InferMeta: inferInterpolation,
		Symbolic:  dimsInterpolation,
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Reals, lowerInterpolation)},
		Gradient:  gradInterpolation,
		Shard:     shardPlanes,
		NHWC:      nhwc.ByFormat,
	}
}

func inferInterpolation(m *op.Meta) error {
	method, known := methodsOf(m.Args)[m.Str("interp_method")]
	if !known {
		return fmt.Errorf("interp_method is %q, want one of %q", m.Str("interp_method"), slices.Sorted(maps.Keys(methodsOf(m.Args))))
	}
	if err := infermeta.WantRank(m, "x", method.ranks...); err != nil {
		return err
	}
	x := imagesOf(m.Args, m.Shape("x"))
	if x.size.Len() == 0 {
		return fmt.Errorf("x has the shape %v, want at least one pixel", m.Shape("x"))
	}
	size, err := interpolatedSize(m.Args, x.size)
	if err != nil {
		return err
	}
	m.Set("out", m.DType("x"), x.resized(size).shape())
	return nil
}

// interpolatedSize obeys the first of size_tensor, out_size, the scales, and out_d, out_h and out_w.
func interpolatedSize(in *op.Args, input tensor.Shape) (tensor.Shape, error) {
	size := slices.Repeat([]int{ir.UnknownInt}, len(input))
	switch {
	case len(in.Types("size_tensor")) > 0:
		size = partialOr(in, "size_tensor", size)
	case in.Has("out_size"):
		size = partialOr(in, "out_size", size)
	case in.Known("scale_tensor"):
		scales, err := readScales(in, len(input))
		if err != nil {
			return nil, err
		}
		if scales == nil {
			size = []int{in.Int("out_d"), in.Int("out_h"), in.Int("out_w")}[3-len(input):]
		}
		for i, scale := range scales {
			if input[i] >= 0 {
				size[i] = int(min(float32(input[i])*float32(scale), 2*maxSide))
			}
		}
	}
	outOfRange := func(n int) bool { return n != ir.UnknownInt && (n < 1 || n > maxSide) }
	if len(size) != len(input) || slices.ContainsFunc(size, outOfRange) {
		return nil, fmt.Errorf("out would have the size %v, want %d values from 1 to %d", tensor.Shape(size), len(input), maxSide)
	}
	return size, nil
}

func dimsInterpolation(o *symbolic.Op) {
	x, one := inputDims(o), dim.Of(1)
	size := interpolatedDims(o, x.size)
	for i := range size {
		o.Require(dim.Ge(x.size[i], one))
		o.Require(dim.Ge(size[i], one))
		size[i] = dim.Max(size[i], one)
	}
	x.size = size
	o.Set("out", x.dims()...)
}

// interpolatedDims is [interpolatedSize] for symbolic dimensions.
func interpolatedDims(o *symbolic.Op, input []dim.Expr) []dim.Expr {
	switch {
	case len(o.Types("size_tensor")) > 0:
		return o.Sizes("size_tensor")
	case o.Has("out_size"):
		return o.Sizes("out_size")
	}
	scales, _ := readScales(o.Args, len(input)) // infer-meta has refused bad ones
	if scales == nil {
		return dim.List(o.Int("out_d"), o.Int("out_h"), o.Int("out_w"))[3-len(input):]
	}
	size := make([]dim.Expr, len(input))
	for i, scale := range scales {
		size[i] = symbolic.Whole(input[i]).Scaled(float64(float32(scale))).Int()
	}
	return size
}

// partialOr returns what is known of a list, or fallback if even its length is unknown.
func partialOr(in *op.Args, name string, fallback []int) []int {
	if values, ok := in.PartialInts(name); ok {
		return values
	}
	return fallback
}

// readScales returns a scale for each axis, or nil if none applies.
func readScales(in *op.Args, axes int) ([]float64, error) {
	scales := in.Floats("scale")
	switch {
	case len(in.Types("size_tensor")) > 0:
		return nil, nil
	case in.Has("scale_tensor"):
		if scales = in.Floats("scale_tensor"); len(scales) == 1 {
			scales = slices.Repeat(scales, axes)
		}
	case len(scales) < min(axes, 2):
		return nil, nil
	}
	if len(scales) < axes || !(slices.Min(scales[:axes]) > 0) {
		return nil, fmt.Errorf("the scales are %v, want %d above zero", scales, axes)
	}
	return scales[:axes], nil
}

func lowerInterpolation(l *lowering.Call) error {
	in, out := imagesOf(l.Args, l.Shape("x")), imagesOf(l.Args, l.ResultType("out").Shape)
	if slices.Equal(in.size, out.size) || l.Shape("x").Len() == 0 {
		l.Forward("out", l.In("x"))
		return nil
	}
	scales, err := readScales(l.Args, len(in.size))
	if err != nil {
		return err
	}
	dtype := lowering.ComputeType(l.DType("x"))
	if dtype == tensor.Int64 {
		dtype = tensor.Float64
	}
	whole := driver.Taps{Width: 1, Index: []int{0}, Weight: []float64{1}}
	step := &driver.Resize{
		DType: dtype, Input: extentOf(in.size, 1), Taps: [3]driver.Taps{whole, whole, whole},
		X: l.InAs("x", dtype).Buffer, Out: l.OutAs("out", dtype).Buffer,
	}
	step.Batch, step.Channels = in.planes()
	for i := range in.size {
		a := resampling{input: in.size[i], output: out.size[i], alignCorners: l.Bool("align_corners"), halfPixel: l.Int("align_mode") == 0}
		if scales != nil {
			a.scale = float32(scales[i])
		}
		step.Taps[len(step.Taps)-len(in.size)+i] = methodsOf(l.Args)[l.Str("interp_method")].taps(a)
	}
	l.Emit(step)
	return nil
}

// importFirstInterpolation translates the ops from before interp_v2. Their one scale only chooses the size,
// and the step between samples follows from that; so a scale that may not be whole becomes an out_size.
func importFirstInterpolation(m *legacy.Import) {
	importLayout(m)
	x, scaleTensor, scale := m.Input("X"), m.Input("Scale"), m.Float("scale")
	delete(m.Args, "scale")
	delete(m.Args, "scale_tensor")
	if x == nil || x.Type.Rank() < 3 || m.Input("OutSize") != nil || m.Input("SizeTensor") != nil || scaleTensor == nil && scale <= 0 {
		return
	}
	axes := x.Type.Rank() - 2
	if scaleTensor == nil && scale == math.Floor(scale) {
		m.Args["scale"] = slices.Repeat([]float64{scale}, axes)
		return
	}
	b, first := m.B, 2
	if m.Str("data_layout") == "NHWC" {
		first = 1
	}
	if scaleTensor == nil {
		scaleTensor = b.Value("full", []int{1}, scale, tensor.Float32)
	}
	size := b.Value("slice", b.Value("shape", x), ir.Named{"axes": []int{0}, "starts": []int{first}, "ends": []int{first + axes}})
	m.Args["out_size"] = b.Value("cast", b.Value("multiply", b.Value("cast", size, tensor.Float32), scaleTensor), tensor.Int32)
}
