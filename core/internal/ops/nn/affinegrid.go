package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// affineGrid gives the grid that applies a matrix to each image's coordinates.
var affineGrid = declare.Op{
	Signature: "affine_grid(Tensor input, IntArray output_shape = {}, bool align_corners = true) -> output",
	Legacy:    []declare.Legacy{{Type: "affine_grid", Names: op.Names{"input": "Theta", "output_shape": "OutputShape|output_shape"}}},
	InferMeta: inferAffineGrid,
	Symbolic: func(o *symbolic.Op) {
		size := o.Extents("output_shape")[2:]
		theta := o.Match("input", dim.Expr{}, dim.Of(len(size)), dim.Of(len(size)+1))
		o.Set("output", slices.Concat(theta[:1], size, theta[1:2])...)
	},
	Kernels:  []op.Kernel{lowering.Kernel(tensor.Floats, lowerAffineGrid)},
	Gradient: gradAffineGrid,
}

func inferAffineGrid(m *op.Meta) error {
	if err := infermeta.WantRank(m, "input", 3); err != nil {
		return err
	}
	theta := m.Shape("input")
	axes := max(theta[1], theta[2]-1)
	shape, counted := m.PartialInts("output_shape")
	switch {
	case counted:
		axes = len(shape) - 2
	case axes < 0:
		axes = cmp.Or(m.Declared("output").Rank(), 4) - 2
	}
	if axes != 2 && axes != 3 {
		return fmt.Errorf("input has the shape %v and output_shape has %d values, want images of 2 or 3 axes", theta, len(shape))
	}
	size := infermeta.UnknownShape(axes)
	if counted {
		size = shape[2:]
	}
	m.Set("output", m.DType("input"), slices.Concat(theta[:1], size, []int{axes}))
	return cmp.Or(infermeta.WantShape(m, "input", theta[0], axes, axes+1), infermeta.WantSizes("output_shape", shape[min(2, len(shape)):]...))
}

// lowerAffineGrid multiplies the points of the plain grid, each with a last coordinate of 1, by the matrices.
func lowerAffineGrid(l *lowering.Call) error {
	dtype := lowering.ComputeType(l.DType("input"))
	theta, out := l.InAs("input", dtype), l.OutAs("output", dtype)
	if out.Shape.Len() == 0 {
		return nil
	}
	axes := theta.Shape[1]
	size := out.Shape[1 : axes+1]
	plain := l.Temp(dtype, slices.Concat(size, []int{axes + 1}))
	strided.Fill(l, strided.Of(plain).At(axes, axes), tensor.Scalar(1.0))
	for axis, count := range size {
		line := l.Constant(tensor.Vector(gridLine(count, l.Bool("align_corners"))...).As(dtype))
		strided.Copy(l, strided.Of(plain).At(axes, axes-1-axis), strided.Of(line.Reshaped(infermeta.With(slices.Repeat([]int{1}, axes), axis, count)...)))
	}
	_, matrices := theta.Permuted([]int{0, 2, 1})
	l.Emit(&driver.GEMM{
		DType: dtype, Batch: theta.Shape[:1], M: size.Len(), K: axes + 1, N: axes,
		A: plain.Reshaped(size.Len(), axes+1).Broadcast(3), B: matrices, Out: out.Reshaped(theta.Shape[0], size.Len(), axes).Dense(),
	})
	return nil
}

// gridLine returns the coordinates of count pixels. As in Paddle, that of a lone pixel with aligned corners is NaN.
func gridLine(count int, alignCorners bool) []float64 {
	length := count
	if alignCorners {
		length--
	}
	line := memory.Make[float64](count)
	for i := range line {
		line[i] = float64(2*i-(count-1)) / float64(length)
	}
	return line
}
