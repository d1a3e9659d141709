package adjoint

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
)

// The gradient of a tensor array is an array that is at least as long. Its elements broadcast to the shapes of
// the array's, so that zeros can be written without knowing those.

// Repeat builds a loop of count iterations, and returns the last state. Body is called once, with the iteration's number and
// the state as terms of the loop's block, and returns the next state.
func Repeat(count prim.Term, state []prim.Term, body func(i prim.Term, state []prim.Term) []prim.Term) []prim.Term {
	b, zero := count.Builder(), count.Sizes(0)
	loop := ir.NewOp("pd_op.while", prim.Values(append([]prim.Term{zero.Zip("less_than", count), zero}, state...)), nil)
	block := loop.AddRegion().Block()
	block.AddArg(zero.Value.Type.Bare())
	for _, start := range state { // whose sizes the body may change
		block.AddArg(ir.Type{Kind: start.Value.Type.Kind, DType: start.DType(), Shape: infermeta.UnknownShape(start.Rank())})
	}
	args := prim.Terms(b.At(block), block.Args())
	next, i := body(args[0], args[1:]), args[0].Plus(1)
	i.Builder().Yield(prim.Values(append([]prim.Term{i.Zip("less_than", count), i}, next...))...)
	if b.Insert(loop) == nil {
		return state
	}
	return prim.Terms(b, loop.Results()[1:])
}

// Read returns element i of an array. The op goes where those of i do.
func Read(array, i prim.Term) prim.Term { return prim.Build(i.Builder(), "array_read", array, i) }

// Write returns an array with another element at i. It copies the array, since array_write_ works in place.
func Write(array, i, element prim.Term) prim.Term {
	return array.Apply("assign_array").Apply("array_write_", element, i)
}

// Blank returns a zero that broadcasts to a tensor, or to any element of an array.
func Blank(x prim.Term) prim.Term {
	return prim.Build(x.Builder(), "full", slices.Repeat([]int{1}, x.Rank()), 0, x.DType())
}

// NewArray returns an empty array for elements of the dtype and rank of like.
func NewArray(like prim.Term) prim.Term {
	array := prim.Build(like.Builder(), "create_array", like.DType())
	array.Value.Type.Shape = infermeta.UnknownShape(like.Rank())
	return array
}

// tabulate returns an array of count elements, which have the dtype and rank of like.
func tabulate(count, like prim.Term, element func(i prim.Term) prim.Term) prim.Term {
	return Repeat(count, []prim.Term{NewArray(like)}, func(i prim.Term, array []prim.Term) []prim.Term {
		return []prim.Term{array[0].Apply("array_write_", element(i), i)}
	})[0]
}

// Nothing returns the gradient of a tensor or an array that nothing depends on.
func Nothing(x prim.Term) prim.Term {
	if x.Value.Type.Kind != ir.TensorArray {
		return x.Zeros()
	}
	blank := Blank(x)
	return tabulate(x.Apply("array_length"), x, func(prim.Term) prim.Term { return blank })
}

// Sum adds two gradients of one tensor or array.
func Sum(x, y prim.Term) prim.Term {
	if x.Value.Type.Kind != ir.TensorArray {
		return x.Add(y)
	}
	length := x.Apply("array_length").Zip("minimum", y.Apply("array_length"))
	return tabulate(length, x, func(i prim.Term) prim.Term { return Read(x, i).Add(Read(y, i)) })
}
