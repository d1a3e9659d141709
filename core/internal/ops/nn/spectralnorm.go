package nn

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// spectralNorm divides a weight, seen as a matrix with a row for each index of dim, by its largest singular value.
// It estimates that by power iteration from the vectors u and v.
var spectralNorm = declare.Op{
	Signature: "spectral_norm(Tensor weight, Tensor u, Tensor v, int dim = 0, int power_iters = 1, float eps = 1e-12) -> out",
	Legacy:    []declare.Legacy{{Type: "spectral_norm"}},
	InferMeta: func(m *op.Meta) error {
		shape, dim := m.Shape("weight"), m.Int("dim")
		if dim < 0 || dim >= len(shape) {
			return fmt.Errorf("dim is %d, want an axis of weight, which has the shape %v", dim, shape)
		}
		m.SetLike("out", "weight")
		return cmp.Or(infermeta.WantShape(m, "u", shape[dim]), infermeta.WantShape(m, "v", infermeta.With(shape, dim, 1).Len()))
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, runSpectralNorm)},
}

func runSpectralNorm(c *op.Call) error {
	dtype, axis := lowering.ComputeType(c.DType("weight")), driver.Along(c.Shape("weight"), c.Int("dim"), c.Int("dim")+1)
	weight, u, v := c.Tensor("weight").As(dtype), c.Tensor("u").As(dtype), c.Tensor("v").As(dtype)
	if weight.Len() == 0 {
		return nil
	}
	matrix := c.Eval("transpose", tensor.Must(weight.Reshape(axis.Outer, axis.Extent, axis.Inner)), []int{1, 0, 2})
	matrix = tensor.Must(matrix.Reshape(axis.Extent, axis.Outer*axis.Inner))
	unit := func(x *tensor.Tensor) *tensor.Tensor {
		return c.Eval("divide", x, c.Eval("scale", c.Eval("p_norm", x), 1, c.Float("eps")))
	}
	for range c.Int("power_iters") {
		v = unit(c.Eval("matmul", u, matrix))
		u = unit(c.Eval("matmul", matrix, v))
	}
	c.Set("out", c.Eval("divide", weight, c.Eval("matmul", c.Eval("matmul", u, matrix), v)))
	return nil
}
