package linalg

import (
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var gradMatmul = adjoint.Of(func(r adjoint.Rule) {
	x, y, d := r.In("x"), r.In("y"), r.D("out")
	flipX, flipY := r.Bool("transpose_x") && x.Rank() > 1, r.Bool("transpose_y") && y.Rank() > 1
	if y.Rank() == 1 {
		y, d = y.Apply("unsqueeze", []int{1}), d.Apply("unsqueeze", []int{d.Rank()})
	}
	if x.Rank() == 1 {
		x, d = x.Apply("unsqueeze", []int{0}), d.Apply("unsqueeze", []int{d.Rank() - 1})
	}
	give := func(name string, operand, other, gradient prim.Term) {
		gradient = gradient.SumTo(operand, append(slices.Clone(other.Value.Type.Shape[:other.Rank()-2]), 1, 1))
		if r.Type(name).Rank() == 1 {
			gradient = gradient.ReshapeTo(-1)
		}
		r.Give(name, gradient)
	}
	if flipX {
		give("x", x, y, y.Apply("matmul", d, flipY, true))
	} else {
		give("x", x, y, d.Apply("matmul", y, false, !flipY))
	}
	if y.Rank() == 2 && x.Rank() > 2 && !flipX { // one product over all the rows, in place of one for each batch and a sum
		x, d = x.Apply("flatten", 0, x.Rank()-2), d.Apply("flatten", 0, d.Rank()-2)
	}
	if flipY {
		give("y", y, x, d.Apply("matmul", x, true, flipX))
	} else {
		give("y", y, x, x.Apply("matmul", d, !flipX, false))
	}
})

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

var gradCross = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.In("y"), "y": r.D("out")}))
	r.Give("y", r.With(ir.Named{"x": r.D("out"), "y": r.In("x")}))
})

var gradDot = adjoint.Through(prim.One(func(in prim.Args) prim.Term { return in.In("x").Mul(in.In("y")).Sum([]int{-1}, false) }))

var gradMatmulWithFlatten = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, y, xSplit, ySplit := in.In("x"), in.In("y"), in.Int("x_num_col_dims"), in.Int("y_num_col_dims")
	matrix := func(t prim.Term, split int) prim.Term {
		return t.Apply("flatten", split, -1).Apply("flatten", 0, split-1)
	}
	return matrix(x, xSplit).Apply("matmul", matrix(y, ySplit)).Reshape(x.Dims(0, xSplit), y.Dims(ySplit, y.Rank()))
}))

var gradMultiDot = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	chain := in.List("x")
	for _, next := range chain[1:] {
		chain[0] = chain[0].Apply("matmul", next)
	}
	return chain[0].Reshape(prim.Of(in.B, in.Op.Result(0)).Shape())
}))

var gradBilinear = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	out := prim.Build(in.B, "einsum", []prim.Term{in.In("x"), in.In("weight"), in.In("y")}, "bi,oij,bj->bo")
	if in.Has("bias") {
		return out.Add(in.In("bias"))
	}
	return out
}))
