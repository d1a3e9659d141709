package passes

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// pruneChannels removes the channels between two convolutions that the second one gives no weight.
// Weight decay leaves such channels, at times most of a layer's.
var pruneChannels = rewrite.Greedy("prune-channels", rewrite.Rule{Name: "unread", Apply: dropUnreadChannels})

const (
	// negligible is the share of a sum that is far below its rounding, whatever the scale of the inputs.
	negligible = 0x1p-64
	// channelUnit is the number of channels that fill the widest vector.
	channelUnit = 16
)

// A denseConv is a convolution of one group, with constant float32 weights.
type denseConv struct {
	*epilogue
	filter     *tensor.Tensor
	gain, bias []float64
}

func denseConvOf(r *rewrite.Rewriter, in *op.Args) *denseConv {
	if !is(in, "pd_op.conv2d", fused.ConvOp) || in.Int("groups") != 1 || isComputed(in.Value("filter")) {
		return nil
	}
	e, filter := epilogueOf(r, in), in.Type("filter").Const
	if e == nil || filter == nil || filter.DType() != tensor.Float32 || filter.Len() == 0 {
		return nil
	}
	gain, constantGain := e.vector("gain", 1)
	bias, constantBias := e.vector("bias", 0)
	if !constantGain || !constantBias {
		return nil
	}
	return &denseConv{e, filter, gain, bias}
}

func dropUnreadChannels(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	second := denseConvOf(r, in)
	if second == nil || !second.mayIgnoreChannels() {
		return nil
	}
	first := denseConvOf(r, absorbable(r, in.Value("x"), in.Op))
	if first == nil || first.args["residual"] != nil {
		return nil
	}
	kept := channelsThatCount(first, second)
	if len(kept) == 0 || len(kept) == first.channels {
		return nil
	}
	first.args["filter"] = r.Constant(takeChannels(first.filter, 0, kept))
	for _, name := range []string{"gain", "bias"} {
		if v, given := first.args[name].(*ir.Value); given {
			first.args[name] = r.Constant(takeChannels(v.Type.Const, 0, kept))
		}
	}
	second.args["x"], second.args["filter"] = r.Value(first.name, first.args), r.Constant(takeChannels(second.filter, 1, kept))
	return by(r.Value(second.name, second.args))
}

// mayIgnoreChannels looks at the last output's weights alone, which spares reading all of most filters.
func (c *denseConv) mayIgnoreChannels() bool {
	const tiny = 1e-15
	weights, count := tensor.Values[float32](c.filter), 0
	for _, w := range weights[len(weights)-len(weights)/c.channels:] {
		if math.Abs(float64(w)*c.gain[c.channels-1]) < tiny {
			count++
		}
	}
	return count >= channelUnit
}

// largestWeights returns the largest scaled magnitude for each output channel, and for each input channel.
func (c *denseConv) largestWeights() (outputs, inputs []float64) {
	shape := c.filter.Shape()
	outputs, inputs = make([]float64, shape[0]), make([]float64, shape[1])
	for i, w := range tensor.Values[float32](c.filter) {
		window := i / (shape[2] * shape[3])
		output, input := window/shape[1], window%shape[1]
		size := math.Abs(float64(w) * c.gain[output])
		outputs[output], inputs[input] = max(outputs[output], size), max(inputs[input], size)
	}
	return outputs, inputs
}

// channelsThatCount also keeps as many others as fill the last vector.
func channelsThatCount(first, second *denseConv) []int {
	written, _ := first.largestWeights()
	_, read := second.largestWeights()
	largest := 0.0
	for c := range read {
		largest = max(largest, written[c]*read[c])
	}
	if math.IsInf(largest, 0) {
		return nil
	}
	var kept, others []int
	for c := range read {
		// An activation such as the sigmoid gives up to 1 for any sum.
		if (written[c]+math.Abs(first.bias[c])+1)*read[c] <= negligible*largest {
			others = append(others, c)
		} else {
			kept = append(kept, c)
		}
	}
	kept = append(kept, others[:min(len(others), (channelUnit-len(kept)%channelUnit)%channelUnit)]...)
	slices.Sort(kept)
	return kept
}

// takeChannels returns some indices along an axis of a constant that is not empty.
func takeChannels(t *tensor.Tensor, axis int, channels []int) *tensor.Tensor {
	shape := slices.Clone(t.Shape())
	count, size := shape[axis], shape[axis+1:].Len()*t.DType().Size()
	shape[axis] = len(channels)
	taken := tensor.Must(tensor.Zeros(t.DType(), shape...))
	rest := taken.Bytes()
	for row := range slices.Chunk(t.Bytes(), count*size) {
		for _, c := range channels {
			rest = rest[copy(rest, row[c*size:][:size]):]
		}
	}
	return taken
}
