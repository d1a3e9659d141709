package create

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var arange = declare.Op{
	Signature: "arange(Scalar(double) start, Scalar(double) end, Scalar(double) step, DataType dtype = float64, Place place = cpu) -> out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{{
		Type:   "range",
		Names:  op.Names{"start": "Start|-", "end": "End|-", "step": "Step|-", "dtype": "-"},
		Export: exportRange,
		Import: func(m *legacy.Import) {
			if start := m.Input("Start"); start != nil {
				m.Args["dtype"] = start.Type.DType
			}
		},
	}},
	InferMeta: inferRange(math.Ceil),
	Symbolic:  dimsRange,
	Kernels:   rangeKernels,
}

// exportRange gives the bounds the result's dtype, which the legacy op takes from them.
func exportRange(in *op.Args, m *legacy.Export) {
	legacy.CastInputs(m, in.DataType("dtype"), "Start", "End", "Step")
	m.Handle("dtype")
}

// closedRange includes its end.
var closedRange = declare.Op{
	Signature: "range_v2(Tensor start, Tensor end, Tensor step, DataType dtype, Place place = any) -> out",
	KernelKey: "out",
	InferMeta: inferRange(func(steps float64) float64 { return math.Floor(steps) + 1 }),
	Kernels:   rangeKernels,
}

var rangeKernels = []op.Kernel{
	op.OnHost(tensor.Ints, runRange[int64]),
	op.OnHost(tensor.Only(tensor.Float64), runRange[float64]),
	op.OnHost(tensor.Floats, runRange[float32]),
}

// inferRange takes the function that gives the length from the number of steps between start and end.
func inferRange(lengthOf func(steps float64) float64) func(*op.Meta) error {
	return func(m *op.Meta) error {
		length := tensor.Unknown
		if m.Known("start", "end", "step") {
			steps, err := countSteps(m.Args)
			if err != nil {
				return err
			}
			length = int(max(lengthOf(steps), 0))
		}
		m.Set("out", m.DataType("dtype"), tensor.Shape{length})
		return nil
	}
}

// bound returns a number as T, after rounding it to the result's dtype as Paddle does.
func bound[T int64 | float32 | float64](in *op.Args, name string) T {
	return tensor.Values[T](in.Scalar(name).As(in.DataType("dtype")))[0]
}

func dimsRange(o *symbolic.Op) {
	start, end, step := o.Number("start"), o.Number("end"), o.Number("step")
	if tensor.Ints.Has(o.DataType("dtype")) {
		start, end, step = start.Trunc(), end.Trunc(), step.Trunc()
	}
	o.Set("out", dim.Max(symbolic.Relative(dim.Expr.Div)(start.Add(end.Neg()), step).Neg().Int(), dim.Of(0)))
}

func countSteps(in *op.Args) (float64, error) {
	start, end, step := bound[float64](in, "start"), bound[float64](in, "end"), bound[float64](in, "step")
	steps := (end - start) / step
	switch dtype := in.DataType("dtype"); {
	case dtype == tensor.Int64:
		steps = float64(bound[int64](in, "end")-bound[int64](in, "start")) / step
	case lowering.ComputeType(dtype) == tensor.Float32:
		steps = float64(float32(end-start) / float32(step))
	}
	if step == 0 || !(steps <= tensor.MaxBytes) {
		return 0, fmt.Errorf("the range from %v to %v in steps of %v has no end, or is too long", start, end, step)
	}
	return steps, nil
}

// runRange adds the step again and again, so rounding errors pile up as they do in Paddle.
func runRange[T int64 | float32 | float64](c *op.Call) error {
	out, value, step := op.Out[T](c, "out"), bound[T](c.Args, "start"), bound[T](c.Args, "step")
	for i := range out {
		out[i] = value
		value += step
	}
	return nil
}

var linspace = declare.Op{
	Signature: "linspace(Tensor start, Tensor stop, Tensor number, DataType dtype = float32, Place place = any) -> out",
	Traits:    op.Primitive,
	KernelKey: "out",
	Legacy:    []declare.Legacy{{Type: "linspace", Names: op.Names{"number": "Num"}}},
	Takes:     declare.Takes{"number": declare.Int32},
	InferMeta: inferPoints("number"),
	Symbolic:  symbolic.Shaped("number"),
	Kernels:   []op.Kernel{op.OnHost(tensor.Only(tensor.Float32), runLinspace[float32]), op.OnHost(tensor.Reals, runLinspace[float64])},
}

func runLinspace[T float32 | float64](c *op.Call) error {
	spaceEvenly[T](c)
	return nil
}

var logspace = declare.Op{
	Signature: "logspace(Tensor start, Tensor stop, Tensor num, Tensor base, DataType dtype = float32, Place place = any) -> out",
	Traits:    op.Primitive,
	KernelKey: "out",
	Legacy:    []declare.Legacy{{Type: "logspace"}},
	Takes:     declare.Takes{"num": declare.Int32},
	InferMeta: inferPoints("num"),
	Symbolic:  symbolic.Shaped("num"),
	Kernels: []op.Kernel{op.OnHost(tensor.Reals, func(c *op.Call) error {
		out, base := spaceEvenly[float64](c), bound[float64](c.Args, "base")
		// The error of an exponential vanishes in rounding to float32, but could take 1 from a whole number.
		log := math.Log(base)
		quick := c.DataType("dtype") == tensor.Float32 && log != 0 && math.Abs(log) <= math.MaxFloat64
		c.For(len(out), powerCost, func(start, end int) {
			for i := start; i < end; i++ {
				if quick {
					out[i] = math.Exp(out[i] * log)
				} else {
					out[i] = math.Pow(base, out[i])
				}
			}
		})
		return nil
	})},
}

// powerCost is about how many elements can be touched in the time of a power.
const powerCost = 64

func inferPoints(count string) func(*op.Meta) error {
	return func(m *op.Meta) error {
		length, err := infermeta.Size(m, count)
		m.Set("out", m.DataType("dtype"), tensor.Shape{length})
		return err
	}
}

// spaceEvenly fills the result from both ends, so that each end is exact, and returns it.
func spaceEvenly[T float32 | float64](c *op.Call) []T {
	out, start, stop := op.Out[T](c, "out"), bound[float64](c.Args, "start"), bound[float64](c.Args, "stop")
	step := (stop - start) / float64(max(len(out)-1, 1))
	for i := range out {
		if i < max(len(out)/2, 1) {
			out[i] = T(start + float64(step*float64(i)))
		} else {
			out[i] = T(stop - float64(step*float64(len(out)-1-i)))
		}
	}
	return out
}
