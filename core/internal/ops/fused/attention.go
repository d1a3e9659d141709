package fused

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// attention is softmax(scale·q·kᵀ + mask)·v. Transposed by its perm, each of q, k and v is [batch, head, row, column];
// the result is such a tensor transposed by out_perm.
var attention = declare.Op{
	Signature: AttentionOp + `(Tensor q, Tensor k, Tensor v, Tensor? mask, double scale = 1, int[] q_perm = {0, 1, 2, 3},
		int[] k_perm = {0, 1, 2, 3}, int[] v_perm = {0, 1, 2, 3}, int[] out_perm = {0, 1, 2, 3}) -> out`,
	InferMeta: inferAttention,
	Decompose: decomposeAttention,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Only(tensor.Float32), lowerAttention)},
}

const headsRank = 4

func inferAttention(m *op.Meta) error {
	for _, name := range []string{"q", "k", "v", "out"} {
		if perm := m.Ints(name + "_perm"); !slices.Equal(slices.Sorted(slices.Values(perm)), []int{0, 1, 2, 3}) || name == "out" && perm[3] != 3 {
			return fmt.Errorf("%s_perm is %v, want an order of 4 axes; that of out ends in 3", name, perm)
		}
	}
	for _, name := range []string{"q", "k", "v"} {
		if err := cmp.Or(infermeta.WantRank(m, name, headsRank), infermeta.WantDType(m, name, tensor.Only(tensor.Float32))); err != nil {
			return err
		}
	}
	if err := infermeta.WantDType(m, "mask", tensor.Only(tensor.Float32)); err != nil {
		return err
	}
	scores, err := scoresShape(m.Args)
	if err != nil {
		return err
	}
	out, _ := driver.Tensor{Shape: infermeta.With(scores, 3, headsShape(m.Args, "v")[3])}.Permuted(m.Ints("out_perm"))
	m.Set("out", tensor.Float32, out)
	return nil
}

func headsShape(in *op.Args, operand string) tensor.Shape {
	shape, _ := driver.Tensor{Shape: in.Shape(operand)}.Permuted(in.Ints(operand + "_perm"))
	return shape
}

// scoresShape returns batch, heads, queries and keys, after all broadcasting.
func scoresShape(in *op.Args) (tensor.Shape, error) {
	q, k, v := headsShape(in, "q"), headsShape(in, "k"), headsShape(in, "v")
	scores, err := infermeta.Broadcast(tensor.Shape{q[0], q[1], q[2], 1}, tensor.Shape{k[0], k[1], 1, k[2]}, tensor.Shape{v[0], v[1], 1, 1}, in.Shape("mask"))
	if err != nil || len(scores) != headsRank || !infermeta.Agree(q[3], k[3]) || !infermeta.Agree(scores[3], v[2]) {
		return nil, fmt.Errorf("queries %v, keys %v, values %v and mask %v do not fit together", q, k, v, in.Shape("mask"))
	}
	return scores, nil
}

func lowerAttention(l *lowering.Call) error {
	scores, err := scoresShape(l.Args)
	if err != nil {
		return err
	}
	view := func(operand string) driver.View {
		x := l.In(operand)
		strides, _ := driver.Tensor{Shape: x.Broadcast(headsRank).Strides}.Permuted(l.Ints(operand + "_perm"))
		return driver.View{Buffer: x.Buffer, Strides: strides}
	}
	out := l.Out("out").Dense()
	strides := make([]int, headsRank)
	for i, axis := range l.Ints("out_perm") {
		strides[axis] = out.Strides[i]
	}
	l.Emit(&driver.Attention{
		Batch: scores[0], Heads: scores[1], Queries: scores[2], Keys: scores[3],
		Depth: headsShape(l.Args, "q")[3], ValueDepth: headsShape(l.Args, "v")[3], Scale: l.Float("scale"),
		Q: view("q"), K: view("k"), V: view("v"), Mask: l.In("mask").Broadcast(headsRank), Out: driver.View{Buffer: out.Buffer, Strides: strides},
	})
	return nil
}
