package shape

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var transposeNames = op.Names{"perm": "axis"}

var transpose = declare.Op{
	Signature: "transpose(Tensor x, int[] perm) -> out",
	Traits:    op.Primitive,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "transpose2", Names: transposeNames}, {Type: "transpose", Names: transposeNames}},
	InferMeta: func(m *op.Meta) error {
		perm, err := permutation(m.Args)
		if err == nil {
			m.Set("out", m.DType("x"), strided.Over(m.Shape("x")).Permute(perm...).Shape)
		}
		return err
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", symbolic.Pick(o.Dims("x"), o.Ints("perm"))...) },
	Kernels: lowered(func(l *lowering.Call) error {
		perm, err := permutation(l.Args)
		if err == nil {
			strided.Yield(l, "out", l.In("x"), strided.Of(l.In("x")).Permute(perm...))
		}
		return err
	}),
	Gradient:     gradTranspose,
	Shard:        shardTranspose,
	Speculatable: true,
}

func permutation(in *op.Args) ([]int, error) {
	rank := in.Type("x").Rank()
	perm, err := infermeta.Axes(in.Ints("perm"), rank)
	if err != nil || len(perm) != rank || !infermeta.Distinct(perm) {
		return nil, fmt.Errorf("perm is %v, want each axis of the shape %v once", tensor.Shape(in.Ints("perm")), in.Shape("x"))
	}
	return perm, nil
}

var gradTranspose = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Transpose(adjoint.Inverse(r.Ints("perm")))) })

func shardTranspose(in *op.Args, r *spmd.Rule) {
	perm, _ := permutation(in) // infer-meta has checked it
	moving(in, r, firstAxes(in), perm)
}

var flip = declare.Op{
	Signature: "flip(Tensor x, int[] axis) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "flip"}},
	InferMeta: inferAlongAxes,
	Symbolic:  dimsFlip,
	Kernels:   lowered(lowerFlip),
	Gradient:  adjoint.Symmetric,
	Shard:     shardAround,
}

var reverse = declare.Op{
	Signature: "reverse(Tensor x, IntArray axis) -> out",
	Legacy:    []declare.Legacy{{Type: "reverse"}},
	InferMeta: inferAlongAxes,
	Symbolic:  dimsFlip,
	Kernels:   lowered(lowerFlip),
	Gradient:  adjoint.Symmetric,
}

// inferAlongAxes serves the ops that reorder x along each axis, and keep its shape.
func inferAlongAxes(m *op.Meta) error {
	m.SetLike("out", "x")
	axes := slices.DeleteFunc(peek(m.Args, "axis", 0), func(axis int) bool { return axis == ir.UnknownInt })
	_, err := infermeta.Axes(axes, m.Type("x").Rank())
	return err
}

func lowerFlip(l *lowering.Call) error {
	x := l.In("x")
	axes, err := infermeta.Axes(l.Ints("axis"), len(x.Shape))
	if err != nil {
		return err
	}
	flipped := strided.Of(x)
	for axis, size := range x.Shape {
		if slices.Contains(axes, axis) {
			flipped = flipped.Slice(axis, size-1, size, -1)
		}
	}
	strided.Yield(l, "out", x, flipped)
	return nil
}

func dimsFlip(o *symbolic.Op) {
	out := symbolic.Tensor(o.Dims("x")...)
	if contents, _ := o.Operand("x").Contents(); len(out.Dims) == 1 && len(peek(o.Args, "axis", 0)) == 1 {
		contents = slices.Clone(contents)
		slices.Reverse(contents)
		out = out.Holding(contents)
	}
	o.SetValue("out", out)
}

var roll = declare.Op{
	Signature: "roll(Tensor x, IntArray shifts = {}, int64[] axis = {}) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "roll", Names: op.Names{"shifts": "ShiftsTensor|shifts"}}},
	InferMeta: func(m *op.Meta) error {
		want := max(len(m.Ints("axis")), 1)
		if got := len(peek(m.Args, "shifts", want)); got != want {
			return fmt.Errorf("there are %d shifts, want %d", got, want)
		}
		return inferAlongAxes(m)
	},
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		o.Match("shifts", dim.Of(max(len(o.Ints("axis")), 1)))
	},
	Kernels:  lowered(lowerRoll),
	Gradient: gradRoll,
}

func lowerRoll(l *lowering.Call) error {
	x, shifts, axes := l.In("x"), l.Ints("shifts"), l.Ints("axis")
	if len(axes) == 0 || len(x.Shape) == 0 {
		x, axes = x.Reshaped(x.Shape.Len()), []int{0}
	}
	axes, err := infermeta.Axes(axes, len(x.Shape))
	if err != nil {
		return err
	}
	for i, axis := range axes {
		size := x.Shape[axis]
		shift := wrap(shifts[i], max(size, 1))
		if shift == 0 {
			continue
		}
		rolled := l.Temp(x.DType, x.Shape)
		to, from := strided.Of(rolled), strided.Of(x)
		strided.Copy(l, to.Narrow(axis, shift, size-shift), from.Narrow(axis, 0, size-shift))
		strided.Copy(l, to.Narrow(axis, 0, shift), from.Narrow(axis, size-shift, shift))
		x = rolled
	}
	l.Forward("out", x)
	return nil
}

// wrap returns n modulo size, which is never negative.
func wrap(n, size int) int { return (n%size + size) % size }

var gradRoll = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.D("out"), "shifts": sizeList(r, "shifts").Neg()}))
})

// sizeList returns an IntArray as one tensor, whether or not it is known.
func sizeList(r adjoint.Rule, name string) prim.Term {
	if r.Known(name) {
		return r.In(r.First()).Sizes(r.Ints(name)...)
	}
	items := []prim.Term{r.In(name)}
	if r.Type(name).Kind == ir.Vector {
		items = r.In(name).Items()
	}
	for i, item := range items {
		items[i] = item.ReshapeTo(-1).As(tensor.Int64)
	}
	return prim.Concat(0, items...)
}
