package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
)

var priorNames = op.Names{"variances": "variances", "out": "Boxes", "var": "Variances"}

var priorBox = anchorOp(declare.Op{
	Signature: `prior_box(Tensor input, Tensor image, float[] min_sizes, float[] max_sizes = {}, float[] aspect_ratios = {},
		float[] variances = {}, bool flip = true, bool clip = true, float step_w = 0, float step_h = 0, float offset = 0.5,
		bool min_max_aspect_ratios_order = false) -> out, var`,
	Legacy: []declare.Legacy{{Type: "prior_box", Names: priorNames}},
}, ssdPriors)

var densityPriorBox = anchorOp(declare.Op{
	Signature: `legacy.density_prior_box(Tensor input, Tensor image, float[] variances, bool clip = true,
		bool flatten_to_2d = false, float step_w = 0, float step_h = 0, float offset = 0.5,
		float[] fixed_sizes = {}, float[] fixed_ratios = {}, int[] densities = {}) -> out, var`,
	Legacy: []declare.Legacy{{Type: "density_prior_box", Names: priorNames}},
}, densePriors)

// priorGrid returns a grid without boxes yet, whose results are in units of the image's sides.
func priorGrid(in *op.Args) (anchorGrid, error) {
	input, image := in.Shape("input"), in.Shape("image")
	if len(image) != 4 {
		return anchorGrid{}, fmt.Errorf("image has the shape %v, want rank 4", image)
	}
	width, height, clip := float64(image[3]), float64(image[2]), in.Bool("clip")
	grid := anchorGrid{stepX: in.Float("step_w"), stepY: in.Float("step_h")}
	if grid.stepX == 0 || grid.stepY == 0 {
		grid.stepX, grid.stepY = width/float64(input[3]), height/float64(input[2])
	}
	grid.finish = func(b box[float64]) box[float64] {
		b = box[float64]{b.x1 / width, b.y1 / height, b.x2 / width, b.y2 / height}
		if clip {
			return b.clip(1, 1)
		}
		return b
	}
	return grid, nil
}

// stretched returns the box with the area of a square of the given size, and the given ratio of width to height.
func stretched(x, y, size, ratio float64) box[float64] {
	return boxAround(x, y, size*math.Sqrt(ratio), size/math.Sqrt(ratio), 0)
}

func ssdPriors(in *op.Args) (anchorGrid, error) {
	minSizes, maxSizes, ratios := in.Floats("min_sizes"), in.Floats("max_sizes"), in.Floats("aspect_ratios")
	if len(maxSizes) != 0 && len(maxSizes) != len(minSizes) {
		return anchorGrid{}, fmt.Errorf("max_sizes has %d elements, want none or the %d of min_sizes", len(maxSizes), len(minSizes))
	}
	grid, err := priorGrid(in)
	if err = cmp.Or(err, wantCellBoxes(float64(max(len(minSizes), 1))*float64(len(ratios)+1))); err != nil {
		return grid, err
	}
	ratios = distinctRatios(ratios, in.Bool("flip"))
	x, y := in.Float("offset")*grid.stepX, in.Float("offset")*grid.stepY
	for i, size := range minSizes {
		first := len(grid.cell)
		for _, ratio := range ratios {
			grid.cell = append(grid.cell, stretched(x, y, size, ratio))
		}
		if len(maxSizes) == 0 {
			continue
		}
		at := len(grid.cell)
		if in.Bool("min_max_aspect_ratios_order") {
			at = first + 1
		}
		grid.cell = slices.Insert(grid.cell, at, stretched(x, y, math.Sqrt(size*maxSizes[i]), 1))
	}
	return grid, nil
}

// distinctRatios returns 1, and then each new ratio, followed by its inverse if flip is set.
func distinctRatios(given []float64, flip bool) []float64 {
	const alike = 1e-6
	ratios := []float64{1}
	for _, ratio := range given {
		if slices.ContainsFunc(ratios, func(seen float64) bool { return math.Abs(seen-ratio) < alike }) {
			continue
		}
		ratios = append(ratios, ratio)
		if flip {
			ratios = append(ratios, 1/ratio)
		}
	}
	return ratios
}

// densePriors repeats each box on a finer grid inside the cell, whose spacing Paddle rounds down to whole pixels.
func densePriors(in *op.Args) (anchorGrid, error) {
	sizes, ratios, densities := in.Floats("fixed_sizes"), in.Floats("fixed_ratios"), in.Ints("densities")
	if len(densities) != len(sizes) || slices.ContainsFunc(densities, func(density int) bool { return density <= 0 }) {
		return anchorGrid{}, fmt.Errorf("densities is %v, want a positive number for each of %d fixed_sizes", densities, len(sizes))
	}
	count := 0.0
	for _, density := range densities {
		count += float64(len(ratios)) * float64(density) * float64(density)
	}
	grid, err := priorGrid(in)
	if err = cmp.Or(err, wantCellBoxes(count)); err != nil {
		return grid, err
	}
	step := math.Trunc((grid.stepX + grid.stepY) / 2)
	for i, density := range densities {
		spacing := math.Trunc(step / float64(density))
		left, top := in.Float("offset")*grid.stepX+(spacing-step)/2, in.Float("offset")*grid.stepY+(spacing-step)/2
		for _, ratio := range ratios {
			for k := range density * density {
				grid.cell = append(grid.cell, stretched(left+float64(k%density)*spacing, top+float64(k/density)*spacing, sizes[i], ratio))
			}
		}
	}
	normalize := grid.finish
	grid.finish = func(b box[float64]) box[float64] { return normalize(b).trim(1, 1) } // even without clip
	return grid, nil
}
