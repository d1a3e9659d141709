// Package randmodel makes valid models from a seed, for tests that compare ways to run them. The models have the
// blocks that the fusions look for, near misses of those, forks, loops and fetches anywhere. No op in them jumps,
// as rounding or a comparison would, so correct runs agree within the usual tolerance.
package randmodel

import (
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// New returns the model that a seed stands for, and inputs for it.
func New(seed uint64) (*core.Model, map[string]*tensor.Tensor, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, nil, err
	}
	n := &network{Graph: NewGraph(model, seed)}
	n.grow()
	return model, n.Inputs, n.Err()
}

// network is a graph whose values are images: of rank 4, with the channels first.
type network struct {
	*Graph
	// images holds the feed and the result of each layer.
	images []*ir.Value
}

// A layer gives an image from an image.
type layer func(n *network, x *ir.Value) *ir.Value

const (
	maxLayers = 12
	// maxElements is the size past which an image is pooled before it is used.
	maxElements = 200_000
)

func (n *network) grow() {
	shape, layers := n.smallShape(), slices.Concat(convolutionLayers, convolutionLayers, tokenLayers, elementLayers, movingLayers, flowLayers)
	if n.oneIn(10) { // only large maps are chained and tiled
		shape, layers = []int{1, pick(n.Graph, 3, 16, 24), 64 + n.random.IntN(32), 64 + n.random.IntN(32)}, convolutionLayers
	}
	n.images = []*ir.Value{n.Feed(shape...)}
	for range 1 + n.random.IntN(maxLayers) {
		x := n.images[max(len(n.images)-pick(n.Graph, 1, 1, 1, 2, 3), 0)]
		for x.Type.Shape.Len() > maxElements {
			x = n.halved(x)
		}
		n.images = append(n.images, pick(n.Graph, layers...)(n, x))
	}
	n.Fetch(n.images[len(n.images)-1], n.earlier())
}

func (n *network) smallShape() []int {
	return []int{pick(n.Graph, 1, 1, 2), pick(n.Graph, 1, 3, 8, 17, 32), 1 + n.random.IntN(24), 1 + n.random.IntN(24)}
}

// halved keeps the first half of an image's longest axis.
func (n *network) halved(x *ir.Value) *ir.Value {
	longest := slices.Max(x.Type.Shape)
	return n.Value("slice", x, []int{slices.Index(x.Type.Shape, longest)}, []int{0}, []int{longest / 2})
}

func (n *network) earlier() *ir.Value { return pick(n.Graph, n.images...) }

// partner returns an earlier image, or else a new weight or feed, that broadcasts to x.
func (n *network) partner(x *ir.Value) *ir.Value {
	if y := n.earlier(); slices.EqualFunc(x.Type.Shape, y.Type.Shape, func(a, b int) bool { return a == b || b == 1 }) {
		return y
	}
	shape := slices.Clone(x.Type.Shape[n.random.IntN(x.Type.Rank()+1):])
	for i := range shape {
		shape[i] = pick(n.Graph, 1, shape[i])
	}
	return pick(n.Graph, n.Weight, n.Weight, n.Feed)(shape...)
}

// maybe applies a layer to half of the images that it is given.
func (n *network) maybe(l layer, x *ir.Value) *ir.Value {
	if n.oneIn(2) {
		return l(n, x)
	}
	return x
}

// exposed now and then lets later layers read a value from inside a block, which a fusion must then keep.
func (n *network) exposed(x *ir.Value) *ir.Value {
	if n.oneIn(8) {
		n.images = append(n.images, x)
	}
	return x
}

func channels(x *ir.Value) int { return x.Type.Shape[1] }
