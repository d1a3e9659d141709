package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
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

// pooling is the number of axes that a pooling op's boxes have.
type pooling int

const (
	poolSlides2D = `int64[] strides = {1, 1}, int64[] paddings = {0, 0}, bool ceil_mode = false, bool exclusive = true, str data_format = "NCHW", `
	poolOptions  = `str pooling_type = "", bool global_pooling = false, bool adaptive = false, str padding_algorithm = "EXPLICIT"`
)

var pool2D = declare.Op{
	Signature: "pool2d(Tensor x, IntArray kernel_size, " + poolSlides2D + poolOptions + ") -> out",
	Legacy:    []declare.Legacy{{Type: "pool2d", Names: op.Names{"kernel_size": "ksize"}, Import: importLayout}},
	InferMeta: pooling(2).inferPool,
	Symbolic:  pooling(2).dims,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, pooling(2).lowerPool)},
	Gradient:  adjoint.Of(pooling(2).gradient),
	Shard:     shardPlanes,
	NHWC:      nhwc.ByFormat,
}

var pool3D = declare.Op{
	Signature: `pool3d(Tensor x, int64[] kernel_size, int64[] strides = {1, 1, 1}, int64[] paddings = {0, 0, 0},
		bool ceil_mode = false, bool exclusive = true, str data_format = "NCDHW", ` + poolOptions + ") -> out",
	Legacy:    []declare.Legacy{{Type: "pool3d", Names: op.Names{"kernel_size": "ksize"}, Import: importLayout}},
	InferMeta: pooling(3).inferPool,
	Symbolic:  pooling(3).dims,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, pooling(3).lowerPool)},
	Gradient:  adjoint.Of(pooling(3).gradient),
	Shard:     shardPlanes,
}

func (p pooling) inferPool(m *op.Meta) error {
	if kind := m.Str("pooling_type"); kind != "max" && kind != "avg" {
		return fmt.Errorf("pooling_type is %q, want max or avg", kind)
	}
	return p.infer(m)
}

func (p pooling) infer(m *op.Meta) error {
	g, err := p.geometry(m.Args)
	if err != nil {
		return err
	}
	m.Set("out", m.DType("x"), g.out.shape())
	return nil
}

// geometry has no window if the boxes divide the image evenly, as those of adaptive and global pooling do.
func (p pooling) geometry(in *op.Args) (g geometry, err error) {
	if g.in, err = inputImages(in, int(p)); err != nil {
		return g, err
	}
	g.out = g.in
	switch global, adaptive := in.Bool("global_pooling"), in.Bool("adaptive"); {
	case global && adaptive: // Paddle takes the image's size for kernel_size, and that for the result's
	case global:
		g.out.size = slices.Repeat(tensor.Shape{1}, int(p))
	case !in.Known("kernel_size"):
		g.out.size = infermeta.UnknownShape(int(p))
	case adaptive:
		g.out.size, err = perAxis(in, "kernel_size", int(p), 0)
	default:
		g.window, g.out.size, err = poolWindow(in, g.in.size)
	}
	if err == nil && slices.Max(g.out.size) > maxSide {
		err = fmt.Errorf("out would have the size %v, past the limit of %d for a side", g.out.size, maxSide)
	}
	return g, err
}

func (p pooling) dims(o *symbolic.Op) {
	x := inputDims(o)
	o.Work(x.dims()...)
	switch global, adaptive := o.Bool("global_pooling"), o.Bool("adaptive"); {
	case global && adaptive:
	case global:
		x.size = slices.Repeat(dim.List(1), int(p))
	case adaptive:
		x.size = o.Extents("kernel_size")
	default:
		size := o.Sizes("kernel_size")
		w, _ := readWindow(o.Args, imagesOf(o.Args, o.Shape("x")).size, infermeta.UnknownShape(int(p))) // infer-meta has refused a bad one
		x.size = w.dims(o, x.size, size, o.Bool("ceil_mode"))
		o.Work(slices.Concat(x.dims(), size)...)
	}
	for _, result := range o.Schema.Results {
		o.Set(result.Name, x.dims()...)
	}
}

func poolWindow(in *op.Args, input tensor.Shape) (window, tensor.Shape, error) {
	size, err := perAxis(in, "kernel_size", len(input), 1)
	if err != nil {
		return nil, nil, err
	}
	w, err := readWindow(in, input, size)
	if err != nil {
		return nil, nil, err
	}
	output, err := w.positions(input, in.Bool("ceil_mode"))
	return w, output, err
}

func (p pooling) lowerPool(l *lowering.Call) error {
	g, err := p.geometry(l.Args)
	if err != nil {
		return err
	}
	dtype, average := lowering.ComputeType(l.DType("x")), l.Str("pooling_type") == "avg"
	if !average && l.Bool("adaptive") {
		if g.window, err = unadaptedWindow(l.Args, g.out.size); err != nil {
			return err
		}
	}
	g.pool(l, l.OutAs("out", dtype), l.InAs("x", dtype), average)
	return nil
}

// unadaptedWindow is that of an adaptive maximum. Paddle adapts only the result's size: it still slides a window
// of that size, without padding. Its own adaptive_max_pool2d is max_pool2d_with_index.
func unadaptedWindow(in *op.Args, size tensor.Shape) (window, error) {
	strides, err := perAxis(in, "strides", len(size), 1)
	w := make(window, len(strides))
	for i, stride := range strides {
		w[i] = slide{size: size[i], stride: stride, dilation: 1}
	}
	return w, err
}

func (g geometry) pool(l *lowering.Call, out, x driver.Tensor, average bool) {
	batch, channels := g.in.planes()
	switch {
	case out.Shape.Len() == 0:
	case average && g.window == nil && g.out.size.Len() == 1:
		axis := driver.Axis{Outer: batch, Extent: g.in.size.Len(), Inner: channels}
		l.Emit(&driver.Reduce{DType: x.DType, Reduction: driver.Mean, Axis: axis, X: x.Buffer, Out: out.Buffer})
	default:
		l.Emit(&driver.Pool{
			DType: x.DType, Average: average, Batch: batch, Channels: channels,
			Input: extentOf(g.in.size, 1), Spans: g.spans(l.Bool("exclusive")), X: x.Buffer, Out: out.Buffer,
		})
	}
}

// spans returns the boxes of a pool. If exclusive, padding is not counted.
func (g geometry) spans(exclusive bool) [3][]driver.Span {
	return spansOf(g.out.size, func(axis, o int) driver.Span {
		input, output := g.in.size[axis], g.out.size[axis]
		if g.window == nil {
			start, end := o*input/output, ((o+1)*input+output-1)/output
			return driver.Span{Start: start, End: end, Count: end - start}
		}
		return g.window[axis].span(o, input, exclusive)
	})
}

// spansOf lists a span for each position along each axis of output, and one for each leading axis that it lacks.
func spansOf(output tensor.Shape, span func(axis, o int) driver.Span) [3][]driver.Span {
	whole := []driver.Span{{End: 1, Count: 1}}
	spans := [3][]driver.Span{whole, whole, whole}
	for axis, size := range output {
		list := memory.Make[driver.Span](size)
		for o := range list {
			list[o] = span(axis, o)
		}
		spans[len(spans)-len(output)+axis] = list
	}
	return spans
}

func (s slide) span(o, input int, exclusive bool) driver.Span {
	// Paddle counts the padding after the input as if it were as wide as that before it.
	start := s.tap(o, 0)
	end := min(start+s.size, input+s.before)
	span := driver.Span{Start: min(max(start, 0), input), End: min(max(end, 0), input), Count: end - start}
	if exclusive {
		span.Count = min(end, input) - max(start, 0)
	}
	return span
}
