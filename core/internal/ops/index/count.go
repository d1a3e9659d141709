package index

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var bincount = declare.Op{
	Signature: "bincount(Tensor x, Tensor? weights, Scalar(int) minlength = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "bincount"}},
	InferMeta: func(m *op.Meta) error {
		dtype := tensor.Int64
		switch {
		case m.DType("weights") == tensor.Float32:
			dtype = tensor.Float32
		case m.Has("weights"):
			dtype = tensor.Float64
		}
		m.Set("out", dtype, infermeta.UnknownShape(1))
		return cmp.Or(infermeta.WantRank(m, "x", 1), infermeta.WantShape(m, "weights", m.Shape("x")...))
	},
	Kernels: onHost(infermeta.Indices, func(c *op.Call) error {
		bins, count := c.Ints("x"), c.Int("minlength")
		if len(bins) > 0 {
			count = max(count, slices.Max(bins)+1)
		}
		bins, err := naturals(bins, count)
		if err == nil {
			tally(c, op.Into[float64](c, c.Allocate("out", count)), bins, op.In[float64](c, "weights"))
		}
		return err
	}),
}

// tally adds each element's weight, or 1 if there are no weights, to its bin. A negative bin is none.
func tally(c *op.Call, totals []float64, bins []int, weights []float64) {
	meter := pace.Of(c)
	for i, bin := range bins {
		meter.Spend(1)
		switch {
		case bin < 0:
		case weights == nil:
			totals[bin]++
		default:
			totals[bin] += weights[i]
		}
	}
}

var histogram = declare.Op{
	Signature: "histogram(Tensor input, Tensor? weight, int64 bins = 100, float min = 0, float max = 0, bool density = false) -> out",
	Legacy:    []declare.Legacy{{Type: "histogram", Names: op.Names{"input": "X"}}},
	InferMeta: func(m *op.Meta) error {
		if bins, low, high := m.Int("bins"), m.Float("min"), m.Float("max"); bins < 1 || low > high {
			return fmt.Errorf("cannot make %d bins from %v to %v", bins, low, high)
		}
		dtype := tensor.Int64
		if m.Has("weight") || m.Bool("density") {
			dtype = tensor.Float32
		}
		m.Set("out", dtype, tensor.Shape{m.Int("bins")})
		return infermeta.WantShape(m, "weight", m.Shape("input")...)
	},
	Kernels: onHost(tensor.Reals, runHistogram),
}

func runHistogram(c *op.Call) error {
	values, out := op.In[float64](c, "input"), op.Out[float64](c, "out")
	low, high := histogramRange(c, values)
	if !(high-low <= math.MaxFloat64) {
		return fmt.Errorf("the range from %v to %v is not finite", low, high)
	}
	bins, single := make([]int, len(values)), c.DType("input") == tensor.Float32
	for i, value := range values {
		place := (value - low) * float64(len(out)) / (high - low)
		if single { // rounding decides the bin of a value on an edge
			place = float64(float32(value-low) * float32(len(out)) / float32(high-low))
		}
		bins[i] = -1
		if value >= low && value <= high {
			bins[i] = min(int(place), len(out)-1)
		}
	}
	tally(c, out, bins, op.In[float64](c, "weight"))
	if c.Bool("density") {
		area := 0.0
		for _, height := range out {
			area += height * (high - low) / float64(len(out))
		}
		for i := range out {
			out[i] /= area
		}
	}
	return nil
}

// histogramRange returns min and max in the input's dtype or, if they are equal, the range of the values.
func histogramRange(c *op.Call, values []float64) (low, high float64) {
	ends := tensor.Values[float64](tensor.Vector(c.Float("min"), c.Float("max")).As(c.DType("input")))
	low, high = ends[0], ends[1]
	if low == high && len(values) > 0 {
		low, high = slices.Min(values), slices.Max(values)
	}
	if low == high {
		return low - 1, high + 1
	}
	return low, high
}

var accuracy = declare.Op{
	Signature: "accuracy(Tensor x, Tensor indices, Tensor label) -> accuracy, correct, total",
	KernelKey: "indices",
	Legacy:    []declare.Legacy{{Type: "accuracy", Names: op.Names{"x": "Out"}}},
	Takes:     declare.Takes{"indices": declare.Int64, "label": declare.Int64},
	InferMeta: func(m *op.Meta) error {
		m.Set("accuracy", tensor.Float32, nil)
		m.Set("correct", tensor.Int32, nil)
		m.Set("total", tensor.Int32, nil)
		if err := infermeta.WantRank(m, "indices", 2); err != nil {
			return err
		}
		return cmp.Or(wantIndices(m, "label"), infermeta.WantShape(m, "label", m.Shape("indices")[0], 1))
	},
	Kernels: onHost(infermeta.Indices, func(c *op.Call) error {
		guesses, labels, k, correct := c.Ints("indices"), c.Ints("label"), c.Shape("indices")[1], 0
		for i, label := range labels {
			if slices.Contains(guesses[i*k:][:k], label) {
				correct++
			}
		}
		c.Set("accuracy", tensor.Scalar(float32(correct)/float32(max(len(labels), 1))))
		c.Set("correct", tensor.Scalar(int64(correct)))
		c.Set("total", tensor.Scalar(int64(len(labels))))
		return nil
	}),
}
