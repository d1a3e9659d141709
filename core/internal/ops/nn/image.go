package nn

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// maxSide bounds each side of a pooled or resampled image, since a plan holds a table along it.
const maxSide = 1 << 24

// images is the shape of a batch of images of any number of axes, apart from its layout.
type images struct {
	batch, channels int
	size            tensor.Shape
	channelsLast    bool
}

// imagesOf takes apart a shape of rank 2 or more, in the op's layout.
func imagesOf(in *op.Args, shape tensor.Shape) images {
	if last := len(shape) - 1; in.Layout() == op.ChannelsLast {
		return images{batch: shape[0], channels: shape[last], size: shape[1:last], channelsLast: true}
	}
	return images{batch: shape[0], channels: shape[1], size: shape[2:]}
}

// ChannelDim returns the dimension that holds the channels, in the op's layout.
func ChannelDim(in *op.Args, rank int) int {
	if in.Layout() == op.ChannelsLast {
		return rank - 1
	}
	return 1
}

// inputImages returns the operand x, which must have that many axes besides batch and channels.
func inputImages(in *op.Args, axes int) (images, error) {
	shape := in.Shape("x")
	if len(shape) != axes+2 {
		return images{}, fmt.Errorf("x has the shape %v, want rank %d", shape, axes+2)
	}
	return imagesOf(in, shape), nil
}

func (im images) shape() tensor.Shape {
	if im.channelsLast {
		return slices.Concat(tensor.Shape{im.batch}, im.size, tensor.Shape{im.channels})
	}
	return slices.Concat(tensor.Shape{im.batch, im.channels}, im.size)
}

func (im images) resized(size tensor.Shape) images {
	im.size = size
	return im
}

// planes returns Batch and Channels for a step that treats each channel by itself, and so takes either layout.
func (im images) planes() (batch, channels int) {
	if im.channelsLast {
		return im.batch, im.channels
	}
	return im.batch * im.channels, 1
}

// extentOf spreads up to three values over depth, height and width, with fill for the leading axes that they lack.
func extentOf(values []int, fill int) driver.Extent {
	extent := driver.Extent{fill, fill, fill}
	copy(extent[len(extent)-len(values):], values)
	return extent
}

// toChannelsLast returns the permutation that moves dimension 1 to the end.
func toChannelsLast(rank int) []int {
	return slices.Concat([]int{0}, prim.Span(2, rank), []int{1})
}

// toChannelsFirst is the inverse of toChannelsLast.
func toChannelsFirst(rank int) []int {
	return slices.Concat([]int{0, rank - 1}, prim.Span(1, rank-1))
}

// importLayout replaces AnyLayout, which legacy kernels read as channels first, by the signature's default.
func importLayout(m *legacy.Import) {
	if m.Str("data_format") == "AnyLayout" || m.Str("data_layout") == "AnyLayout" {
		delete(m.Args, "data_format")
		delete(m.Args, "data_layout")
	}
}

// The labels of an image's axes. Its pixels are never cut, since windows overlap.
const (
	batchLabel = iota
	channelLabel
	filterLabel
)

// imageAxes labels an image of the rank of x, in the op's layout.
func imageAxes(in *op.Args, channels int) spmd.Axes {
	im := imagesOf(in, in.Shape("x"))
	im.batch, im.channels, im.size = batchLabel, channels, slices.Repeat([]int{spmd.Whole}, len(im.size))
	return spmd.Axes(im.shape())
}

// shardPlanes is the rule of an op that treats each channel of each image by itself.
func shardPlanes(in *op.Args, r *spmd.Rule) { spmd.Alike(in, r, imageAxes(in, channelLabel)) }

// imageDims is [images] for symbolic dimensions.
type imageDims struct {
	batch, channels dim.Expr
	size            []dim.Expr
	channelsLast    bool
}

func inputDims(o *symbolic.Op) imageDims {
	x := o.Dims("x")
	if last := len(x) - 1; o.Layout() == op.ChannelsLast {
		return imageDims{batch: x[0], channels: x[last], size: x[1:last], channelsLast: true}
	}
	return imageDims{batch: x[0], channels: x[1], size: x[2:]}
}

func (x imageDims) dims() []dim.Expr {
	if x.channelsLast {
		return slices.Concat([]dim.Expr{x.batch}, x.size, []dim.Expr{x.channels})
	}
	return slices.Concat([]dim.Expr{x.batch, x.channels}, x.size)
}
