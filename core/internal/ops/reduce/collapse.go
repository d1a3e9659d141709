package reduce

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A run is a stretch of adjacent axes, from first up to but not including end.
type run struct{ first, end int }

// runs splits the reduced axes into as few runs as can be, the longest first, since that leaves least for the others.
// An axis of size 1 joins whichever side suits. There is always at least one run.
func (s axisSet) runs(shape tensor.Shape) []run {
	var runs []run
	open := false
	for axis, size := range shape {
		switch {
		case size == 1:
		case !s.has(axis):
			open = false
		case open:
			runs[len(runs)-1].end = axis + 1
		default:
			runs, open = append(runs, run{axis, axis + 1}), true
		}
	}
	if runs == nil {
		return []run{{}}
	}
	slices.SortStableFunc(runs, func(a, b run) int {
		return cmp.Compare(shape[b.first:b.end].Len(), shape[a.first:a.end].Len())
	})
	return runs
}

// collapse reduces any set of x's axes into out, with one step for each run of them.
func collapse(l *lowering.Call, reduction driver.Reduction, out, x driver.Tensor, axes axisSet) driver.Tensor {
	runs := axes.runs(x.Shape)
	if len(runs) > 1 && reduction == driver.Mean && x.DType == tensor.Int64 {
		// A mean of truncated means would be wrong.
		x = axesLast(l, x, axes)
		runs = []run{{1, 2}}
	}
	for i, r := range runs {
		partial := out
		if i < len(runs)-1 {
			partial = l.Temp(x.DType, axisSet(1<<r.end-1<<r.first).reduced(x.Shape, true))
		}
		l.Emit(&driver.Reduce{
			DType: x.DType, Reduction: reduction, Axis: driver.Along(x.Shape, r.first, r.end), X: x.Buffer, Out: partial.Buffer,
		})
		x = partial
		if reduction == driver.SumAbs || reduction == driver.SumSquares {
			reduction = driver.Sum
		}
	}
	return out
}

// collapsed is like collapse into a temporary, which broadcasts to x.
func collapsed(l *lowering.Call, reduction driver.Reduction, x driver.Tensor, axes axisSet) driver.Tensor {
	return collapse(l, reduction, l.Temp(x.DType, axes.reduced(x.Shape, true)), x, axes)
}

// axesLast returns x as a matrix with a row for each element of the result.
func axesLast(l *lowering.Call, x driver.Tensor, axes axisSet) driver.Tensor {
	perm := slices.Concat((^axes).list(len(x.Shape)), axes.list(len(x.Shape)))
	return l.Transposed(x, perm).Reshaped(axes.reduced(x.Shape, false).Len(), axes.count(x.Shape))
}

// A lowerer emits the steps that reduce x over axes into out. Both have x's compute type, and the same rank.
type lowerer func(l *lowering.Call, out, x driver.Tensor, axes axisSet)

// by returns the lowerer that is one plain reduction.
func by(reduction driver.Reduction) lowerer {
	return func(l *lowering.Call, out, x driver.Tensor, axes axisSet) { collapse(l, reduction, out, x, axes) }
}

// lower calls f on x, which the caller has brought to the type in which to compute.
func (f lowerer) lower(l *lowering.Call, x driver.Tensor, axes axisSet) {
	f(l, l.OutAs("out", x.DType).Reshaped(axes.reduced(x.Shape, true)...), x, axes)
}

// reducing returns the kernel of an op that reduces x over the axes that it names. As in Paddle,
// x is converted to the result's dtype first.
func reducing(dtypes tensor.DTypes, f lowerer) []op.Kernel {
	return []op.Kernel{lowering.Kernel(dtypes, func(l *lowering.Call) error {
		axes, err := axesOf(l.Args)
		if err == nil {
			f.lower(l, widened(l, l.InAs("x", l.ResultType("out").DType)), axes)
		}
		return err
	})}
}

func widened(l *lowering.Call, x driver.Tensor) driver.Tensor {
	return l.Cast(x, lowering.ComputeType(x.DType))
}

// mapped returns a temporary like the first input, which holds a formula of the inputs.
func mapped(l *lowering.Call, build func(e *driver.Expr, x []driver.Term), inputs ...driver.Tensor) driver.Tensor {
	return l.Compute(l.Temp(inputs[0].DType, inputs[0].Shape), build, inputs...)
}

// applying returns the formula that is one instruction.
func applying(opcode driver.Opcode) func(e *driver.Expr, x []driver.Term) {
	return func(e *driver.Expr, x []driver.Term) { e.Apply(opcode, x...) }
}
