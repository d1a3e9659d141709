package math

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var complexParts = []unary{
	{name: "real", primitive: true, gradient: adjoint.Identity, dtype: infermeta.RealOf, kernels: takingPart(0)},
	{name: "imag", primitive: true, gradient: gradImag, dtype: infermeta.RealOf, kernels: takingPart(1)},
	{name: "conj", primitive: true, kernels: []op.Kernel{each(tensor.Complexes, cmplx.Conj), lowering.View}, gradient: gradConj},
	{
		name: "angle", primitive: true, dtype: infermeta.RealOf, kernels: []op.Kernel{each(tensor.Complexes, cmplx.Phase)},
		formula:  of1(func(x term) term { return x.isNumber().choose(x.below(0).times(math.Pi), x) }),
		gradient: gradAngle,
	},
}

// partOf returns the real parts of complex numbers, for 0, or the imaginary ones.
func partOf(z driver.Tensor, part int) strided.Window {
	pairs := driver.Tensor{Buffer: z.Buffer, DType: infermeta.RealOf(z.DType), Shape: slices.Concat(z.Shape, []int{2})}
	return strided.Of(pairs).At(len(z.Shape), part)
}

func takingPart(part int) []op.Kernel {
	return []op.Kernel{lowering.Kernel(tensor.Complexes, func(l *lowering.Call) error {
		strided.Copy(l, strided.Of(l.Out("out")), partOf(l.In("x"), part))
		return nil
	})}
}

func lowerComplex(l *lowering.Call) error {
	for part, operand := range []string{"x", "y"} {
		to := partOf(l.Out("out"), part)
		strided.Copy(l, to, strided.Of(l.InAs(operand, to.DType)))
	}
	return nil
}

func gradConj(g *op.Backward) { g.Set("x", prim.Of(g.B, g.Grad("out")).Conj().Value) }

func gradImag(g *op.Backward) {
	dy := prim.Of(g.B, g.Grad("out"))
	g.Set("x", dy.Zeros().Zip("complex", dy).Value)
}

func gradAngle(g *op.Backward) {
	if x, dy := prim.Of(g.B, g.Value("x")), prim.Of(g.B, g.Grad("out")); tensor.Complexes.Has(x.DType()) {
		g.Set("x", dy.Zeros().Zip("complex", dy.Div(x.Map("abs").Square().Nonzero())).Mul(x).Value)
	}
}

var makeComplex = declare.Op{
	Signature: "complex(Tensor x, Tensor y) -> out",
	Traits:    op.Elementwise | op.Primitive,
	Legacy:    was("complex"),
	InferMeta: broadcasting(infermeta.ComplexOf),
	Symbolic:  symbolic.Elementwise(nil),
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerComplex)},
	Gradient:  gradComplex,
}

func gradComplex(g *op.Backward) {
	r, dy := adjoint.Rule{Backward: g}, prim.Of(g.B, g.Grad("out"))
	r.GiveBroadcast("x", dy.Map("real"))
	r.GiveBroadcast("y", dy.Map("imag"))
}

var asComplex = declare.Op{
	Signature: "as_complex(Tensor x) -> out",
	Traits:    op.Primitive,
	Legacy:    was("as_complex"),
	InferMeta: func(m *op.Meta) error {
		x := m.Shape("x")
		if len(x) == 0 || !infermeta.Agree(x[len(x)-1], 2) {
			return fmt.Errorf("x has the shape %v, want a last dimension of 2", x)
		}
		m.Set("out", infermeta.ComplexOf(m.DType("x")), x[:len(x)-1])
		return nil
	},
	Symbolic: func(o *symbolic.Op) {
		x := o.Dims("x")
		o.Unify(x[len(x)-1], dim.Of(2))
		o.Set("out", x[:len(x)-1]...)
	},
	Kernels:  []op.Kernel{op.OnHost(tensor.Floats&^tensor.Halves, copyBytes)},
	Gradient: gradAsComplex,
}

func gradAsComplex(g *op.Backward) { g.Set("x", g.B.Value("as_real", g.Grad("out"))) }

var asReal = declare.Op{
	Signature: "as_real(Tensor x) -> out",
	Traits:    op.Primitive,
	Legacy:    was("as_real"),
	InferMeta: func(m *op.Meta) error {
		m.Set("out", infermeta.RealOf(m.DType("x")), slices.Concat(m.Shape("x"), tensor.Shape{2}))
		return nil
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", append(o.Dims("x"), dim.Of(2))...) },
	Kernels:  []op.Kernel{op.OnHost(tensor.Complexes, copyBytes)},
	Gradient: gradAsReal,
}

func copyBytes(c *op.Call) error {
	copy(c.Result("out").Bytes(), c.Tensor("x").Bytes())
	return nil
}

func gradAsReal(g *op.Backward) { g.Set("x", g.B.Value("as_complex", g.Grad("out"))) }
