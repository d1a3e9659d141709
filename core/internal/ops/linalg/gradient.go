package linalg

import (
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/adjoint"
	"github.com/pir/pir/core/internal/prim"
	"github.com/pir/pir/core/ir"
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
		// Ones bring in the axes that only x has, and a unit matrix parts two that have one label.
		own := slices.Clone(q.inputs[i])
		for axis, name := range own {
			if slices.Index(own, name) < axis {
				own[axis] = firstSpare - label(axis)
				size := x.Dim(axis)
				labels, factors = append(labels, []label{name, own[axis]}), append(factors, size.Apply("eye", size, x.DType()))
			} else if !slices.Contains(slices.Concat(labels...), name) || !slices.Contains(q.output, name) {
				labels, factors = append(labels, []label{name}), append(factors, x.Number(1).Apply("expand", x.Dim(axis)))
			}
		}
		gradient := r.Build("einsum", factors, spell(labels, own))
		gradients[i] = gradient.SumTo(x, gradient.Value.Type.Shape)
	}
	r.Give("x", gradients...)
})

// firstSpare lies below the labels of any ellipsis.
const firstSpare label = -64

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

var gradInverse = adjoint.Of(func(r adjoint.Rule) {
	inverse := r.Out("out")
	r.Give("x", inverse.Apply("matmul", r.D("out"), true).Apply("matmul", inverse, false, true).Neg())
})

var gradDet = adjoint.Of(func(r adjoint.Rule) {
	weight := r.D("out").Mul(r.Out("out")).Apply("unsqueeze", []int{-1, -1})
	r.Give("x", r.In("x").Apply("inverse").Swap(-2, -1).Mul(weight))
})
