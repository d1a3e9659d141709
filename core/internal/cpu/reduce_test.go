package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// eachLine calls visit with the values along the axis, for each of its results.
func eachLine(axis driver.Axis, x []float64, visit func(result int, line []float64)) {
	line := make([]float64, axis.Extent)
	for result := range axis.Outer * axis.Inner {
		for i := range line {
			line[i] = x[addressInLine(axis, result, i)]
		}
		visit(result, line)
	}
}

func addressInLine(axis driver.Axis, result, i int) int {
	return (result/axis.Inner*axis.Extent+i)*axis.Inner + result%axis.Inner
}

func sumOf(line []float64, term func(float64) float64) float64 {
	sum := 0.0
	for _, v := range line {
		sum += term(v)
	}
	return sum
}

func itself(v float64) float64 { return v }

func naiveReduce(reduction driver.Reduction, line []float64) float64 {
	switch reduction {
	case driver.Maximum:
		return slices.Max(line)
	case driver.Minimum:
		return slices.Min(line)
	case driver.ArgMax:
		return float64(slices.Index(line, slices.Max(line)))
	case driver.ArgMin:
		return float64(slices.Index(line, slices.Min(line)))
	case driver.SumAbs:
		return sumOf(line, math.Abs)
	case driver.SumSquares:
		return sumOf(line, func(v float64) float64 { return v * v })
	default:
		return sumOf(line, itself)
	}
}

func (r *rig) reduceStep(reduction driver.Reduction, axis driver.Axis, x driver.Buffer) *driver.Reduce {
	dtype := r.dtype
	if reduction >= driver.ArgMax {
		dtype = tensor.Int64
	}
	out := r.add(tensor.Must(tensor.Zeros(dtype, axis.Outer*axis.Inner)))
	return &driver.Reduce{DType: r.dtype, Reduction: reduction, Axis: axis, X: x, Out: out}
}

func TestReduceAlongAnyAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRig(t, tensor.Float32, tensor.Float64, tensor.Int64)
		axis := driver.Along(drawShape(t, 3, 300000), 1, 2)
		axis.Extent = max(1, axis.Extent)
		x := r.noise(axis.Outer * axis.Extent * axis.Inner)
		for _, reduction := range []driver.Reduction{
			driver.Sum, driver.Maximum, driver.Minimum, driver.SumAbs, driver.SumSquares, driver.ArgMax, driver.ArgMin,
		} {
			step, want := r.reduceStep(reduction, axis, x), make([]float64, axis.Outer*axis.Inner)
			eachLine(axis, r.values(x), func(i int, line []float64) { want[i] = naiveReduce(reduction, line) })
			r.run(t, step)
			r.expect(t, step.Out, want, either(reduction == driver.Sum, 3*math.Sqrt(float64(axis.Extent)), 0))
		}
	})
}

func TestReduceAtTheEdges(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for name, c := range map[string]struct {
		dtype     tensor.DType
		reduction driver.Reduction
		line      []float64
		want      float64
	}{
		"empty sum":               {tensor.Float32, driver.Sum, nil, 0},
		"empty product":           {tensor.Float32, driver.Prod, nil, 1},
		"empty mean":              {tensor.Float32, driver.Mean, nil, nan},
		"empty integer mean":      {tensor.Int64, driver.Mean, nil, math.MinInt64},
		"empty position":          {tensor.Float32, driver.ArgMax, nil, 0},
		"long mean":               {tensor.Float32, driver.Mean, slices.Repeat([]float64{1, 2}, 70000), 1.5},
		"long product":            {tensor.Float32, driver.Prod, append(slices.Repeat([]float64{-1}, 70001), 3), -3},
		"integer mean truncates":  {tensor.Int64, driver.Mean, []float64{1, 2, -8}, -1},
		"maximum keeps NaN":       {tensor.Float32, driver.Maximum, []float64{1, nan, 3}, nan},
		"minimum keeps NaN":       {tensor.Float32, driver.Minimum, []float64{nan, 1, 3}, nan},
		"maximum of -inf":         {tensor.Float32, driver.Maximum, []float64{-inf, -inf}, -inf},
		"position passes NaN":     {tensor.Float32, driver.ArgMax, []float64{nan, 1, 3, 3}, 2},
		"position among -inf":     {tensor.Float32, driver.ArgMax, []float64{-inf, -inf}, 0},
		"opposite infinities":     {tensor.Float64, driver.Sum, []float64{inf, 1, -inf}, nan},
		"complex mean":            {tensor.Complex128, driver.Mean, []float64{1, 2}, 1.5},
		"complex sum of absolute": {tensor.Complex128, driver.SumAbs, []float64{1, -2}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			for _, inner := range []int{1, 3} {
				var x []float64
				for _, v := range c.line {
					x = append(x, slices.Repeat([]float64{v}, inner)...)
				}
				r := newRig(c.dtype, 0)
				step := r.reduceStep(c.reduction, driver.Axis{Outer: 1, Extent: len(c.line), Inner: inner}, r.of(x...))
				r.run(t, step)
				r.expect(t, step.Out, slices.Repeat([]float64{c.want}, inner), 0)
			}
		})
	}
}

func TestSumDoesNotDrift(t *testing.T) {
	count := 100_000_000
	if testing.Short() {
		count /= 100
	}
	r := newRig(tensor.Float32, 0)
	x := r.add(tensor.Vector(slices.Repeat([]float32{0.1}, count)...))
	for _, inner := range []int{1, 100} {
		step := r.reduceStep(driver.Sum, driver.Axis{Outer: 1, Extent: count / inner, Inner: inner}, x)
		r.run(t, step)
		require.InEpsilon(t, 0.1*float64(step.Extent), r.values(step.Out)[0], 1e-6)
	}
}

func TestSoftmaxAlongAnyAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, shape := drawRig(t, tensor.Float32, tensor.Float64), drawShape(t, 3, 40000)
		step := &driver.Softmax{
			DType: r.dtype, Log: rapid.Bool().Draw(t, "log"), Axis: driver.Along(shape, 1, 2),
			X: r.noise(shape.Len()), Out: r.noise(shape.Len()),
		}
		want := make([]float64, shape.Len())
		eachLine(step.Axis, r.values(step.X), func(result int, line []float64) {
			sum := sumOf(line, math.Exp)
			for i, v := range line {
				want[addressInLine(step.Axis, result, i)] = either(step.Log, v-math.Log(sum), math.Exp(v)/sum)
			}
		})
		r.run(t, step)
		r.expect(t, step.Out, want, either(step.Log, 1, 1e-4))
	})
}

func TestSoftmaxClampsAsPaddleDoes(t *testing.T) {
	nan, masked := math.NaN(), math.Inf(-1)
	for _, axis := range []driver.Axis{{Outer: 2, Extent: 2, Inner: 1}, {Outer: 1, Extent: 2, Inner: 2}} {
		for log, want := range map[bool][]float64{false: {1, math.Exp(-64), nan, nan}, true: {0, -64, nan, nan}} {
			if axis.Inner > 1 {
				want[1], want[2] = want[2], want[1]
			}
			r := newRig(tensor.Float32, 0)
			step := &driver.Softmax{DType: r.dtype, Log: log, Axis: axis, X: r.of(5, masked, masked, masked), Out: r.noise(4)}
			r.run(t, step)
			r.expect(t, step.Out, want, 0)
		}
	}
}

func TestNormStandardizesRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, shape := drawRig(t, tensor.Float32, tensor.Float64), drawShape(t, 2, 40000)
		rows, width := shape[0], shape[1]
		step := &driver.Norm{
			DType: r.dtype, Rows: rows, Width: width, Epsilon: 0.5, RMS: rapid.Bool().Draw(t, "rms"),
			X: r.noise(shape.Len()), Out: r.noise(shape.Len()), Mean: r.noise(rows), Variance: r.noise(rows),
		}
		channelScale, bias := slices.Repeat([]float64{1}, width), make([]float64, width)
		if rapid.Bool().Draw(t, "channelScale") {
			step.ChannelScale = r.noise(width)
			channelScale = r.values(step.ChannelScale)
		}
		if rapid.Bool().Draw(t, "bias") {
			step.Bias = r.noise(width)
			bias = r.values(step.Bias)
		}
		var want, means, variances []float64
		eachLine(driver.Along(shape, 1, 2), r.values(step.X), func(_ int, row []float64) {
			mean := either(step.RMS, 0, sumOf(row, itself)/float64(width))
			variance := sumOf(row, func(v float64) float64 { return (v - mean) * (v - mean) }) / float64(width)
			means, variances = append(means, mean), append(variances, variance)
			for i, v := range row {
				want = append(want, (v-mean)/math.Sqrt(variance+step.Epsilon)*channelScale[i]+bias[i])
			}
		})
		r.run(t, step)
		r.expect(t, step.Out, want, 10)
		r.expect(t, step.Mean, means, 3)
		r.expect(t, step.Variance, variances, 1)
	})
}
