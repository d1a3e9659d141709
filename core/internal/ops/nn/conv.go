package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Convolution is a kind of convolution. Its methods serve any op that has the operands x and filter, the result out,
// and the attributes of conv2d; a transposed one may also have output_padding and output_size.
type Convolution struct {
	axes       int
	transposed bool
}

// The convolutions of images.
var (
	Conv2D          = Convolution{axes: 2}
	Conv2DTranspose = Convolution{axes: 2, transposed: true}
)

func convolutions() []declare.Op {
	const (
		slides2D = `int[] strides = {1, 1}, int[] paddings = {0, 0}, `
		slides3D = `int[] strides = {1, 1, 1}, int[] paddings = {0, 0, 0}, `
		padding  = `str padding_algorithm = "EXPLICIT", `
		rest2D   = padding + `int groups = 1, int[] dilations = {1, 1}, str data_format = "NCHW"`
		rest3D   = padding + `int groups = 1, int[] dilations = {1, 1, 1}, `
		grown2D  = slides2D + `int[] output_padding = {}, IntArray output_size = {}, ` + rest2D
	)
	return []declare.Op{
		Conv2D.declare("conv2d", slides2D+padding+`int[] dilations = {1, 1}, int groups = 1, str data_format = "NCHW"`),
		Conv2D.declare("depthwise_conv2d", slides2D+rest2D),
		Convolution{axes: 3}.declare("conv3d", slides3D+rest3D+`str data_format = "NCDHW"`),
		Conv2DTranspose.declare("conv2d_transpose", grown2D),
		Conv2DTranspose.declare("depthwise_conv2d_transpose", grown2D),
		Convolution{axes: 3, transposed: true}.declare("conv3d_transpose",
			slides3D+`int[] output_padding = {}, int[] output_size = {}, `+rest3D+`str data_format = "NCHW"`),
	}
}

func (c Convolution) declare(name, attributes string) declare.Op {
	def := declare.Op{
		Signature: name + "(Tensor x, Tensor filter, " + attributes + ") -> out",
		Legacy:    []declare.Legacy{{Type: name, Names: op.Names{"x": "Input", "out": "Output"}, Import: importLayout, Export: legacy.RefuseEmpty}},
		InferMeta: c.infer,
		Symbolic:  func(o *symbolic.Op) { o.Set("out", c.Dims(o)...) },
		Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error { return c.Lower(l, driver.Epilogue{}) })},
		Gradient:  adjoint.Of(c.gradient),
		Shard:     c.shard,
	}
	if c.axes == 2 {
		def.NHWC, def.PrefersNHWC, def.WithEpilogue = nhwc.ByFormat, true, "fused.conv2d"
		if c.transposed {
			def.WithEpilogue = "fused.conv2d_transpose"
		}
	}
	return def
}

func (c Convolution) infer(m *op.Meta) error {
	if err := infermeta.WantDType(m, "filter", tensor.Only(m.DType("x"))); err != nil {
		return err
	}
	shape, err := c.Shape(m.Args)
	m.Set("out", m.DType("x"), shape)
	return err
}

// Shape checks the shapes of x and filter and the attributes, and returns the shape of out.
func (c Convolution) Shape(in *op.Args) (tensor.Shape, error) {
	g, err := c.geometry(in)
	if err != nil {
		return nil, err
	}
	return g.out.shape(), nil
}

// Lower writes out with one step, and transposes around it if channels come first.
// The epilogue's buffers hold the [lowering.ComputeType] of x, and its Residual has the op's layout.
func (c Convolution) Lower(l *lowering.Call, epilogue driver.Epilogue) error {
	g, err := c.geometry(l.Args)
	if err != nil {
		return err
	}
	dtype := lowering.ComputeType(l.DType("x"))
	x, out := l.InAs("x", dtype), l.OutAs("out", dtype)
	step := &driver.Conv{
		DType: dtype, Batch: g.in.batch, InChannels: g.in.channels, OutChannels: g.out.channels, Groups: l.Int("groups"),
		Transposed: c.transposed, Window: g.window.over(g.in.size, g.out.size),
		X: x.Buffer, Filter: l.InAs("filter", dtype).Buffer, Out: out.Buffer, Epilogue: epilogue,
	}
	if g.in.channelsLast {
		l.Emit(step)
		return nil
	}
	perm := toChannelsLast(len(x.Shape))
	step.X = l.Transposed(x, perm).Buffer
	if step.Residual != driver.None {
		step.Residual = l.Transposed(driver.Tensor{Buffer: step.Residual, DType: dtype, Shape: out.Shape}, perm).Buffer
	}
	g.out.channelsLast = true
	sums := l.Temp(dtype, g.out.shape())
	step.Out = sums.Buffer
	l.Emit(step)
	l.Transpose(out, sums, toChannelsFirst(len(x.Shape)))
	return nil
}

// Dims is [Convolution.Shape] for symbolic dimensions.
func (c Convolution) Dims(o *symbolic.Op) []dim.Expr {
	g, _ := c.geometry(o.Args) // infer-meta has refused a bad one
	x, filter := inputDims(o), o.Dims("filter")
	o.Divide(filter[0], o.Int("groups"))
	takes, gives := filter[1].Times(o.Int("groups")), filter[0]
	if c.transposed {
		takes, gives = gives, takes
		o.Work(x.batch, dim.Product(x.size...), dim.Product(filter...))
		x.size = transposedDims(o, g.window, x.size, filter[2:])
	} else {
		x.size = g.window.dims(o, x.size, filter[2:], false)
		o.Work(x.batch, dim.Product(x.size...), dim.Product(filter...))
	}
	o.Unify(x.channels, takes)
	x.channels = gives
	return x.dims()
}

// transposedDims is [transposedSize] for symbolic dimensions.
func transposedDims(o *symbolic.Op, w window, input, size []dim.Expr) []dim.Expr {
	output := make([]dim.Expr, len(w))
	extra, _ := optionalPerAxis(o.Args, "output_padding", len(w))
	for i, s := range w {
		least := input[i].Plus(-1).Times(s.stride).Sub(s.overhang(o, input[i], size[i]))
		switch {
		case o.Schema.Param("output_size") != nil && len(o.Sizes("output_size")) > 0:
			output[i] = o.Sizes("output_size")[i]
		case extra != nil:
			output[i] = least.Plus(extra[i])
		default:
			output[i] = least
		}
		o.Require(dim.And(dim.Ge(output[i], least), dim.Gt(least.Plus(max(s.stride, s.dilation)), output[i])))
		output[i] = o.Extent(output[i])
	}
	return output
}

// geometry is a window with the images that it reads and those that it gives.
type geometry struct {
	in, out images
	window  window
}

func (c Convolution) geometry(in *op.Args) (g geometry, err error) {
	if g.in, err = inputImages(in, c.axes); err != nil {
		return g, err
	}
	filter := in.Shape("filter")
	if len(filter) != c.axes+2 || slices.Contains(filter[2:], 0) {
		return g, fmt.Errorf("filter has the shape %v, want rank %d and at least one tap", filter, c.axes+2)
	}
	g.out = g.in
	if g.out.channels, err = c.outChannels(g.in.channels, filter, in.Int("groups")); err != nil {
		return g, err
	}
	if g.window, err = readWindow(in, g.in.size, filter[2:]); err != nil {
		return g, err
	}
	if c.transposed {
		g.out.size, err = transposedSize(in, g.window, g.in.size)
	} else {
		g.out.size, err = g.window.positions(g.in.size, false)
	}
	return g, err
}

func (c Convolution) outChannels(inChannels int, filter tensor.Shape, groups int) (int, error) {
	if groups < 1 || filter[0] > 0 && filter[0]%groups != 0 {
		return 0, fmt.Errorf("groups is %d, want a divisor of the first dimension of the filter %v", groups, filter)
	}
	takes, gives := infermeta.Product(filter[1], groups), filter[0]
	if c.transposed {
		takes, gives = gives, takes
	}
	if !infermeta.Agree(inChannels, takes) {
		return 0, fmt.Errorf("x has %d channels, want %d for the filter %v with groups %d", inChannels, takes, filter, groups)
	}
	return gives, nil
}

// transposedSize returns an image size that the window takes to input. With a stride there are several:
// output_size names one, or else output_padding says how far past the smallest it is.
func transposedSize(in *op.Args, w window, input tensor.Shape) (tensor.Shape, error) {
	if in.Schema.Param("output_size") != nil && !in.Known("output_size") {
		return infermeta.UnknownShape(len(w)), nil
	}
	chosen, err := optionalPerAxis(in, "output_size", len(w))
	if err != nil {
		return nil, err
	}
	extra, err := optionalPerAxis(in, "output_padding", len(w))
	if err != nil {
		return nil, err
	}
	size := infermeta.UnknownShape(len(w))
	copy(size, chosen)
	for i, s := range w {
		if input[i] < 0 || s.size < 0 {
			continue
		}
		least := (input[i]-1)*s.stride + s.reach() - s.before - s.after
		most := least + max(s.stride, s.dilation) - 1
		switch {
		case chosen != nil:
		case extra != nil:
			size[i] = least + extra[i]
		default:
			size[i] = least
		}
		if size[i] < max(least, 0) || size[i] > most {
			return nil, fmt.Errorf("out would have the size %d along axis %d, want %d to %d for x of the size %v",
				size[i], i, max(least, 0), most, input)
		}
	}
	return size, nil
}

// optionalPerAxis is like perAxis for a list that may be empty or undeclared, and is then nil.
func optionalPerAxis(in *op.Args, name string, count int) ([]int, error) {
	if in.Schema.Param(name) == nil || len(in.Ints(name)) == 0 {
		return nil, nil
	}
	return perAxis(in, name, count, 0)
}

// shard cuts the batch and, unless there are groups, the filters, or the channels that they sum over.
func (c Convolution) shard(in *op.Args, r *spmd.Rule) {
	if in.Int("groups") != 1 {
		spmd.ByBatch(in, r)
		return
	}
	filter := spmd.Axes{filterLabel, channelLabel}
	if c.transposed {
		slices.Reverse(filter)
	}
	r.In("x", imageAxes(in, channelLabel))
	r.In("filter", append(filter, spmd.Leading(0, c.axes)...))
	r.Out("out", imageAxes(in, filterLabel))
}
