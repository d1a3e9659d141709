package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// im2sequence lays out the patches as rows, with a sequence for each image. If there are several images,
// y may give their true sizes, which out_stride shrinks.
var im2sequence = declare.Op{
	Signature: `im2sequence(Tensor x, Tensor? y, int[] kernels, int[] strides = {1, 1}, int[] paddings = {0, 0, 0, 0},
		int[] out_stride = {1, 1}) -> out`,
	Legacy:    []declare.Legacy{{Type: "im2sequence"}},
	InferMeta: inferIm2Sequence,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerIm2Sequence)},
}

func inferIm2Sequence(m *op.Meta) error {
	g, err := inputPatches(m.Args, "kernels")
	if err != nil {
		return err
	}
	out := ir.TensorOf(m.DType("x"), tensor.Unknown, g.columnsShape()[1])
	if g.in.shape().Known() && m.Known("y") {
		all, err := g.truePositions(m.Args)
		if err != nil {
			return err
		}
		offsets := []int{0}
		for i, positions := range all {
			offsets = append(offsets, offsets[i]+positions.Len())
		}
		out.Shape[0], out.LoD = offsets[g.in.batch], [][]int{offsets}
	}
	m.SetType("out", out)
	return nil
}

// truePositions returns, for each image, the rows and columns of its patches.
func (g geometry) truePositions(in *op.Args) ([]tensor.Shape, error) {
	const bytesPerImage = 64 // its shape and its offset
	memory.Need(g.in.batch, bytesPerImage)
	all := slices.Repeat([]tensor.Shape{g.out.size}, g.in.batch)
	if !in.Has("y") || g.in.batch == 1 {
		return all, nil
	}
	shrink, err := perAxis(in, "out_stride", 2, 1)
	if err != nil {
		return nil, err
	}
	sizes := in.Ints("y")
	if len(sizes) != 2*g.in.batch {
		return nil, fmt.Errorf("y has the shape %v, want [%d, 2]", in.Shape("y"), g.in.batch)
	}
	for i, size := range sizes {
		axis := i % 2
		if sizes[i] = (size + shrink[axis] - 1) / shrink[axis]; sizes[i] < 1 || sizes[i] > g.in.size[axis] {
			return nil, fmt.Errorf("y gives image %d the size %d along axis %d, want 1 to %d", i/2, sizes[i], axis, g.in.size[axis])
		}
	}
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = g.window.positions(sizes[2*i:][:2], false)
	}
	return all, err
}

func lowerIm2Sequence(l *lowering.Call) error {
	g, err := inputPatches(l.Args, "kernels")
	if err != nil {
		return err
	}
	out, offsets, patches := l.Out("out"), l.ResultType("out").LoD[0], g.patches(g.padded(l))
	width := out.Shape[1]
	all, err := g.truePositions(l.Args)
	if err != nil {
		return err
	}
	for i, positions := range all {
		rows := strided.Of(out.Reshaped(out.Shape[0], g.in.channels, g.window[0].size, g.window[1].size)).At(0, offsets[i]).
			Insert(3, positions[0], positions[1]*width).Insert(4, positions[1], width)
		strided.Copy(l, rows, patches.At(0, i).Narrow(3, 0, positions[0]).Narrow(4, 0, positions[1]))
	}
	return nil
}
