package nn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var lpPool2D = declare.Op{
	Signature: "lp_pool2d(Tensor x, const IntArray kernel_size, " + poolSlides2D + poolOptions + ", float norm_type = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "lp_pool2d"}},
	InferMeta: pooling(2).infer,
	Symbolic:  pooling(2).dims,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerLpPool)},
	Gradient:  adjoint.Through(prim.One(composeLpPool)),
}

// composeLpPool takes the sum of a box from its average.
func composeLpPool(in prim.Args) prim.Term {
	x, order, size := in.In("x"), in.Float("norm_type"), in.Ints("kernel_size")
	args := ir.Named{"kernel_size": size, "pooling_type": "max"}
	for _, name := range []string{"strides", "paddings", "ceil_mode", "data_format", "global_pooling", "adaptive", "padding_algorithm"} {
		args[name] = in.Attr(name)
	}
	if math.IsInf(order, 1) {
		return x.Apply("pool2d", args)
	}
	args["pooling_type"], args["exclusive"] = "avg", false
	sums := maps.Clone(args) // of ones, which show what each average was divided by
	sums["norm_type"] = 1
	ones := x.Filled(x.Number(1))
	counts := ones.Apply("lp_pool2d", sums)
	// With ceil_mode a box may hold no element. Its root has no slope, and its average may be NaN.
	divisors := counts.Choose(counts.Div(ones.Apply("pool2d", args)), x.Number(0))
	total := x.Map("pow", order).Apply("pool2d", args).Mul(divisors)
	return counts.Choose(counts.Choose(total, x.Number(1)).Map("pow", 1/order), x.Number(0))
}

// withIndex declares the max pooling that also says where in its image each maximum lies.
func (p pooling) withIndex() declare.Op {
	name := fmt.Sprintf("max_pool%dd_with_index", p)
	return declare.Op{
		Signature: fmt.Sprintf(`%s(Tensor x, int[] kernel_size, int[] strides = %s, int[] paddings = %s, bool global_pooling = false,
			bool adaptive = false, bool ceil_mode = false) -> out, mask`, name, p.each("1"), p.each("0")),
		Legacy: []declare.Legacy{{Type: name, Names: op.Names{"kernel_size": "ksize"}}},
		InferMeta: func(m *op.Meta) error {
			g, err := p.geometry(m.Args)
			setMaxima(m, g.out)
			return err
		},
		Symbolic: p.dims,
		Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
			g, err := p.geometry(c.Args)
			if err == nil && c.Result("out").Len() > 0 {
				err = findMaxima(c, g.in, g.spans(true))
			}
			return err
		})},
		Gradient: gradMaxima,
	}
}

// fractional declares the max pooling whose boxes are a fraction apart, from a start that random_u, or else chance, chooses.
func (p pooling) fractional() declare.Op {
	return declare.Op{
		Signature: fmt.Sprintf(`fractional_max_pool%dd(Tensor x, int[] output_size, int[] kernel_size = %s, float random_u = 0,
			bool return_mask = true) -> out, mask`, p, p.each("0")),
		Traits:    op.Random,
		InferMeta: p.inferFractional,
		Kernels:   []op.Kernel{op.OnHost(tensor.Floats, runFractionalPool)},
		Gradient:  gradMaxima,
	}
}

// each writes the default that has one value for each axis.
func (p pooling) each(value string) string {
	return "{" + strings.Repeat(value+", ", int(p)-1) + value + "}"
}

func setMaxima(m *op.Meta, out images) {
	m.Set("out", m.DType("x"), out.shape())
	m.Set("mask", tensor.Int32, out.shape())
}

func (p pooling) inferFractional(m *op.Meta) error {
	x, rankErr := inputImages(m.Args, int(p))
	output, outputErr := perAxis(m.Args, "output_size", int(p), 1)
	_, kernelErr := perAxis(m.Args, "kernel_size", int(p), 0)
	if err := cmp.Or(rankErr, outputErr, kernelErr); err != nil {
		return err
	}
	if u := m.Float("random_u"); !(u >= 0 && u < 1) {
		return fmt.Errorf("random_u is %v, want at least 0 and less than 1", u)
	}
	for i, size := range m.Ints("kernel_size") {
		if least := output[i] + max(size-1, 0); x.size[i] >= 0 && x.size[i] < least {
			return fmt.Errorf("x has the size %v, want at least %d along axis %d", x.size, least, i)
		}
	}
	setMaxima(m, x.resized(output))
	return nil
}

func runFractionalPool(c *op.Call) error {
	x, output, sizes := imagesOf(c.Args, c.Shape("x")), c.Ints("output_size"), c.Ints("kernel_size")
	u := cmp.Or(float32(c.Float("random_u")), rand.Float32())
	if c.Result("out").Len() == 0 {
		return nil
	}
	return findMaxima(c, x, spansOf(output, func(axis, o int) driver.Span {
		return fractionalSpan(o, x.size[axis], output[axis], sizes[axis], u)
	}))
}

// fractionalSpan returns a box of the given size; if that is 0 the boxes adjoin, and u is scaled to keep their sizes within one.
func fractionalSpan(o, input, output, size int, u float32) driver.Span {
	step := float32(input-size) / float32(max(output-min(size, 1), 1))
	if base := input / output; size == 0 {
		u *= min(float32(base+2)/step-1, float32(input+1-base)/step-float32(output-1))
	}
	edge := func(o int) int { return int((float32(o)+u)*step) - int(u*step) }
	if size == 0 {
		return driver.Span{Start: edge(o), End: min(edge(o+1), input)}
	}
	return driver.Span{Start: edge(o), End: min(edge(o)+size, input)}
}

func findMaxima(c *op.Call, im images, spans [3][]driver.Span) error {
	switch {
	case im.size.Len() > math.MaxInt32:
		return fmt.Errorf("x has images of the size %v, too large for the int32 of mask", im.size)
	case c.DType("x") == tensor.Float64:
		findMaximaOf[float64](c, im, spans)
	default:
		findMaximaOf[float32](c, im, spans)
	}
	return nil
}

// findMaximaOf takes images with their channels first.
func findMaximaOf[T float32 | float64](c *op.Call, im images, spans [3][]driver.Span) {
	x, out, mask := op.In[T](c, "x"), op.Out[T](c, "out"), op.Out[int32](c, "mask")
	input, layers, rows, columns := extentOf(im.size, 1), len(spans[0]), len(spans[1]), len(spans[2])
	set := kernel.Chosen()
	taps, empty := tapsOf(spans[2])
	c.For(im.batch*im.channels*layers*rows, input.Len()/(layers*rows)+columns, func(first, end int) {
		for line := first; line < end; line++ {
			plane, deep, high := x[line/rows/layers*input.Len():][:input.Len()], spans[0][line/rows%layers], spans[1][line%rows]
			maxima, places := out[line*columns:][:columns], mask[line*columns:][:columns]
			for i := range maxima {
				maxima[i], places[i] = -math.MaxFloat32, -1
			}
			for d := deep.Start; d < deep.End; d++ {
				for h := high.Start; h < high.End; h++ {
					kernel.RaiseMaxima(set, maxima, places, plane, int32((d*input[1]+h)*input[2]), taps)
				}
			}
			for _, i := range empty {
				maxima[i], places[i] = -math.MaxFloat32, -1
			}
		}
	})
}

// tapsOf lists the first pixel of every box, then the second, and so on. A short box repeats its last, and an empty one has the pixel 0.
func tapsOf(boxes []driver.Span) (taps []int32, empty []int) {
	widest := 0
	for i, box := range boxes {
		if widest = max(widest, box.End-box.Start); box.End <= box.Start {
			empty = append(empty, i)
		}
	}
	taps = memory.Make[int32](widest * len(boxes))
	for i := range taps {
		if box := boxes[i%len(boxes)]; box.End > box.Start {
			taps[i] = int32(min(box.Start+i/len(boxes), box.End-1))
		}
	}
	return taps, empty
}

// lowerLpPool sums powers, of which Paddle takes no absolute value, as averages that divide by 1.
func lowerLpPool(l *lowering.Call) error {
	g, err := pooling(2).geometry(l.Args)
	if err != nil || l.Out("out").Shape.Len() == 0 {
		return err
	}
	dtype, order := lowering.ComputeType(l.DType("x")), l.Float("norm_type")
	x, out := l.InAs("x", dtype), l.OutAs("out", dtype)
	step := &driver.Pool{DType: dtype, Input: extentOf(g.in.size, 1), Spans: g.spans(true), X: x.Buffer, Out: out.Buffer}
	if step.Batch, step.Channels = g.in.planes(); math.IsInf(order, 1) {
		l.Emit(step)
		return nil
	}
	for _, spans := range step.Spans {
		for i := range spans {
			spans[i].Count = 1
		}
	}
	raised := func(exponent float64) func(*driver.Expr, []driver.Term) {
		return func(e *driver.Expr, x []driver.Term) { e.Apply(driver.Pow, x[0], e.Constant(exponent)) }
	}
	sums := l.Temp(dtype, out.Shape)
	step.Average, step.X, step.Out = true, l.Compute(l.Temp(dtype, x.Shape), raised(order), x).Buffer, sums.Buffer
	l.Emit(step)
	l.Compute(out, raised(1/order), sums)
	return nil
}
