package quant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// wholeTensor stands for the axis of a scale that serves all of x. So does any other below zero.
const wholeTensor = -1

// scaleCount returns how many scales x has along an axis.
func scaleCount(in *op.Args, axis int) (int, error) {
	switch x := in.Shape("x"); {
	case axis < 0:
		return 1, nil
	case axis < len(x):
		return x[axis], nil
	default:
		return 0, fmt.Errorf("the scales lie along axis %d, but x has the shape %v", axis, x)
	}
}

// wantScales checks that a shape holds a scale for each index of an axis of x.
func wantScales(in *op.Args, name string, shape tensor.Shape, axis int) error {
	count, err := scaleCount(in, axis)
	if err == nil && !infermeta.Agree(shape.Len(), count) {
		err = fmt.Errorf("%s has the shape %v, want [%d]", name, shape, count)
	}
	return err
}

// along returns the scales under the shape that broadcasts them along an axis of x.
func along(scales, x driver.Tensor, axis int) driver.Tensor {
	if axis < 0 {
		return scales.Reshaped()
	}
	return scales.Reshaped(infermeta.With(slices.Repeat(tensor.Shape{1}, len(x.Shape)-axis), 0, x.Shape[axis])...)
}

// input returns x in the dtype of the arithmetic.
func input(l *lowering.Call) driver.Tensor { return l.InAs("x", lowering.ComputeType(l.DType("x"))) }

// absMax returns the largest magnitude at each index of an axis of x.
func absMax(l *lowering.Call, x driver.Tensor, axis int) driver.Tensor {
	split := driver.Axis{Outer: 1, Extent: 1, Inner: x.Shape.Len()}
	if axis >= 0 {
		split = driver.Along(x.Shape, axis, axis+1)
	}
	largest := l.Compute(l.Temp(x.DType, x.Shape), func(e *driver.Expr, in []driver.Term) { e.Apply(driver.Abs, in[0]) }, x)
	for _, over := range []driver.Axis{
		{Outer: split.Outer * split.Extent, Extent: split.Inner, Inner: 1},
		{Outer: 1, Extent: split.Outer, Inner: split.Extent},
	} {
		reduced := l.Temp(x.DType, tensor.Shape{over.Outer * over.Inner})
		l.Emit(&driver.Reduce{DType: x.DType, Reduction: driver.Maximum, Axis: over, X: largest.Buffer, Out: reduced.Buffer})
		largest = reduced
	}
	return largest
}

// inferAverage checks the state of a moving average, and sets the results that carry it on.
func inferAverage(m *op.Meta, dtype tensor.DType) error {
	m.Set("out_state", dtype, tensor.Shape{1})
	m.Set("out_accum", dtype, tensor.Shape{1})
	var errs []error
	for _, name := range []string{"in_state", "in_accum"} {
		if m.Has(name) {
			errs = append(errs, wantScales(m.Args, name, m.Shape(name), wholeTensor))
		}
	}
	return cmp.Or(errs...)
}

// saveAverage gives a moving average the state that it lacks: Paddle 3 needs one even where it does not read it.
func saveAverage(b *ir.Builder, in *op.Args) ir.Named {
	state := ir.Named{}
	for _, name := range []string{"in_state", "in_accum"} {
		if in.Bool("is_test") && !in.Has(name) {
			state[name] = b.Value("full", []int{1}, 0, in.DType("x"))
		}
	}
	return state
}

// updateAverage takes the largest magnitude of x into a moving average, and returns that.
func updateAverage(l *lowering.Call, x driver.Tensor, rate float64) (driver.Tensor, error) {
	if !l.Has("in_state") || !l.Has("in_accum") {
		return driver.Tensor{}, errors.New("is_test is false, so in_state and in_accum are needed")
	}
	decay := func(result, operand string, sample driver.Tensor) driver.Tensor {
		return l.Compute(l.OutAs(result, x.DType), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Add, e.Apply(driver.Mul, in[0], e.Constant(rate)), in[1])
		}, l.InAs(operand, x.DType).Reshaped(), sample)
	}
	count := decay("out_state", "in_state", l.Constant(tensor.Scalar(1.0).As(x.DType)))
	sum := decay("out_accum", "in_accum", absMax(l, x, wholeTensor))
	return l.Compute(l.Temp(x.DType, sum.Shape), func(e *driver.Expr, in []driver.Term) { e.Apply(driver.Div, in[0], in[1]) }, sum, count), nil
}

// keepAverage hands on the state of a moving average as it is.
func keepAverage(l *lowering.Call) {
	for _, pair := range [][2]string{{"out_state", "in_state"}, {"out_accum", "in_accum"}} {
		if result, operand := pair[0], pair[1]; l.Has(operand) {
			l.Forward(result, l.In(operand))
		} else {
			strided.ClearIfWanted(l, result)
		}
	}
}
