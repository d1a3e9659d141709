package onnx

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var reduceRules = map[string]rule{
	"sum":  reduction(sum),
	"prod": reduction(func(_ *call, x value, keep bool, axes []int) value { return x.reduce("ReduceProd", keep, axes...) }),
	"mean": reduction(mean),
	"max":  extreme("ReduceMax"), "amax": extreme("ReduceMax"), "min": extreme("ReduceMin"), "amin": extreme("ReduceMin"),
	"logsumexp": reduction(logSumExp),
	"argmax":    position("ArgMax", math.Inf(-1)), "argmin": position("ArgMin", math.Inf(1)),
	"reduce_as": one(reduceAs),
	"cumsum": scan("axis", func(c *call, x value, axis int) []value {
		return []value{x.op("CumSum", c.index(axis), attrs{"exclusive": c.Bool("exclusive"), "reverse": c.Bool("reverse")})}
	}),
	"cumprod": scan("dim", func(c *call, x value, axis int) []value {
		return []value{running(c, x, axis, 1, func(total, next value) value { return total.mul(next) })}
	}),
	"logcumsumexp": scan("axis", func(c *call, x value, axis int) []value {
		return []value{running(c, x, axis, lowest(x.dtype), func(total, next value) value {
			return total.max(next).add(log1p(total.sub(next).abs().neg().op("Exp"))).unless(total.equal(next), next.add(math.Ln2))
		})}
	}),
	"cummax": runningExtreme(value.atLeast), "cummin": runningExtreme(value.atMost),
}

// lowest is where Paddle starts a search for the largest float.
func lowest(dtype tensor.DType) float64 {
	if dtype == tensor.Float64 {
		return -math.MaxFloat64
	}
	return -math.MaxFloat32
}

// reduction reads the axes, of which none means all.
func reduction(write func(c *call, x value, keep bool, axes []int) value) rule {
	return one(func(c *call) value {
		x, axes := c.x().wide(), prim.Span(0, c.x().rank())
		if x.rank() > 0 && !c.flag("reduce_all") && len(c.Ints("axis")) > 0 {
			axes = c.axes(c.Ints("axis"))
		}
		return write(c, x, c.Bool("keepdim"), axes)
	})
}

// longSum is the number of terms from which a runtime's float32 sum drifts further than Paddle's.
const longSum = 1 << 16

func sum(c *call, _ value, keep bool, axes []int) value {
	x, terms := c.promoted("x"), tensor.Shape{}
	for _, axis := range axes {
		terms = append(terms, x.shape[axis])
	}
	if x.isFloat() && terms.Len() >= longSum {
		x = x.as(tensor.Float64)
	}
	return x.reduce("ReduceSum", keep, axes...)
}

func mean(_ *call, x value, keep bool, axes []int) value {
	if !x.isFloat() || x.shape.Len() == 0 {
		decompose()
	}
	return x.reduce("ReduceMean", keep, axes...)
}

// extreme gives NaN if any element is, which ONNX leaves open.
func extreme(kind string) rule {
	return reduction(func(_ *call, x value, keep bool, axes []int) value {
		if !x.isFloat() {
			return x.reduce(kind, keep, axes...)
		}
		return x.reduce(kind, keep, axes...).add(x.where(x.isNaN(), 0).reduce("ReduceSum", keep, axes...))
	})
}

func logSumExp(_ *call, x value, keep bool, axes []int) value {
	peak := x.reduce("ReduceMax", true, axes...)
	total := x.sub(peak).op("Exp").reduce("ReduceSum", true, axes...).op("Log").add(peak)
	if keep {
		return total
	}
	return total.squeeze(axes...)
}

// position passes over NaN, by taking it for the worst number.
func position(kind string, worst float64) rule {
	return one(func(c *call) value {
		x := c.x().wide()
		if x.isFloat() && !c.followsLayer() {
			x = x.unless(x.isNaN(), worst).shaped(x.shape...)
		}
		if x.rank() == 0 || c.Bool("flatten") {
			return x.flat().opAs(tensor.Int64, kind).reshape([]int(c.out().Shape))
		}
		return x.opAs(tensor.Int64, kind, attrs{"axis": x.axis(c.Int("axis")), "keepdims": c.Bool("keepdims")})
	})
}

func reduceAs(c *call) value {
	x, target := c.promoted("x"), c.in("target")
	ones := c.list(slices.Repeat([]int{1}, x.rank()-target.rank()), target.sizes()).equal(1)
	if x.rank() == 0 {
		return x
	}
	return x.op("ReduceSum", ones.opAs(tensor.Int64, "NonZero").flat(), attrs{"noop_with_empty_axes": true}).reshape(target.sizes())
}

// scan makes the rule of an op that runs along an axis, of a tensor that it may flatten first.
func scan(axisName string, write func(c *call, x value, axis int) []value) rule {
	return func(c *call) []value {
		x := c.x().wide()
		if c.flag("flatten") {
			return write(c, x.flat(), 0)
		}
		if x.rank() > 0 {
			return write(c, x, x.axis(c.Int(axisName)))
		}
		results := write(c, x.flat(), 0)
		for i, result := range results {
			results[i] = result.reshape()
		}
		return results
	}
}

// running loops along an axis, for the scans that ONNX lacks.
func running(c *call, x value, axis int, identity float64, combine func(total, next value) value) value {
	lines := x
	if c.Bool("reverse") {
		lines = x.flip(axis)
	}
	first := x.operand(identity).expand(c.list(x.dims(0, axis), x.dims(axis+1, x.rank())))
	totals := c.repeat(x.dim(axis), []value{first}, func(i value, carried []value) []value {
		total := combine(carried[0], lines.gather(axis, i))
		if c.Bool("exclusive") {
			return []value{total, carried[0]}
		}
		return []value{total, total}
	})[1]
	if c.Bool("reverse") {
		totals = totals.flip(0)
	}
	return restack(totals, x, axis)
}

// restack gives what a loop along an axis of x has stacked the shape of x, even if the loop never ran.
func restack(stacked, x value, axis int) value {
	return stacked.reshape(x.dim(axis), x.dims(0, axis), x.dims(axis+1, x.rank())).ranked(x.rank()).moveAxis(0, axis)
}

// runningExtreme lets the last of equals win, and NaN beat every number.
func runningExtreme(better func(x value, y any) value) rule {
	return scan("axis", func(c *call, x value, axis int) []value {
		first := x.at(axis, 0)
		results := c.repeat(x.dim(axis), []value{first, c.index(0).expand(first.sizes())}, func(i value, carried []value) []value {
			next := x.gather(axis, i)
			wins := better(next, carried[0]).or(next.float().isNaN())
			best, index := next.where(wins, carried[0]), i.where(wins, carried[1])
			return []value{best, index, best, index}
		})
		return []value{restack(results[2], x, axis), restack(results[3], x, axis)}
	})
}
