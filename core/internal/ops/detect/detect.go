// Package detect declares the ops of object detection: anchors, box coding, suppression, proposals and pooling of regions.
package detect

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		priorBox, densityPriorBox, anchorGenerator,
		boxCoder, boxClip, iouSimilarity, bipartiteMatch, yoloBox,
		nms, multiclassNMS3, multiclassNMS, matrixNMS,
		generateProposals, generateProposalsV1, distributeFPNProposals, collectFPNProposals,
		roiAlign, roiAlignGrad, roiPoolGrad, psroiPoolGrad, yoloLoss, yoloLossGrad, roiPool, psroiPool,
	}
}

// float is a type in which boxes are worked on.
type float interface{ float32 | float64 }

// inOwnPrecision returns the kernels of an op that rounds as Paddle does, since a last bit can decide whether
// a box passes a threshold or which pixel it starts at.
func inOwnPrecision(single, double func(*op.Call) error) []op.Kernel {
	return []op.Kernel{
		op.OnHost(tensor.Halves|tensor.Only(tensor.Float32), single),
		op.OnHost(tensor.Only(tensor.Float64), double),
	}
}

// imageOffsets returns the row of an operand at which each image starts, and last the number of rows.
// They come from the counts in another operand or else from its sequence offsets; without either there is one image.
func imageOffsets(rows, counts *tensor.Tensor) ([]int, error) {
	total := rows.Shape()[0]
	if counts == nil {
		if lod := rows.LoD(); len(lod) > 0 {
			return lod[len(lod)-1], nil
		}
		return []int{0, total}, nil
	}
	offsets := []int{0}
	for image, count := range counts.Ints() {
		if count < 0 || count > total {
			return nil, fmt.Errorf("image %d is said to have %d boxes, want 0 to %d", image, count, total)
		}
		offsets = append(offsets, offsets[image]+count)
	}
	if sum := offsets[len(offsets)-1]; sum != total {
		return nil, fmt.Errorf("the images are said to have %d boxes in all, want %d", sum, total)
	}
	return offsets, nil
}

// wantCounts checks the optional operand that holds the number of boxes of each image.
func wantCounts(m *op.Meta, operand string) error {
	return cmp.Or(infermeta.WantShape(m, operand, tensor.Unknown), infermeta.WantDType(m, operand, infermeta.Indices))
}

// wantPositive checks integer attributes.
func wantPositive(m *op.Meta, names ...string) error {
	for _, name := range names {
		if m.Int(name) <= 0 {
			return fmt.Errorf("%s is %d, want a positive number", name, m.Int(name))
		}
	}
	return nil
}

// countsOf returns the number of rows of each image.
func countsOf(offsets []int) *tensor.Tensor {
	counts := make([]int32, len(offsets)-1)
	for i := range counts {
		counts[i] = int32(offsets[i+1] - offsets[i])
	}
	return tensor.Vector(counts...)
}

// table returns values as rows of the given width.
func table[T tensor.Element](values []T, width int) *tensor.Tensor {
	return tensor.Must(tensor.New(values, len(values)/width, width))
}

// divided returns rows with the sequence offsets that tell which image each belongs to.
func divided(rows *tensor.Tensor, offsets []int) *tensor.Tensor {
	if len(offsets) < 2 {
		return rows
	}
	return tensor.Must(rows.WithLoD(offsets))
}
