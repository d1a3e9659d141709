package nn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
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
	weight, u, v := op.In[float64](c, "weight"), op.In[float64](c, "u"), op.In[float64](c, "v")
	axis := driver.Along(c.Shape("weight"), c.Int("dim"), c.Int("dim")+1)
	place := func(i int) (row, column int) {
		return i / axis.Inner % axis.Extent, i/axis.Inner/axis.Extent*axis.Inner + i%axis.Inner
	}
	for range c.Int("power_iters") {
		c.Checkpoint()
		v = make([]float64, len(v))
		for i, w := range weight {
			row, column := place(i)
			v[column] += w * u[row]
		}
		toUnitLength(v, c.Float("eps"))
		u = make([]float64, len(u))
		for i, w := range weight {
			row, column := place(i)
			u[row] += w * v[column]
		}
		toUnitLength(u, c.Float("eps"))
	}
	sigma := 0.0
	for i, w := range weight {
		row, column := place(i)
		sigma += u[row] * w * v[column]
	}
	out := op.Out[float64](c, "out")
	for i, w := range weight {
		out[i] = w / sigma
	}
	return nil
}

func toUnitLength(vector []float64, epsilon float64) {
	length := 0.0
	for _, value := range vector {
		length = math.Hypot(length, value)
	}
	for i := range vector {
		vector[i] /= length + epsilon
	}
}
