package detect

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var iouSimilarity = declare.Op{
	Signature: "legacy.iou_similarity(Tensor x, Tensor y, bool box_normalized = true) -> out",
	Legacy:    []declare.Legacy{{Type: "iou_similarity"}},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantShape(m, "x", tensor.Unknown, 4), infermeta.WantShape(m, "y", tensor.Unknown, 4)); err != nil {
			return err
		}
		m.Set("out", m.DType("x"), tensor.Shape{m.Shape("x")[0], m.Shape("y")[0]})
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, compareBoxes)},
}

// unionEpsilon is what Paddle adds to a union, so that two empty boxes give 0.
const unionEpsilon = 1e-10

func compareBoxes(c *op.Call) error {
	x, y, out := op.In[float64](c, "x"), op.In[float64](c, "y"), op.Out[float64](c, "out")
	pixel, columns := pixelIf[float64](!c.Bool("box_normalized")), len(y)/4
	c.For(len(out), 16, func(start, end int) {
		for i := start; i < end; i++ {
			shared, union := boxAt(x, i/columns).sharedAndUnion(boxAt(y, i%columns), pixel)
			out[i] = shared / (union + unionEpsilon)
		}
	})
	return nil
}
