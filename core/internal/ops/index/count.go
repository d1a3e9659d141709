package index

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/internal/rules/infermeta"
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
		bins, count, lowest := op.In[int64](c, "x"), int64(c.Int("minlength")), int64(0)
		for _, bin := range bins {
			count, lowest = max(count, min(bin, math.MaxInt64-1)+1), min(lowest, bin)
		}
		if lowest < 0 {
			return fmt.Errorf("the index %d is negative", lowest)
		}
		tally(c, op.Into[float64](c, c.Allocate("out", int(count))), bins, op.In[float64](c, "weights"))
		return nil
	}),
}

// tally adds each element's weight, or 1 if there are no weights, to its bin.
func tally[T float32 | float64](c *op.Call, totals []float64, bins []int64, weights []T) {
	for first := 0; first < len(bins); first += parallel.Interval {
		c.Checkpoint()
		for i, bin := range bins[first:min(first+parallel.Interval, len(bins))] {
			if weights == nil {
				totals[bin]++
			} else {
				totals[bin] += float64(weights[first+i])
			}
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
	Kernels: []op.Kernel{op.OnHost(tensor.Only(tensor.Float32), runHistogram[float32]), op.OnHost(tensor.Reals, runHistogram[float64])},
}

// runHistogram computes in the precision of the input, whose rounding decides the bin of a value on an edge.
func runHistogram[T float32 | float64](c *op.Call) error {
	values, weights, out := op.In[T](c, "input"), op.In[T](c, "weight"), op.Out[float64](c, "out")
	low, high := histogramRange(c)
	if !(high-low <= math.MaxFloat64) {
		return fmt.Errorf("the range from %v to %v is not finite", low, high)
	}
	// What lies outside goes to a spare bin, which takes no branch that would be mispredicted.
	bins, totals, spare := make([]int64, min(len(values), parallel.Interval)), memory.Make[float64](len(out)+1), int64(len(out))
	for first := 0; first < len(values); first += len(bins) {
		bins = bins[:min(len(bins), len(values)-first)]
		findBins(bins, values[first:], T(low), T(high), T(high-low), spare)
		tally(c, totals, bins, weights[min(first, len(weights)):])
	}
	copy(out, totals)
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

func findBins[T float32 | float64](bins []int64, values []T, low, high, width T, count int64) {
	for i, value := range values[:len(bins)] {
		bin := min(int64((value-low)*T(count)/width), count-1)
		if inside := value >= low; !inside { // NaN too
			bin = count
		}
		if value > high {
			bin = count
		}
		bins[i] = int64(min(uint64(bin), uint64(count))) // a width that is not finite can make it anything
	}
}

// histogramRange returns min and max in the input's dtype or, if they are equal, the range of the values.
func histogramRange(c *op.Call) (low, high float64) {
	ends := tensor.Values[float64](tensor.Vector(c.Float("min"), c.Float("max")).As(c.DType("input")))
	low, high = ends[0], ends[1]
	if input := c.Tensor("input"); low == high && input.Len() > 0 {
		low, high = tensor.Values[float64](c.Eval("min", input))[0], tensor.Values[float64](c.Eval("max", input))[0]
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
