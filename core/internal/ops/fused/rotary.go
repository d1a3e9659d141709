package fused

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// rotary is x·cos + concat(-second half of x, first half)·sin, along the last axis.
// If interleaved, the first half is the even elements and the second the odd ones.
var rotary = declare.Op{
	Signature: RotaryOp + "(Tensor x, Tensor cos, Tensor sin, bool interleaved = false) -> out",
	InferMeta: func(m *op.Meta) error {
		x := m.Type("x")
		if x.Rank() == 0 || x.Shape[x.Rank()-1]%2 == 1 {
			return fmt.Errorf("x is %v, want a last axis of even size", x)
		}
		shape, err := infermeta.Broadcast(x.Shape, m.Shape("cos"), m.Shape("sin"))
		m.Set("out", x.DType, shape)
		alike := tensor.Only(x.DType)
		return cmp.Or(err, infermeta.WantDType(m, "x", WideFloats), infermeta.WantDType(m, "cos", alike), infermeta.WantDType(m, "sin", alike))
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", o.Broadcast(o.Dims("x"), o.Dims("cos"), o.Dims("sin"))...) },
	Decompose: prim.One(func(in prim.Args) prim.Term {
		x := in.In("x")
		return x.Mul(in.In("cos")).Add(rotated(x, in.Bool("interleaved")).Mul(in.In("sin")))
	}),
	Kernels: []op.Kernel{lowering.Kernel(WideFloats, lowerRotary)},
}

func rotated(x prim.Term, interleaved bool) prim.Term {
	last := x.Rank() - 1
	if !interleaved {
		halves := x.Apply("split_with_num", 2, last).Items()
		return prim.Concat(last, halves[1].Neg(), halves[0])
	}
	half := func(first int) prim.Term {
		return x.Apply("strided_slice", []int{last}, []int{first}, []int{math.MaxInt32}, []int{2}).Unsqueeze(last + 1)
	}
	return prim.Concat(last+1, half(1).Neg(), half(0)).Apply("flatten", last, last+1)
}

// lowerRotary sees the last axis as two halves, so that the other half is x with a stride that runs backwards.
func lowerRotary(l *lowering.Call) error {
	out := l.Out("out")
	last := len(out.Shape) - 1
	half := out.Shape[last] / 2
	// The halves lie this far apart, and the elements of one half this far.
	apart, step := half, 1
	if l.Bool("interleaved") {
		apart, step = 1, 2
	}
	halved := func(x driver.Tensor) driver.View {
		view := x.Broadcast(last + 1)
		view.Strides = append(view.Strides[:last:last], apart*view.Strides[last], step*view.Strides[last])
		return view
	}
	other := halved(l.In("x"))
	other.Offset, other.Strides[last] = apart, -apart
	signs := l.Constant(tensor.Vector(-1.0, 1.0).As(out.DType)).Reshaped(2, 1)
	e, x := lowering.NewFormula(5)
	e.Apply(driver.Add, e.Apply(driver.Mul, x[0], x[1]), e.Apply(driver.Mul, e.Apply(driver.Mul, x[2], x[3]), x[4]))
	l.Emit(&driver.Map{
		DType: out.DType, Shape: slices.Concat(out.Shape[:last], []int{2, half}), Expr: *e, Out: halved(out),
		Inputs: []driver.View{halved(l.In("x")), halved(l.In("cos")), other, signs.Broadcast(last + 2), halved(l.In("sin"))},
	})
	return nil
}
