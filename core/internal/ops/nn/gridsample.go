package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// gridSample reads x at the points of grid, whose coordinates run from -1 to 1 and come in the order width, height, depth.
var gridSample = declare.Op{
	Signature: "grid_sample" + gridSampleParams,
	Legacy: []declare.Legacy{{Type: "grid_sampler", Names: gridSampleNames, Import: func(m *legacy.Import) {
		if m.Str("mode") == "nearest" {
			m.SetOutput("Output", m.B.Value("legacy.grid_sample", m.Args))
		}
	}}},
	InferMeta: inferGridSample,
	Symbolic:  dimsGridSample,
	Kernels:   sampleGrid(math.RoundToEven),
	Gradient:  gradGridSample,
}

// Of two pixels that are equally near, Paddle 2 takes the one further from 0, and Paddle 3 the even one.
var legacyGridSample = declare.Op{
	Signature: "legacy.grid_sample" + gridSampleParams,
	Legacy:    []declare.Legacy{{Type: "grid_sampler", Names: gridSampleNames, WriteOnly: true}},
	InferMeta: inferGridSample,
	Symbolic:  dimsGridSample,
	Kernels:   sampleGrid(math.Round),
	Gradient:  gradGridSample,
}

const gridSampleParams = `(Tensor x, Tensor grid, str mode = "bilinear", str padding_mode = "zeros", bool align_corners = true) -> out`

var gridSampleNames = op.Names{"out": "Output"}

func sampleGrid(whole func(float64) float64) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error { return runGridSample(c, whole) })}
}

func inferGridSample(m *op.Meta) error {
	if mode := m.Str("mode"); mode != "bilinear" && mode != "nearest" {
		return fmt.Errorf("mode is %q, want bilinear or nearest", mode)
	}
	if padding := m.Str("padding_mode"); !slices.Contains([]string{"zeros", "border", "reflection"}, padding) {
		return fmt.Errorf("padding_mode is %q, want zeros, border or reflection", padding)
	}
	if err := infermeta.WantRank(m, "x", 4, 5); err != nil {
		return err
	}
	x := imagesOf(m.Args, m.Shape("x"))
	axes := len(x.size)
	if err := infermeta.WantShape(m, "grid", slices.Concat([]int{x.batch}, infermeta.UnknownShape(axes), []int{axes})...); err != nil {
		return err
	}
	x.batch = max(x.batch, m.Shape("grid")[0])
	m.Set("out", m.DType("x"), x.resized(m.Shape("grid")[1:axes+1]).shape())
	return nil
}

func runGridSample(c *op.Call, whole func(float64) float64) error {
	im := imagesOf(c.Args, c.Shape("x"))
	x, grid, out := op.In[float64](c, "x"), op.In[float64](c, "grid"), op.Out[float64](c, "out")
	axes, pixels, points := len(im.size), im.size.Len(), c.ResultType("out").Shape[2:].Len()
	s := gridSampler{
		nearest: c.Str("mode") == "nearest", padding: c.Str("padding_mode"), alignCorners: c.Bool("align_corners"),
		single: c.DType("x") != tensor.Float64, whole: whole,
	}
	c.For(im.batch*points, im.channels<<axes, func(first, end int) {
		var corners []corner
		at := make([]float64, axes)
		for point := first; point < end; point++ {
			for axis, size := range im.size {
				at[axis] = s.locate(grid[(point+1)*axes-1-axis], size)
			}
			corners = surround(corners, at, im.size)
			for channel := range im.channels {
				plane := point/points*im.channels + channel
				out[plane*points+point%points] = blend(x[plane*pixels:], corners)
			}
		}
	})
	return nil
}

func dimsGridSample(o *symbolic.Op) {
	x, grid := inputDims(o), o.Dims("grid")
	o.Unify(grid[len(grid)-1], dim.Of(len(x.size)))
	x.batch, x.size = o.Unify(x.batch, grid[0]), grid[1:len(grid)-1]
	o.Set("out", x.dims()...)
}

type gridSampler struct {
	padding               string
	nearest, alignCorners bool
	// single rounds as float32 does, which decides the nearest pixel of a point halfway between two.
	single bool
	whole  func(float64) float64
}

func (s gridSampler) round(value float64) float64 {
	if s.single {
		return float64(float32(value))
	}
	return value
}

// locate turns a coordinate of the grid into pixels.
func (s gridSampler) locate(coordinate float64, size int) float64 {
	margin := 0.5
	if s.alignCorners {
		margin = 0
	}
	last := float64(size - 1)
	length := last + 2*margin
	at := s.round(s.round(s.round(coordinate+1)*length/2) - margin)
	if s.padding == "reflection" && length > 0 {
		at = math.Abs(math.Remainder(at+margin, 2*length)) - margin
	}
	if s.padding != "zeros" {
		at = min(max(at, 0), last)
	}
	if s.nearest {
		return s.whole(at)
	}
	return at
}

// A corner is a pixel's share in a point between pixels.
type corner struct {
	pixel  int
	weight float64
}

// surround lists, in the memory of corners, the pixels around a point that lie inside an image.
func surround(corners []corner, at []float64, size tensor.Shape) []corner {
	corners = corners[:0]
	for sides := range 1 << len(at) {
		c := corner{weight: 1}
		for axis, position := range at {
			pixel := math.Floor(position) + float64(sides>>axis&1)
			if !(pixel >= 0 && pixel < float64(size[axis])) {
				c.weight = 0
				break
			}
			c.pixel, c.weight = c.pixel*size[axis]+int(pixel), c.weight*(1-math.Abs(position-pixel))
		}
		if c.weight != 0 {
			corners = append(corners, c)
		}
	}
	return corners
}

func blend(plane []float64, corners []corner) (sum float64) {
	for _, c := range corners {
		sum += plane[c.pixel] * c.weight
	}
	return sum
}
