package linalg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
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
	"github.com/pir/pir/internal/driver"
)

var einsum = declare.Op{
	Signature: "einsum(Tensor[] x, str equation) -> out, intermediate Tensor[] inner_cache, intermediate Tensor[] xshape",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "einsum", Names: op.Names{"x": "Operands", "xshape": "XShape"}, Export: exportEinsum}},
	Portable:  portableEinsum,
	InferMeta: inferEinsum,
	Symbolic:  dimsEinsum,
	Kernels: []op.Kernel{lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error {
		q, err := einsumEquation(l.Args)
		if err != nil {
			return err
		}
		for _, result := range []string{"inner_cache", "xshape"} {
			if l.Wanted(result) {
				for _, unused := range l.Outs(result) {
					strided.Fill(l, strided.Of(unused), tensor.Scalar(false))
				}
			}
		}
		return q.yield(l, l.Ins("x")...)
	})},
	Gradient: gradEinsum,
}

func einsumEquation(in *op.Args) (*equation, error) {
	var shapes []tensor.Shape
	for _, t := range in.Types("x") {
		shapes = append(shapes, t.Shape)
	}
	return parseEquation(in.Str("equation"), shapes)
}

func inferEinsum(m *op.Meta) error {
	q, err := einsumEquation(m.Args)
	if err != nil {
		return err
	}
	operands := m.Type("x").Bare().Items
	dtype := operands[0].DType
	for i, operand := range operands {
		if operand.DType != dtype {
			return fmt.Errorf("operand %d is %v, want %v", i, operand.DType, dtype)
		}
	}
	m.Set("out", dtype, q.shapeOf(q.output))
	m.SetList("inner_cache", slices.Repeat([]ir.Type{ir.TensorOf(dtype)}, len(operands)))
	m.SetList("xshape", operands)
	return nil
}

// yield makes the contraction of operands the result out.
func (q *equation) yield(l *lowering.Call, operands ...driver.Tensor) error {
	out, err := q.contract(l, operands...)
	if err == nil {
		l.Forward("out", out)
	}
	return err
}

// gradEinsum contracts, for each operand, the gradient with the others.
var gradEinsum = adjoint.Of(func(r adjoint.Rule) {
	q, err := einsumEquation(r.Args)
	if err != nil {
		r.B.Fail(err)
		return
	}
	operands := r.In("x").Items()
	gradients := make([]prim.Term, len(operands))
	for i, x := range operands {
		labels := slices.Concat(q.inputs[:i], q.inputs[i+1:], [][]label{q.output})
		factors := slices.Concat(operands[:i], operands[i+1:], []prim.Term{r.D("out")})
		var shared []label // those of x that some factor has too
		var view []int
		for axis, name := range q.inputs[i] {
			if slices.Index(q.inputs[i], name) == axis && slices.Contains(slices.Concat(labels...), name) {
				shared, view = append(shared, name), append(view, len(shared))
			} else {
				view = append(view, prim.NewAxis)
			}
		}
		gradient := onDiagonals(r.Build("einsum", factors, spell(labels, shared)).View(view...).Add(x.Zeros()), x, q.inputs[i])
		gradients[i] = gradient.SumTo(x, gradient.Value.Type.Shape)
	}
	r.Give("x", gradients...)
})

// onDiagonals clears a gradient of x wherever two axes that have one label differ.
func onDiagonals(gradient, x prim.Term, labels []label) prim.Term {
	position := func(axis int) prim.Term {
		return x.Sizes(0).Apply("arange", x.Dim(axis), x.Sizes(1), tensor.Int64).Along(axis, x.Rank())
	}
	for axis, name := range labels {
		if first := slices.Index(labels, name); first < axis {
			gradient = gradient.Mul(position(first).Zip("equal", position(axis)).As(x.DType()))
		}
	}
	return gradient
}

// spell writes an equation in letters alone.
func spell(inputs [][]label, output []label) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	distinct := slices.Compact(slices.Sorted(slices.Values(slices.Concat(inputs...))))
	terms := make([]string, len(inputs)+1)
	for i, labels := range append(inputs, output) {
		for _, name := range labels {
			terms[i] += string(letters[slices.Index(distinct, name)])
		}
	}
	return strings.Join(terms[:len(inputs)], ",") + "->" + terms[len(inputs)]
}

func dimsEinsum(o *symbolic.Op) {
	q, _ := einsumEquation(o.Args) // infer-meta has refused a bad one
	sizes, work := map[label][]dim.Expr{}, dim.Of(1)
	for i, operand := range o.Operands("x") {
		for axis, name := range q.inputs[i] {
			sizes[name] = o.Broadcast(sizes[name], operand.Dims[axis:axis+1])
		}
	}
	var out []dim.Expr
	for _, name := range q.output {
		out = append(out, sizes[name]...)
	}
	for _, size := range sizes {
		work = work.Mul(size[0])
	}
	o.Set("out", out...)
	o.SetList("xshape", o.Operands("x"))
	o.Work(work)
}

var bilinear = declare.Op{
	Signature: "bilinear(Tensor x, Tensor y, Tensor weight, Tensor? bias) -> out",
	Legacy:    []declare.Legacy{{Type: "bilinear_tensor_product"}},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantRank(m, "weight", 3)); err != nil {
			return err
		}
		batch, weight := m.Shape("x")[0], m.Shape("weight")
		m.Set("out", m.DType("x"), tensor.Shape{batch, weight[0]})
		return cmp.Or(
			infermeta.WantShape(m, "x", batch, weight[1]), infermeta.WantShape(m, "y", batch, weight[2]),
			infermeta.WantShape(m, "bias", 1, weight[0]), wantDTypeOf(m, "x", "y", "weight", "bias"),
		)
	},
	Kernels:  []op.Kernel{lowering.Kernel(tensor.Floats, lowerBilinear)},
	Gradient: gradBilinear,
}

func lowerBilinear(l *lowering.Call) error {
	x, weight, y := l.In("x"), l.In("weight"), l.In("y")
	q, err := parseEquation("bi,oij,bj->bo", []tensor.Shape{x.Shape, weight.Shape, y.Shape})
	if err != nil {
		return err
	}
	if !l.Has("bias") {
		return q.yield(l, x, weight, y)
	}
	form, err := q.contract(l, x, weight, y)
	if err == nil {
		add := func(e *driver.Expr, x []driver.Term) { e.Apply(driver.Add, x...) }
		l.Compute(l.OutAs("out", form.DType), add, form, l.InAs("bias", form.DType))
	}
	return err
}

var gradBilinear = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	out := prim.Build(in.B, "einsum", []prim.Term{in.In("x"), in.In("weight"), in.In("y")}, "bi,oij,bj->bo")
	if in.Has("bias") {
		return out.Add(in.In("bias"))
	}
	return out
}))

var kron = declare.Op{
	Signature: "kron(Tensor x, Tensor y) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "kron"}},
	InferMeta: func(m *op.Meta) error {
		x, y := sameRank(m.Shape("x"), m.Shape("y"))
		for axis := range x {
			x[axis] = infermeta.Product(x[axis], y[axis])
		}
		m.Set("out", m.DType("x"), x)
		return wantDTypeOf(m, "x", "y")
	},
	Kernels:  []op.Kernel{lowering.Kernel(tensor.Numbers, lowerKron)},
	Gradient: gradKron,
}

// sameRank returns copies of two shapes, the shorter with ones in front.
func sameRank(x, y tensor.Shape) (paddedX, paddedY tensor.Shape) {
	ones := slices.Repeat(tensor.Shape{1}, max(len(x), len(y)))
	return slices.Concat(ones[len(x):], x), slices.Concat(ones[len(y):], y)
}

// lowerKron takes the outer product, with the axes of x and y in turn.
func lowerKron(l *lowering.Call) error {
	x, y := sameRank(l.Shape("x"), l.Shape("y"))
	q := &equation{inputs: make([][]label, 2)}
	for axis := range label(2 * len(x)) {
		q.inputs[axis%2] = append(q.inputs[axis%2], axis)
		q.output = append(q.output, axis)
	}
	if err := q.measure([]tensor.Shape{x, y}); err != nil {
		return err
	}
	return q.yield(l, l.In("x").Reshaped(x...), l.In("y").Reshaped(y...))
}

// gradKron sees the result as having, for each axis, that of x and then that of y.
var gradKron = adjoint.Of(func(r adjoint.Rule) {
	d := r.D("out")
	var sizes [2][]prim.Term // of x and of y, with 1 for the other's axes
	var pairs []prim.Term
	var axes [2][]int
	names := [2]string{"x", "y"}
	for axis := range 2 * d.Rank() {
		side, size := axis%2, d.Sizes(1)
		if own := axis/2 - d.Rank() + r.Type(names[side]).Rank(); own >= 0 {
			size = r.In(names[side]).Dim(own)
		}
		pairs, axes[side] = append(pairs, size), append(axes[side], axis)
		sizes[side], sizes[1-side] = append(sizes[side], size), append(sizes[1-side], d.Sizes(1))
	}
	for side, name := range names {
		other := r.In(names[1-side]).Reshape(sizes[1-side]...)
		r.Give(name, d.Reshape(pairs...).Mul(other).Sum(axes[1-side], false).Reshape(r.In(name).Shape()))
	}
})
