package create

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// With a seed other than 0, the ops of this file give the numbers that Paddle gives on a CPU.

var uniform = declare.Op{
	Signature: "uniform(IntArray shape, DataType dtype = float32, Scalar min = -1, Scalar max = 1, int seed = 0, Place place = any) -> out",
	Traits:    op.Random | op.Primitive,
	Legacy: []declare.Legacy{{Type: "uniform_random", Names: op.Names{"shape": shapeSlots}, Import: func(m *legacy.Import) {
		if count := m.Int("diag_num"); count > 0 {
			m.B.Fail(fmt.Errorf("diag_num is %d, want 0", count))
		}
	}}},
	InferMeta: inferShaped,
	Symbolic:  symbolic.Shaped("shape"),
	Kernels:   uniformKernels,
}

var uniformBatchSizeLike = declare.Op{
	Signature: "uniform_random_batch_size_like(Tensor input, int[] shape, int input_dim_idx = 0, int output_dim_idx = 0, " +
		"float min = -1, float max = 1, int seed = 0, int diag_num = 0, int diag_step = 0, float diag_val = 1, " +
		"DataType dtype = float32) -> out",
	Traits:    op.Random,
	KernelKey: "out",
	Legacy:    []declare.Legacy{{Type: "uniform_random_batch_size_like"}},
	InferMeta: func(m *op.Meta) error {
		if count := m.Int("diag_num"); count > 0 {
			return fmt.Errorf("diag_num is %d, want 0", count)
		}
		shape, err := batchSizeLike(m)
		m.Set("out", m.DataType("dtype"), shape)
		return err
	},
	Symbolic: dimsBatchSizeLike,
	Kernels:  uniformKernels,
	Gradient: adjoint.Zero,
}

var uniformKernels = []op.Kernel{
	op.OnHost(tensor.Only(tensor.Float64), runUniform[float64]),
	op.OnHost(tensor.Floats, runUniform[float32]),
}

func runUniform[T float32 | float64](c *op.Call) error {
	source, low, high := mersenne.New(c.Int("seed")), T(c.Float("min")), T(c.Float("max"))
	inPieces(c, op.Out[T](c, "out"), func(piece []T) {
		for i := range piece {
			piece[i] = mersenne.Uniform(source, low, high)
		}
	})
	return nil
}

// inPieces fills out in order, with a checkpoint before each piece. All pieces but the last have an even length.
func inPieces[T any](c *op.Call, out []T, fill func(piece []T)) {
	for piece := range slices.Chunk(out, 1<<15) {
		c.Checkpoint()
		fill(piece)
	}
}

var gaussian = declare.Op{
	Signature: "gaussian(IntArray shape, float mean = 0, float std = 1, int seed = 0, DataType dtype = float32, Place place = any) -> out",
	Traits:    op.Random | op.Primitive,
	Legacy:    []declare.Legacy{{Type: "gaussian_random", Names: op.Names{"shape": shapeSlots}}},
	InferMeta: inferShaped,
	Symbolic:  symbolic.Shaped("shape"),
	Kernels: []op.Kernel{
		op.OnHost(tensor.Only(tensor.Float64), runGaussian[float64]),
		op.OnHost(tensor.Floats, runGaussian[float32]),
	},
}

func runGaussian[T float32 | float64](c *op.Call) error {
	source, mean, deviation := mersenne.New(c.Int("seed")), T(c.Float("mean")), T(c.Float("std"))
	inPieces(c, op.Out[T](c, "out"), func(piece []T) { mersenne.Normal(source, piece, mean, deviation) })
	return nil
}

var truncatedGaussian = declare.Op{
	Signature: "truncated_gaussian_random(int[] shape, float mean = 0, float std = 1, int seed = 0, float a = -2, float b = 2, " +
		"DataType dtype = float32, Place place = any) -> out",
	Traits: op.Random,
	Legacy: []declare.Legacy{{
		Type:     "truncated_gaussian_random",
		Defaults: ir.Attrs{"std": ir.Float32(1)},
		Export:   exportTruncatedGaussian,
		Import: func(m *legacy.Import) {
			if m.Attrs["a"] == nil { // Paddle 2 cuts at two deviations
				m.Args["a"], m.Args["b"] = m.Float("mean")-2*m.Float("std"), m.Float("mean")+2*m.Float("std")
			}
		},
	}},
	InferMeta: inferShaped,
	Kernels:   []op.Kernel{op.OnHost(tensor.Floats, runTruncatedGaussian)},
}

// runTruncatedGaussian sends uniform numbers through the inverse of the distribution function.
func runTruncatedGaussian(c *op.Call) error {
	source, mean, width := mersenne.New(c.Int("seed")), c.Float("mean"), c.Float("std")*math.Sqrt2
	a, b := c.Float("a"), c.Float("b")
	low, high := math.Erf((a-mean)/width), math.Erf((b-mean)/width)
	inPieces(c, op.Out[float64](c, "out"), func(piece []float64) {
		for i := range piece {
			piece[i] = min(max(mean+width*math.Erfinv(mersenne.Uniform(source, low, high)), a), b)
		}
	})
	return nil
}

func exportTruncatedGaussian(in *op.Args, m *legacy.Export) {
	mean, reach := in.Float("mean"), 2*in.Float("std")
	if float32(in.Float("a")) != float32(mean-reach) || float32(in.Float("b")) != float32(mean+reach) {
		m.Refuse("it always cuts at two deviations")
	}
	m.Handle("a", "b")
}
