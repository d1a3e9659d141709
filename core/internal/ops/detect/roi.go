package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// regionParams are what the ops that pool regions of interest into a grid of bins have in common.
const regionParams = "(Tensor x, Tensor boxes, Tensor? boxes_num, int pooled_height = 1, int pooled_width = 1, "

var regionNames = op.Names{"boxes": "ROIs", "boxes_num": "RoisNum"}

// inferRegions checks the common parameters, and returns the shape of the bins if they keep the channels of x.
func inferRegions(m *op.Meta) (tensor.Shape, error) {
	err := cmp.Or(
		infermeta.WantRank(m, "x", 4), infermeta.WantShape(m, "boxes", tensor.Unknown, 4),
		wantCounts(m, "boxes_num"), wantPositive(m, "pooled_height", "pooled_width"))
	if err != nil {
		return nil, err
	}
	if scale := m.Float("spatial_scale"); scale <= 0 {
		return nil, fmt.Errorf("spatial_scale is %v, want a positive number", scale)
	}
	x := m.Shape("x")
	return tensor.Shape{m.Shape("boxes")[0], x[1], m.Int("pooled_height"), m.Int("pooled_width")}, infermeta.WantShape(m, "boxes_num", x[0])
}

// regions holds the common arguments.
type regions[T float] struct {
	x, boxes                []T
	channels, height, width int
	rows, columns           int // of bins
	scale                   T
	imageOf                 []int
}

func readRegions[T float](c *op.Call) (*regions[T], error) {
	offsets, err := imageOffsets(c.Tensor("boxes"), c.Tensor("boxes_num"))
	if err != nil {
		return nil, err
	}
	x := c.Shape("x")
	if images := len(offsets) - 1; images != x[0] {
		return nil, fmt.Errorf("the boxes belong to %d images, want boxes_num or sequence offsets for the %d of x", images, x[0])
	}
	r := &regions[T]{
		x: op.In[T](c, "x"), boxes: op.In[T](c, "boxes"), channels: x[1], height: x[2], width: x[3],
		rows: c.Int("pooled_height"), columns: c.Int("pooled_width"), scale: T(c.Float("spatial_scale")),
	}
	for image, end := range offsets[1:] {
		r.imageOf = append(r.imageOf, slices.Repeat([]int{image}, end-offsets[image])...)
	}
	return r, nil
}

// binCost is about how many pixels a bin touches.
const binCost = 16

// each calls pool for every region, with the position of its first bin in the result.
func (r *regions[T]) each(c *op.Call, pool func(region, firstBin int)) {
	if bins := c.ResultType("out").Shape[1:].Len(); bins > 0 {
		c.For(len(r.imageOf), binCost*bins, func(start, end int) {
			for region := start; region < end; region++ {
				pool(region, region*bins)
			}
		})
	}
}

// plane returns a channel of the image that a region lies in.
func (r *regions[T]) plane(region, channel int) []T {
	size := r.height * r.width
	return r.x[(r.imageOf[region]*r.channels+channel)*size:][:size]
}

// scaled returns a region in the units of x. The conversions keep the products from being fused into later sums.
func (r *regions[T]) scaled(b box[T]) box[T] {
	return box[T]{T(b.x1 * r.scale), T(b.y1 * r.scale), T(b.x2 * r.scale), T(b.y2 * r.scale)}
}
