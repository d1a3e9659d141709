package control

import (
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

// The gradients of if and while are part of the reverse pass itself, since they differentiate regions.

// gradSelect gives the gradient to the chosen operand, and zeros to the others, whose shapes may differ.
var gradSelect = adjoint.Of(func(r adjoint.Rule) {
	mask, choices := r.In("mask"), r.Op.Operands()[1:]
	gradients := make([]prim.Term, len(choices))
	for i, choice := range prim.Terms(r.B, choices) {
		if choice.Value == nil {
			continue
		}
		chosen := mask.Is("equal", float64(i)).As(tensor.Int32)
		gradients[i] = chosen.Apply("select_input", []prim.Term{adjoint.Nothing(choice), r.D("out")})
	}
	r.Set("x", prim.Values(gradients)...)
})

var gradArrayRead = adjoint.Of(func(r adjoint.Rule) { giveElement(r, r.In("i")) })

var gradSliceArrayDense = adjoint.Of(func(r adjoint.Rule) {
	array := r.In("array")
	giveElement(r, array.Sizes(r.Ints("starts")[0]).Zip("remainder", array.Apply("array_length")))
})

func giveElement(r adjoint.Rule, i prim.Term) {
	r.Set("array", adjoint.Write(adjoint.Nothing(r.In("array")), i, r.D("out")).Value)
}

var gradArrayWrite = adjoint.Of(func(r adjoint.Rule) {
	d, x, i := prim.Of(r.B, r.Grad("out")), r.In("x"), r.In("i")
	r.Set("x", adjoint.Read(d, i).Expand(x).Value)
	r.Set("array", adjoint.Write(d, i, adjoint.Blank(x)).Value)
})

var gradArrayToTensor = adjoint.Of(func(r adjoint.Rule) {
	array, d := r.In("array"), r.Grad("out")
	axis := r.Out("out").Axis(r.Int("axis"))
	start := []prim.Term{adjoint.NewArray(array), array.Sizes(0)}
	r.Set("array", adjoint.Repeat(array.Apply("array_length"), start, func(i prim.Term, state []prim.Term) []prim.Term {
		element, end := adjoint.Read(array, i), state[1].Plus(1)
		if !r.Bool("use_stack") {
			end = state[1].Add(element.Dim(axis))
		}
		part := prim.Of(i.Builder(), d).Slice(axis, state[1], end).Reshape(element.Shape())
		return []prim.Term{state[0].Apply("array_write_", part, i), end}
	})[0].Value)
})
