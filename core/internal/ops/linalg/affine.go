package linalg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// This file has the matmuls that add something to their result.

var linear = declare.Op{
	Signature: "linear_v2(Tensor input, Tensor weight, Tensor bias, bool transpose_weight = false) -> out",
	Traits:    op.Unsaved,
	InferMeta: func(m *op.Meta) error {
		t := transposes{y: m.Bool("transpose_weight")}
		return cmp.Or(setMatmulResult(m, "input", "weight", t), wantAddend(m, "bias", "input", "weight", t))
	},
	Symbolic: func(o *symbolic.Op) {
		setWithAddend(o, "bias", productDims(o, "input", "weight", transposes{y: o.Bool("transpose_weight")}))
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		x, weight, out := factors(l, "input", "weight")
		bias, t := l.InAs("bias", out.DType), transposes{y: l.Bool("transpose_weight")}
		if len(weight.Shape) > 1 && slices.Equal(bias.Shape, out.Shape[len(out.Shape)-1:]) {
			return multiply(l, out, x, weight, t, driver.Epilogue{Bias: bias.Buffer})
		}
		return multiplyAdd(l, out, x, weight, t, 1, bias, 1)
	})},
	Decompose: func(b *ir.Builder, in *op.Args) []*ir.Value {
		product := b.Value("matmul", in.Value("input"), in.Value("weight"), false, in.Bool("transpose_weight"))
		return []*ir.Value{b.Value("add", product, in.Value("bias"))}
	},
}

var (
	addmm   = scaledSum("addmm", 2, declare.Legacy{Type: "addmm", Names: op.Names{"alpha": "Alpha", "beta": "Beta"}})
	baddbmm = scaledSum("baddbmm", 3)
)

// scaledSum declares beta·input + alpha·x·y for factors of one rank.
func scaledSum(name string, rank int, forms ...declare.Legacy) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor input, Tensor x, Tensor y, float beta = 1, float alpha = 1) -> out",
		InPlace:   op.Names{"out": "input"},
		Legacy:    forms,
		InferMeta: func(m *op.Meta) error {
			return cmp.Or(inferStacks(m, rank), wantAddend(m, "input", "x", "y", transposes{}))
		},
		Symbolic:  func(o *symbolic.Op) { setWithAddend(o, "input", stacksDims(o)) },
		Decompose: decomposeScaledSum,
		Kernels: []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
			x, y, out := factors(l, "x", "y")
			return multiplyAdd(l, out, x, y, transposes{}, l.Float("alpha"), l.InAs("input", out.DType), l.Float("beta"))
		})},
	}
}

// wantAddend checks that an operand can be added to the product of two others.
func wantAddend(m *op.Meta, addend, x, y string, t transposes) error {
	p, err := pair(m.Shape(x), m.Shape(y), t)
	if shape := m.Shape(addend); err == nil && (len(shape) > len(p.out) || !infermeta.BroadcastsTo(shape, p.out)) {
		return fmt.Errorf("%s has the shape %v, want one that broadcasts to %v", addend, shape, p.out)
	}
	return cmp.Or(err, wantDTypeOf(m, x, addend))
}

// multiplyAdd emits alpha·x·y + beta·addend. As in BLAS, a beta of 0 hides even a NaN.
func multiplyAdd(l *lowering.Call, out, x, y driver.Tensor, t transposes, alpha float64, addend driver.Tensor, beta float64) error {
	scaled := driver.Epilogue{Affine: alpha != 1, Scale: alpha}
	if beta == 0 {
		return multiply(l, out, x, y, t, scaled)
	}
	product := l.Temp(out.DType, out.Shape)
	err := multiply(l, product, x, y, t, scaled)
	l.Compute(out, func(e *driver.Expr, x []driver.Term) {
		e.Apply(driver.Add, x[0], e.Apply(driver.Mul, x[1], e.Constant(beta)))
	}, product, addend)
	return err
}

var decomposeScaledSum = prim.One(func(in prim.Args) prim.Term {
	product := in.Wide("x").Apply("matmul", in.Wide("y")).Times(in.Float("alpha"))
	if in.Float("beta") == 0 { // which hides even a NaN
		return product
	}
	return product.Add(in.Wide("input").Times(in.Float("beta")))
})

func setWithAddend(o *symbolic.Op, addend string, out []dim.Expr) {
	o.Fill(o.Dims(addend), out)
	o.Set("out", out...)
}
