package reduce

import (
	"cmp"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const scanFlags = "bool flatten = false, bool exclusive = false, bool reverse = false) -> out"

var scans = []declare.Op{
	{
		Signature: "cumsum(Tensor x, Scalar(int) axis = -1, " + scanFlags,
		Traits:    op.Primitive,
		InPlace:   op.Names{"out": "x"},
		Legacy:    []declare.Legacy{{Type: "cumsum"}},
		InferMeta: inferScan("axis"),
		Symbolic:  dimsScan,
		Kernels: []op.Kernel{
			accumulating(tensor.Bools|tensor.Reals, "axis", false),
			scanning(tensor.Complexes, "axis", 0, func(x, y complex128) complex128 { return x + y }),
		},
		Gradient: gradCumsum,
		Shard:    shardLines("axis"),
	},
	{
		Signature: "cumprod(Tensor x, int dim, bool exclusive = false, bool reverse = false) -> out",
		Traits:    op.Primitive,
		InPlace:   op.Names{"out": "x"},
		Legacy:    []declare.Legacy{{Type: "cumprod"}},
		InferMeta: inferScan("dim"),
		Symbolic:  dimsScan,
		Kernels: []op.Kernel{
			accumulating(tensor.Reals, "dim", true),
			scanning(tensor.Complexes, "dim", 1, func(x, y complex128) complex128 { return x * y }),
		},
		Gradient: gradCumprod,
		Shard:    shardLines("dim"),
	},
	{
		Signature: "logcumsumexp(Tensor x, int axis = -1, " + scanFlags,
		Traits:    op.Primitive,
		Legacy:    []declare.Legacy{{Type: "logcumsumexp"}},
		InferMeta: inferScan("axis"),
		Symbolic:  dimsScan,
		// Paddle starts from the lowest float, not from -inf.
		Kernels: []op.Kernel{
			scanning(tensor.Only(tensor.Float64), "axis", -math.MaxFloat64, logAddExp),
			scanning(tensor.Floats, "axis", -math.MaxFloat32, logAddExp),
		},
		Gradient: gradLogCumSumExp,
		Shard:    shardLines("axis"),
	},
	runningExtreme("cummax", +1),
	runningExtreme("cummin", -1),
}

func logAddExp(x, y float64) float64 {
	if x == y {
		return x + math.Ln2
	}
	return max(x, y) + math.Log1p(math.Exp(-math.Abs(x-y)))
}

func inferScan(axisName string) func(*op.Meta) error {
	return func(m *op.Meta) error {
		shape := m.Shape("x")
		if flag(m.Args, "flatten") {
			shape = tensor.Shape{shape.Len()}
		}
		m.Set("out", m.DType("x"), shape)
		if axis := m.Type(axisName); axis.Kind != ir.Absent && axis.Const == nil {
			return nil
		}
		_, err := lineOf(m.Args, axisName)
		return err
	}
}

// eachLine calls visit, on the session's threads, with the position of the first element of each line along an axis.
func eachLine(c *op.Call, axis driver.Axis, visit func(m *pace.Meter, first int)) {
	if axis.Extent == 0 {
		return
	}
	c.For(axis.Outer*axis.Inner, axis.Extent, func(start, end int) {
		m := pace.Of(c)
		for line := start; line < end; line++ {
			visit(m, line/axis.Inner*axis.Extent*axis.Inner+line%axis.Inner)
		}
	})
}

// scanning returns the kernel that gives the running results of combine.
func scanning[T float64 | complex128](dtypes tensor.DTypes, axisName string, identity T, combine func(x, y T) T) op.Kernel {
	return op.OnHost(dtypes, func(c *op.Call) error {
		axis, err := lineOf(c.Args, axisName)
		if err != nil {
			return err
		}
		x, out, exclusive := op.In[T](c, "x"), op.Out[T](c, "out"), c.Bool("exclusive")
		offset, step := 0, axis.Inner
		if c.Bool("reverse") {
			offset, step = (axis.Extent-1)*step, -step
		}
		eachLine(c, axis, func(m *pace.Meter, first int) {
			total := identity
			for i := range axis.Extent {
				m.Spend(1)
				at := first + offset + i*step
				out[at], total = total, combine(total, x[at])
				if !exclusive {
					out[at] = total
				}
			}
		})
		return nil
	})
}

var gradCumsum = adjoint.Of(func(r adjoint.Rule) { r.Give("x", backwards(r, r.D("out")).Reshape(r.In("x").Shape())) })

// gradLogCumSumExp sums d·exp(x - out) in logarithms, the positive and the negative parts apart, so that nothing overflows.
var gradLogCumSumExp = adjoint.Of(func(r adjoint.Rule) {
	x, d := r.In("x"), r.D("out")
	// The offset keeps the logarithms, and so the higher gradients, finite where d is 0.
	offset := d.Map("abs").Apply("max").Nonzero()
	part := func(weights prim.Term) prim.Term {
		terms := weights.Add(offset).Map("log").Sub(r.Out("out"))
		return backwards(r, terms).Reshape(x.Shape()).Add(x).Map("exp")
	}
	r.Give("x", part(d.Map("abs")).Sub(part(d.Map("abs").Sub(d))))
})

// gradCumprod divides by x where no zero has come yet, and leaves the first zero out of the products instead.
// Later elements change nothing.
var gradCumprod = adjoint.Of(func(r adjoint.Rule) {
	x, d, axis, reverse := r.In("x"), r.D("out"), r.Int("dim"), r.Bool("reverse")
	ahead := func(products prim.Term) prim.Term {
		return d.Mul(products).Map("cumsum", axis, false, r.Bool("exclusive"), !reverse)
	}
	zero := x.IsZero()
	first := zero.Map("cumsum", axis, false, true, reverse).IsZero().Mul(zero)
	plain := ahead(r.Out("out")).Div(x.Nonzero()).Mul(zero.From(1))
	r.Give("x", plain.Add(first.Mul(ahead(r.With(ir.Named{"x": x.Add(first)})).Div(x.Nonzero()))))
})

// backwards runs a scan in the other direction.
func backwards(r adjoint.Rule, x prim.Term) prim.Term {
	return r.With(ir.Named{"x": x, "reverse": !r.Bool("reverse")})
}

// runningExtreme declares cummax, for which a better element compares as +1, or cummin.
func runningExtreme(name string, better int) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor x, int axis = -1, DataType dtype = int64) -> out, indices",
		Traits:    op.Primitive,
		Legacy:    []declare.Legacy{{Type: name, Names: op.Names{"x": "x", "out": "out", "indices": "indices"}}},
		InferMeta: func(m *op.Meta) error {
			dtype, err := indexDType(m)
			m.Set("indices", dtype, m.Shape("x"))
			return cmp.Or(err, inferAlongAxis(m))
		},
		Kernels: []op.Kernel{
			op.OnHost(tensor.Only(tensor.Float32), func(c *op.Call) error { return runExtremes[float32](c, better) }),
			op.OnHost(tensor.Floats, func(c *op.Call) error { return runExtremes[float64](c, better) }),
			op.OnHost(tensor.Ints, func(c *op.Call) error { return runExtremes[int64](c, better) }),
		},
		Gradient: gradRunningExtreme,
		Shard:    shardLines("axis"),
	}
}

// runExtremes lets the last of equals win, and NaN beat every number.
func runExtremes[T realNumber](c *op.Call, better int) error {
	axis, err := lineOf(c.Args, "axis")
	if err != nil {
		return err
	}
	x, out, indices := op.In[T](c, "x"), op.Out[T](c, "out"), op.Out[int64](c, "indices")
	eachBand(c, axis, func(m *pace.Meter, first, width int) {
		x, out, indices, step := x[first:], out[first:], indices[first:], axis.Inner
		copy(out, x[:width])
		if step == 1 {
			extremesOfLine(m, out[:axis.Extent], indices, x, better)
			return
		}
		for i := 1; i < axis.Extent; i++ {
			m.Spend(width)
			for at := i * step; at < i*step+width; at++ {
				value, best := x[at], out[at-step]
				if beats(value, best, better) {
					out[at], indices[at] = value, int64(i)
				} else {
					out[at], indices[at] = best, indices[at-step]
				}
			}
		}
	})
	return nil
}

func extremesOfLine[T realNumber](m *pace.Meter, out []T, indices []int64, x []T, better int) {
	best, index := x[0], 0
	for first := 0; first < len(out); first += parallel.Interval {
		end := min(first+parallel.Interval, len(out))
		m.Spend(end - first)
		for i := first; i < end; i++ {
			if beats(x[i], best, better) {
				best, index = x[i], i
			}
			out[i], indices[i] = best, int64(index)
		}
	}
}

func beats[T realNumber](value, best T, better int) bool {
	return better > 0 && value >= best || better < 0 && value <= best || math.IsNaN(float64(value))
}

var gradRunningExtreme = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", adjoint.Scatter(r.In("x"), r.Out("indices"), r.D("out"), r.Int("axis")))
})

func dimsScan(o *symbolic.Op) {
	if symbolic.Unchanged(o); flag(o.Args, "flatten") {
		o.Set("out", dim.Product(o.Dims("x")...))
	}
}
