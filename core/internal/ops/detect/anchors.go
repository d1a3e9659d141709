package detect

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// anchorGrid is a set of boxes repeated at each cell of a feature map.
type anchorGrid struct {
	// cell holds the boxes of the first cell, and the steps lead to the next.
	cell         []box[float64]
	stepX, stepY float64
	// finish, if set, takes a box from pixels to the result's units.
	finish func(box[float64]) box[float64]
}

// maxCellBoxes bounds the boxes of one cell, whose number is a product of attributes.
const maxCellBoxes = 1 << 16

// anchorOp completes the declaration of an op that gives a grid's boxes and, in the same shape, their variances.
// They depend on sizes alone, so they are constants of the plan.
func anchorOp(def declare.Op, gridOf func(*op.Args) (anchorGrid, error)) declare.Op {
	def.InferMeta = func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "input", 4); err != nil {
			return err
		}
		if n := len(m.Floats("variances")); n != 4 {
			return fmt.Errorf("variances has %d elements, want 4", n)
		}
		grid, err := gridOf(m.Args)
		input := m.Shape("input")
		shape := tensor.Shape{input[2], input[3], len(grid.cell), 4}
		if m.Schema.Param("flatten_to_2d") != nil && m.Bool("flatten_to_2d") {
			shape = tensor.Shape{shape[:3].Len(), 4}
		}
		m.Set("out", m.DType("input"), shape)
		m.Set("var", m.DType("input"), shape)
		return err
	}
	def.Symbolic = func(o *symbolic.Op) {
		grid, _ := gridOf(o.Args) // infer-meta has refused a bad one
		out := append(o.Dims("input")[2:], dim.Of(len(grid.cell)), dim.Of(4))
		if o.Inferred("out").Rank() == 2 {
			out = []dim.Expr{dim.Product(out[:3]...), out[3]}
		}
		o.Set("out", out...)
		o.Set("var", out...)
	}
	def.Kernels = []op.Kernel{lowering.Kernel(tensor.Floats, func(l *lowering.Call) error {
		grid, err := gridOf(l.Args)
		if err != nil {
			return err
		}
		return grid.lower(l)
	})}
	return def
}

func (g anchorGrid) lower(l *lowering.Call) error {
	result := l.ResultType("out")
	boxes, err := tensor.Zeros(tensor.Float64, result.Shape...)
	if err != nil {
		return err
	}
	out, width := tensor.Values[float64](boxes), l.Shape("input")[3]
	for i := range len(out) / 4 {
		cell, b := i/len(g.cell), g.cell[i%len(g.cell)]
		x, y := float64(cell%width)*g.stepX, float64(cell/width)*g.stepY
		b = box[float64]{b.x1 + x, b.y1 + y, b.x2 + x, b.y2 + y}
		if g.finish != nil {
			b = g.finish(b)
		}
		b.store(out, i)
	}
	l.Forward("out", l.Constant(boxes.As(result.DType)))
	if l.Wanted("var") {
		variances := l.Constant(tensor.Vector(l.Floats("variances")...).As(result.DType))
		strided.Copy(l, strided.Of(l.Out("var")), strided.Of(variances))
	}
	return nil
}

func wantCellBoxes(count float64) error {
	if count > maxCellBoxes {
		return fmt.Errorf("each cell would have %.0f boxes, past the limit of %d", count, maxCellBoxes)
	}
	return nil
}

var anchorGenerator = anchorOp(declare.Op{
	Signature: `anchor_generator(Tensor input, float[] anchor_sizes, float[] aspect_ratios, float[] variances,
		float[] stride = {16, 16}, float offset = 0.5) -> out, var`,
	Legacy: []declare.Legacy{{Type: "anchor_generator", Names: op.Names{"variances": "variances", "out": "Anchors", "var": "Variances"}}},
}, regionAnchors)

// regionAnchors are those of Faster R-CNN: for each ratio, a box of whole pixels with about a cell's area, scaled to each size.
func regionAnchors(in *op.Args) (anchorGrid, error) {
	stride, sizes, ratios := in.Floats("stride"), in.Floats("anchor_sizes"), in.Floats("aspect_ratios")
	if len(stride) != 2 {
		return anchorGrid{}, fmt.Errorf("stride has %d elements, want 2", len(stride))
	}
	if err := wantCellBoxes(float64(len(sizes)) * float64(len(ratios))); err != nil {
		return anchorGrid{}, err
	}
	grid := anchorGrid{stepX: stride[0], stepY: stride[1]}
	x, y := in.Float("offset")*(grid.stepX-1), in.Float("offset")*(grid.stepY-1)
	for _, ratio := range ratios {
		width := round(math.Sqrt(grid.stepX * grid.stepY / ratio))
		height := float64(round(float32(width * ratio)))
		for _, size := range sizes {
			grid.cell = append(grid.cell, boxAround(x, y, size/grid.stepX*width-1, size/grid.stepY*height-1, 0))
		}
	}
	return grid, nil
}
