package reduce

import (
	"slices"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// bandWidth is the most lines that are scanned side by side, so that memory is read in its own order.
const bandWidth = 1024

// eachBand calls visit, on the session's threads, for each band of adjacent lines along an axis,
// with the position of its first element.
func eachBand(c *op.Call, axis driver.Axis, visit func(m *pace.Meter, first, width int)) {
	if axis.Extent == 0 {
		return
	}
	bands := (axis.Inner + bandWidth - 1) / bandWidth
	c.For(axis.Outer*bands, axis.Extent*min(axis.Inner, bandWidth), func(start, end int) {
		m := pace.Of(c)
		for band := start; band < end; band++ {
			inner := band % bands * bandWidth
			visit(m, band/bands*axis.Extent*axis.Inner+inner, min(bandWidth, axis.Inner-inner))
		}
	})
}

// accumulating returns the kernel that gives running sums or products. Floats keep their totals in float64.
func accumulating(dtypes tensor.DTypes, axisName string, multiplies bool) op.Kernel {
	return op.OnHost(dtypes, func(c *op.Call) error {
		axis, err := lineOf(c.Args, axisName)
		switch dtype := c.DType("x"); {
		case err != nil:
		case dtype == tensor.Float64:
			accumulate[float64, float64](c, axis, multiplies)
		case tensor.Floats.Has(dtype):
			accumulate[float32, float64](c, axis, multiplies)
		default:
			accumulate[int64, int64](c, axis, multiplies)
		}
		return err
	})
}

type realNumber interface{ int64 | float32 | float64 }

func accumulate[T, Total realNumber](c *op.Call, axis driver.Axis, multiplies bool) {
	x, out, exclusive := op.In[T](c, "x"), op.Out[T](c, "out"), c.Bool("exclusive")
	offset, step, count, identity := 0, axis.Inner, axis.Extent, Total(0)
	if c.Bool("reverse") {
		offset, step = (axis.Extent-1)*step, -step
	}
	if multiplies {
		identity = 1
	}
	// An exclusive scan is the inclusive one, a place later.
	lag := 0
	if exclusive {
		lag, count = step, count-1
	}
	eachBand(c, axis, func(m *pace.Meter, first, width int) {
		at := first + offset
		for i := range width {
			out[at+i] = T(identity)
		}
		if width > 1 {
			totals := slices.Repeat([]Total{identity}, width)
			for range count {
				m.Spend(width)
				accumulateRow(out[at+lag:], x[at:], totals, multiplies)
				at += step
			}
			return
		}
		for left, total := count, identity; left > 0; left -= parallel.Interval {
			run := min(left, parallel.Interval)
			m.Spend(run)
			total = accumulateLine(out, x, total, at, lag, step, run, multiplies)
			at += run * step
		}
	})
}

func accumulateRow[T, Total realNumber](out, x []T, totals []Total, multiplies bool) {
	out, x = out[:len(totals)], x[:len(totals)]
	for i, total := range totals {
		if multiplies {
			total *= Total(x[i])
		} else {
			total += Total(x[i])
		}
		out[i], totals[i] = T(total), total
	}
}

func accumulateLine[T, Total realNumber](out, x []T, total Total, at, lag, step, count int, multiplies bool) Total {
	for end := at + count*step; at != end; at += step {
		if multiplies {
			total *= Total(x[at])
		} else {
			total += Total(x[at])
		}
		out[at+lag] = T(total)
	}
	return total
}
