// Package loss declares the loss functions and metrics.
package loss

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		bceLoss, hingeLoss, huberLoss, logLoss, kldivLoss, sigmoidCrossEntropy, legacySigmoidCrossEntropy,
		crossEntropyWithSoftmax, crossEntropy, nllLoss, labelSmooth, hsigmoidLoss, nce, nceGrad, identityLoss, auc,
	}
}

func onFloats(run func(*op.Call) error) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.Floats, run)}
}

// The values of the attribute reduction.
const (
	reduceNone      = "none"
	reduceSum       = "sum"
	reduceMean      = "mean"
	reduceBatchMean = "batchmean"
)

// setReduced gives the result out the shape of the losses, or none if they are reduced.
func setReduced(m *op.Meta, dtype tensor.DType, losses tensor.Shape, reductions ...string) error {
	reduction := m.Str("reduction")
	if !slices.Contains(reductions, reduction) {
		return fmt.Errorf("reduction is %q, want one of %q", reduction, reductions)
	}
	if reduction != reduceNone {
		losses = nil
	}
	m.Set("out", dtype, losses)
	return nil
}

// reduce writes the result out: the losses, their sum, or that divided by count unless count is zero.
func reduce(c *op.Call, losses []float64, count float64) {
	out, reduction := op.Out[float64](c, "out"), c.Str("reduction")
	if reduction == reduceNone {
		copy(out, losses)
		return
	}
	for _, loss := range losses {
		out[0] += loss
	}
	if reduction != reduceSum && count != 0 {
		out[0] /= count
	}
}

// operands returns the prediction and the label, in one dtype.
func operands(in prim.Args) (prediction, label prim.Term) {
	prediction = in.Wide(in.Schema.Params[0].Name)
	return prediction, in.In(in.Schema.Params[1].Name).As(prediction.DType())
}
