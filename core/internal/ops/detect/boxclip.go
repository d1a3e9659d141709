package detect

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var boxClip = declare.Op{
	Signature: "box_clip(Tensor input, Tensor im_info) -> output",
	Legacy:    []declare.Legacy{{Type: "box_clip"}},
	Portable:  divideClipped,
	InferMeta: func(m *op.Meta) error {
		m.SetLike("output", "input")
		rows := infermeta.UnknownShape(max(m.Type("input").Rank()-1, 1))
		return cmp.Or(infermeta.WantShape(m, "input", append(rows, 4)...), infermeta.WantShape(m, "im_info", tensor.Unknown, 3))
	},
	Symbolic: symbolic.Unchanged,
	Kernels:  []op.Kernel{op.OnHost(tensor.Floats, clipBoxes)},
}

// clipBoxes clips boxes to their image as it was before scaling. A row of im_info is height, width and scale.
func clipBoxes(c *op.Call) error {
	offsets, err := imageOffsets(c.Tensor("input"), nil)
	if err != nil {
		return err
	}
	if images := len(offsets) - 1; images > c.Shape("im_info")[0] {
		return fmt.Errorf("im_info has the shape %v, want a row for each of %d images", c.Shape("im_info"), images)
	}
	boxes, infos, out := op.In[float64](c, "input"), op.In[float64](c, "im_info"), op.Out[float64](c, "output")
	perRow := c.Shape("input")[1:].Len() / 4
	for image, end := range offsets[1:] {
		info := infos[3*image:]
		for i := offsets[image] * perRow; i < end*perRow; i++ {
			boxAt(boxes, i).clip(round(info[1]/info[2])-1, round(info[0]/info[2])-1).store(out, i)
		}
	}
	return nil
}
