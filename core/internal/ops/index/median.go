package index

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var (
	median    = middleOf("median", false, nil)
	nanmedian = middleOf("nanmedian", true, []declare.Legacy{{Type: "nanmedian", Names: op.Names{"medians": "MedianIndex"}}})
)

// middleOf declares a median over some axes, or over all if none is named. The mode avg gives the mean of the two
// middle elements and both their positions; min gives the lower one.
func middleOf(name string, skipNaN bool, forms []declare.Legacy) declare.Op {
	return declare.Op{
		Signature: name + `(Tensor x, const IntArray axis = {}, bool keepdim = true, str mode = "avg") -> out, medians`,
		Legacy:    forms,
		InferMeta: inferMedian,
		Kernels:   onHost(tensor.Reals, func(c *op.Call) error { return runMedian(c, skipNaN) }),
		Gradient:  gradMedian,
	}
}

// medianAxes returns the axes of x that stay, and those that the median is taken over.
func medianAxes(in *op.Args) (kept, reduced []int, err error) {
	named, err := infermeta.Axes(in.Ints("axis"), in.Type("x").Rank())
	for axis := range in.Shape("x") {
		if len(named) == 0 || slices.Contains(named, axis) {
			reduced = append(reduced, axis)
		} else {
			kept = append(kept, axis)
		}
	}
	return kept, reduced, err
}

func inferMedian(m *op.Meta) error {
	kept, _, err := medianAxes(m.Args)
	var shape tensor.Shape
	for axis, size := range m.Shape("x") {
		if slices.Contains(kept, axis) {
			shape = append(shape, size)
		} else if m.Bool("keepdim") {
			shape = append(shape, 1)
		}
	}
	m.Set("out", m.DType("x"), shape)
	switch how := m.Str("mode"); how {
	case "avg":
		m.Set("medians", tensor.Int64, append(slices.Clone(shape), 2))
	case "min":
		m.Set("medians", tensor.Int64, shape)
	default:
		return fmt.Errorf("mode is %q, want avg or min", how)
	}
	return err
}

func runMedian(c *op.Call, skipNaN bool) error {
	kept, reduced, err := medianAxes(c.Args)
	out, medians := op.Out[float64](c, "out"), op.Out[int64](c, "medians")
	if err != nil || len(out) == 0 {
		return err
	}
	x := c.Eval("transpose", c.Tensor("x"), slices.Concat(kept, reduced)).As(tensor.Float64)
	keys, values, length, count := keysOf(c, x), tensor.Values[float64](x), x.Len()/len(out), len(medians)/len(out)
	c.For(len(out), length, func(start, end int) {
		m := pace.Of(c)
		for i := start; i < end; i++ {
			pair := middlePair(m, keys[i*length:][:length], skipNaN)
			copy(medians[i*count:][:count], pair[:])
			lane := values[i*length:]
			switch low, high := pair[0], pair[count-1]; {
			case low < 0:
				out[i] = math.NaN()
			case low == high:
				out[i] = lane[low]
			default:
				out[i] = (lane[low] + lane[high]) / 2
			}
		}
	})
	return nil
}

// middlePair returns the positions of the two middle elements, which may be the same, or -1 if there is none.
func middlePair(m *pace.Meter, keys []int64, skipNaN bool) [2]int64 {
	lane, numbers := make([]order.Entry, len(keys)), 0
	for position, key := range keys {
		m.Spend(1)
		lane[position] = order.Entry{Key: key, Position: position}
		if key != order.NaN {
			numbers++
		} else if !skipNaN {
			return [2]int64{int64(position), int64(position)}
		}
	}
	if numbers == 0 {
		return [2]int64{-1, -1}
	}
	// Paddle sorts the lower half, or all if it skips NaNs. That decides which of equal elements it names.
	k := len(lane)
	if !skipNaN {
		k = k/2 + 1
	}
	lane = order.Smallest(m, lane, k, true)
	return [2]int64{int64(lane[(numbers-1)/2].Position), int64(lane[numbers/2].Position)}
}

// gradMedian divides the gradient among the one or two middle elements of each lane.
var gradMedian = adjoint.Of(func(r adjoint.Rule) {
	x := r.In("x")
	kept, reduced, err := medianAxes(r.Args)
	r.B.Fail(err)
	perm, lanes, count := slices.Concat(kept, reduced), x.Volume(kept), 1
	if r.Str("mode") == "avg" {
		count = 2
	}
	middles := r.Out("medians").Reshape(lanes, x.Sizes(count))
	found := middles.Is("greater_equal", 0).As(x.DType())
	shares := r.D("out").Reshape(lanes, x.Sizes(1)).Times(1 / float64(count)).Mul(found)
	moved := x.Transpose(perm)
	dx := adjoint.Scatter(moved.Reshape(lanes, x.Volume(reduced)), middles, shares, 1)
	r.Give("x", dx.Reshape(moved.Shape()).Transpose(adjoint.Inverse(perm)))
})
