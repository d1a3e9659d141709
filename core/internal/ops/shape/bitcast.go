package shape

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// viewDType reads the same bytes as another dtype, which changes the size of the last axis.
var viewDType = declare.Op{
	Signature: "view_dtype(Tensor input, DataType dtype) -> out",
	InferMeta: func(m *op.Meta) error {
		shape, from, to := slices.Clone(m.Shape("input")), m.DType("input"), m.DataType("dtype")
		if last := len(shape) - 1; to.Size() == 0 || from.Size() != to.Size() && (last < 0 || shape[last] > 0 && shape[last]*from.Size()%to.Size() != 0) {
			return fmt.Errorf("the rows of input, which is %v, do not divide into elements of %v", m.Type("input"), to)
		} else if last >= 0 && shape[last] > 0 {
			shape[last] = shape[last] * from.Size() / to.Size()
		}
		m.Set("out", to, shape)
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		out := c.Result("out")
		if copy(out.Bytes(), c.Tensor("input").Bytes()); out.DType() == tensor.Bool {
			for i, b := range out.Bytes() {
				out.Bytes()[i] = min(b, 1)
			}
		}
		return nil
	})},
}
