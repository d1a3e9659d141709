package linalg_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func TestProductsWithUnknownDimensions(t *testing.T) {
	call, floats := optest.Call, optest.Floats
	optest.Infers(t,
		call("matmul", floats(-1, 1, -1, 2), floats(5, 3, -1), true, true).Gives("tensor<-1x5x2x3xf32>"),
		call("matmul", floats(-1), floats(4, -1, 3)).Gives("tensor<4x3xf32>"),
		call("bmm", floats(-1, 2, 3), floats(4, -1, -1)).Gives("tensor<4x2x-1xf32>"),
		call("matmul_with_flatten", floats(-1, -1, 2), floats(6, 4, 5)).Gives("tensor<-1x4x5xf32>"),
		call("multi_dot", []ir.Type{floats(-1), floats(2, -1), floats(3, 4)}).Gives("tensor<4xf32>"),
		call("einsum", []ir.Type{floats(-1, 1, 2, -1), floats(5, 3, 4)}, "...ij,...jk").Gives("tensor<-1x5x2x4xf32>"),
		call("kron", floats(-1, 2), floats(3)).Gives("tensor<-1x6xf32>"),
	)
}

func TestRejectedProducts(t *testing.T) {
	call, floats := optest.Call, optest.Floats
	two := []ir.Type{floats(2, 3), floats(4, 5)}
	optest.Rejects(t,
		call("matmul", floats(2, 3), floats(4, 5)).Gives("cannot multiply [2, 3] by [4, 5]: 3 columns meet 4 rows"),
		call("matmul", floats(2, 2, 3), floats(3, 3, 5)).Gives("do not broadcast"),
		call("matmul", floats(), floats(1)).Gives("want ranks of at least 1"),
		call("matmul", floats(2), optest.Ints(2)).Gives("y is int64, want float32"),
		call("bmm", floats(2, 2, 3), floats(1, 3, 5)).Gives("y has the shape [1, 3, 5], want [2, -1, -1]"),
		call("addmm", floats(3), floats(2, 3), floats(3, 5)).Gives("input has the shape [3], want one that broadcasts to [2, 5]"),
		call("matmul_with_flatten", floats(2, 3), floats(3, 5), 2).Gives("cannot split [2, 3] after 2 dimensions"),
		call("multi_dot", []ir.Type{floats(2), floats(2), floats(2)}).Gives("tensor 1 of x is tensor<2xf32>"),
		call("cross", floats(2, 3), floats(2, 3), 0).Gives("want an axis of size 3"),
		call("einsum", two, "ij").Gives("has 1 operands, but 2 were given"),
		call("einsum", two, "ij,k").Gives(`operand 1 has the shape [4, 5], which "k" does not label`),
		call("einsum", two, "ij,jk").Gives("want a size of 3 for axis 0"),
		call("einsum", two, "ij,kl->ii").Gives("each at most once"),
		call("einsum", two, "ij,kl->z").Gives("want labels of the operands"),
	)
}

// Paddle fails on a diagonal in a longer equation, so no recorded case has one.
func TestEinsumTakesADiagonalIntoAProduct(t *testing.T) {
	x, y := tensor.Must(tensor.New([]int32{1, 2, 3, 4}, 2, 2)), tensor.Vector[int32](10, 100)
	out, err := optest.Run(t.Context(), "einsum", []*tensor.Tensor{x, y, y}, "ii,i,j->j")
	require.NoError(t, err)
	assert.Equal(t, []int{4100, 41000}, out[0].Ints())
}

// Taken from left to right, the first two operands would give a product of 4 TB.
func TestEinsumChoosesItsOrder(t *testing.T) {
	const long = 1 << 20
	ones, tall := tensor.Vector(slices.Repeat([]float32{1}, long)...), tensor.Must(tensor.New(slices.Repeat([]float32{2}, 2*long), long, 2))
	out, err := optest.Run(t.Context(), "einsum", []*tensor.Tensor{ones, ones, tall, tall}, "i,k,ij,kj->j")
	require.NoError(t, err)
	assert.Equal(t, []int{4 * long * long, 4 * long * long}, out[0].Ints())
}
