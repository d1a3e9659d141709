package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// gridSample reads x at the points of grid, whose coordinates run from -1 to 1 and come in the order width, height, depth.
var gridSample = declare.Op{
	Signature: "grid_sample" + gridSampleParams,
	Legacy: []declare.Legacy{{Type: "grid_sampler", Names: gridSampleNames, Import: func(m *legacy.Import) {
		if m.Str("mode") == "nearest" {
			m.SetOutput("Output", m.B.Value("legacy.grid_sample", m.Args))
		}
	}}},
	InferMeta: inferGridSample,
	Symbolic:  dimsGridSample,
	Kernels:   sampleGrid(toEven),
	Gradient:  gradGridSample,
}

// Of two pixels that are equally near, Paddle 2 takes the one further from 0, and Paddle 3 the even one.
var legacyGridSample = declare.Op{
	Signature: "legacy.grid_sample" + gridSampleParams,
	Legacy:    []declare.Legacy{{Type: "grid_sampler", Names: gridSampleNames, WriteOnly: true}},
	InferMeta: inferGridSample,
	Symbolic:  dimsGridSample,
	Kernels:   sampleGrid(awayFromZero),
	Gradient:  gradGridSample,
}

const gridSampleParams = `(Tensor x, Tensor grid, str mode = "bilinear", str padding_mode = "zeros", bool align_corners = true) -> out`

var gridSampleNames = op.Names{"out": "Output"}

// A rounding appends to a formula what makes an integer of a coordinate.
type rounding func(e *driver.Expr, x driver.Term)

func toEven(e *driver.Expr, x driver.Term) { e.Apply(driver.Round, x) }

func awayFromZero(e *driver.Expr, x driver.Term) {
	even, half := e.Apply(driver.Round, x), e.Constant(0.5)
	tie := e.Apply(driver.Equal, e.Apply(driver.Abs, e.Apply(driver.Sub, x, even)), half)
	outwards := e.Apply(driver.Sub, half, e.Apply(driver.Less, x, e.Constant(0)))
	e.Apply(driver.Select, tie, e.Apply(driver.Add, x, outwards), even)
}

func sampleGrid(whole rounding) []op.Kernel {
	return []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error { return lowerGridSample(l, whole) })}
}

func inferGridSample(m *op.Meta) error {
	if mode := m.Str("mode"); mode != "bilinear" && mode != "nearest" {
		return fmt.Errorf("mode is %q, want bilinear or nearest", mode)
	}
	if padding := m.Str("padding_mode"); !slices.Contains([]string{"zeros", "border", "reflection"}, padding) {
		return fmt.Errorf("padding_mode is %q, want zeros, border or reflection", padding)
	}
	if err := infermeta.WantRank(m, "x", 4, 5); err != nil {
		return err
	}
	x := imagesOf(m.Args, m.Shape("x"))
	axes := len(x.size)
	if err := infermeta.WantShape(m, "grid", slices.Concat([]int{x.batch}, infermeta.UnknownShape(axes), []int{axes})...); err != nil {
		return err
	}
	x.batch = max(x.batch, m.Shape("grid")[0])
	m.Set("out", m.DType("x"), x.resized(m.Shape("grid")[1:axes+1]).shape())
	return nil
}

func lowerGridSample(l *lowering.Call, whole rounding) error {
	dtype, im := lowering.ComputeType(l.DType("x")), imagesOf(l.Args, l.Shape("x"))
	grid, axes := l.InAs("grid", dtype), len(im.size)
	step := &driver.Sample{
		DType: dtype, Batch: im.batch, Channels: im.channels, Points: grid.Shape[1 : axes+1].Len(), Axes: axes,
		Input: driver.Extent{1, 1, 1}, Whole: l.Str("mode") == "nearest", X: l.InAs("x", dtype).Buffer, Out: l.OutAs("out", dtype).Buffer,
	}
	copy(step.Input[3-axes:], im.size)
	margin := 0.5
	if l.Bool("align_corners") {
		margin = 0
	}
	// perAxis makes an operand of a function of the last pixel along each axis.
	perAxis := func(f func(last float64) float64) driver.Tensor {
		values := make([]float64, axes)
		for i := range values {
			values[i] = f(float64(im.size[axes-1-i] - 1))
		}
		return l.Constant(tensor.Vector(values...).As(dtype))
	}
	locate := func(e *driver.Expr, x []driver.Term) {
		halfLength, period, last := x[1], x[2], x[3]
		at := e.Apply(driver.Mul, e.Apply(driver.Add, x[0], e.Constant(1)), halfLength)
		if l.Str("padding_mode") == "reflection" {
			at = reflected(e, at, period)
		}
		if margin != 0 {
			at = e.Apply(driver.Sub, at, e.Constant(margin))
		}
		if l.Str("padding_mode") != "zeros" {
			at = e.Apply(driver.Min, e.Apply(driver.Max, at, e.Constant(0)), last)
		}
		if step.Whole {
			whole(e, at)
		}
	}
	step.At = l.Compute(l.Temp(dtype, grid.Shape), locate, grid,
		perAxis(func(last float64) float64 { return last/2 + margin }),
		perAxis(func(last float64) float64 { return max(2*last+4*margin, 1) }),
		perAxis(func(last float64) float64 { return last }),
	).Buffer
	l.Emit(step)
	return nil
}

// reflected folds x into the first half of a period.
func reflected(e *driver.Expr, x, period driver.Term) driver.Term {
	turns := e.Apply(driver.Round, e.Apply(driver.Div, x, period))
	return e.Apply(driver.Abs, e.Apply(driver.Sub, x, e.Apply(driver.Mul, turns, period)))
}

func dimsGridSample(o *symbolic.Op) {
	x, grid := inputDims(o), o.Dims("grid")
	o.Unify(grid[len(grid)-1], dim.Of(len(x.size)))
	x.batch, x.size = o.Unify(x.batch, grid[0]), grid[1:len(grid)-1]
	o.Set("out", x.dims()...)
}
