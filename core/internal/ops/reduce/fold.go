package reduce

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const (
	mutableAxes = "(Tensor x, IntArray axis = {}, bool keepdim = false) -> out"
	fixedAxes   = "(Tensor x, int64[] axis = {}, bool keepdim = false) -> out"
)

var folds = []declare.Op{
	{
		Signature: "sum(Tensor x, IntArray axis = {}, DataType dtype = undefined, bool keepdim = false) -> out",
		Traits:    op.Primitive,
		Legacy:    legacySum(),
		InferMeta: inferSum,
		Symbolic:  dimsReduced,
		Kernels:   reducing(tensor.AllDTypes, by(driver.Sum)),
		Gradient:  gradSum,
		Shard:     shardSum,
		NHWC:      reduceNHWC,
	},
	{
		Signature: "nansum(Tensor x, const IntArray axis = {}, DataType dtype = undefined, bool keepdim = false) -> out",
		Traits:    op.Unsaved,
		InferMeta: inferSum,
		Symbolic:  dimsReduced,
		Decompose: decomposeNansum,
		Kernels:   reducing(tensor.Bools|tensor.Reals, sumNumbers),
		Shard:     shardOthers,
	},
	{
		Signature: "mean" + mutableAxes,
		Legacy:    legacyReduction("reduce_mean"),
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		// Paddle's mean of truth values is true if any is.
		Decompose: decomposeMean,
		Kernels:   append(reducing(tensor.Numbers, by(driver.Mean)), reducing(tensor.Bools, by(driver.Sum))...),
		Gradient:  gradMean,
		Shard:     shardMean,
		NHWC:      reduceNHWC,
	},
	{
		Signature: "mean_all(Tensor x) -> out",
		Legacy:    []declare.Legacy{{Type: "mean"}},
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Decompose: decomposeMean,
		Kernels:   reducing(tensor.Numbers, by(driver.Mean)),
		Gradient:  gradMean,
		Shard:     shardMean,
	},
	{
		Signature: "prod(Tensor x, IntArray axis = {}, bool keepdim = false, bool reduce_all = false) -> out",
		Traits:    op.Primitive,
		Legacy:    legacyReduction("reduce_prod"),
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Kernels:   reducing(tensor.Numbers, by(driver.Prod)),
		Gradient:  gradProd,
		Shard:     shardBy(spmd.Prod),
		NHWC:      reduceNHWC,
	},
	extreme("max", mutableAxes, op.Primitive, driver.Maximum, spmd.Max),
	extreme("min", mutableAxes, op.Primitive, driver.Minimum, spmd.Min),
	extreme("amax", fixedAxes, 0, driver.Maximum, spmd.Max),
	extreme("amin", fixedAxes, 0, driver.Minimum, spmd.Min),
	quantifier("any", driver.Sum, spmd.Max, decomposeAny),
	quantifier("all", driver.Prod, spmd.Min, decomposeAll),
	{
		Signature: "logsumexp(Tensor x, int[] axis = {0}, bool keepdim = false, bool reduce_all = false) -> out",
		Traits:    op.Primitive,
		Legacy:    []declare.Legacy{{Type: "logsumexp", Import: importReduceAll, Export: exportReduction}},
		InferMeta: inferReduced,
		Symbolic:  dimsReduced,
		Kernels:   reducing(tensor.Floats, logSumExp),
		Gradient:  gradLogSumExp,
		Shard:     shardOthers,
	},
	{
		Signature: "reduce_as(Tensor x, Tensor target) -> out",
		Traits:    op.Primitive,
		Legacy:    declare.WrittenAs(exportReduceAs),
		InferMeta: func(m *op.Meta) error {
			x, target := m.Shape("x"), m.Shape("target")
			if len(target) > len(x) || !infermeta.BroadcastsTo(target, x) {
				return fmt.Errorf("target has the shape %v, want one that broadcasts to %v", target, x)
			}
			m.Set("out", sumDType(m.DType("x")), target)
			return nil
		},
		Symbolic: func(o *symbolic.Op) {
			o.Fill(o.Dims("target"), o.Dims("x"))
			o.Set("out", o.Dims("target")...)
			o.Work(o.Dims("x")...)
		},
		Kernels:  []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerReduceAs)},
		Gradient: gradReduceAs,
		NHWC: func(b *ir.Builder, in *op.Args) []*ir.Value {
			if in.Type("target").Rank() != nhwc.Rank {
				return nil
			}
			return prim.Rebuild(b, in, ir.Named{"x": nhwc.Of(b, in.Value("x")), "target": nhwc.Of(b, in.Value("target"))})
		},
	},
}

// sumDType is Paddle's promotion, which leaves the narrower integers to wrap.
func sumDType(dtype tensor.DType) tensor.DType {
	if dtype == tensor.Bool || dtype == tensor.Int32 {
		return tensor.Int64
	}
	return dtype
}

func inferSum(m *op.Meta) error {
	return setReduced(m, cmp.Or(m.DataType("dtype"), sumDType(m.DType("x"))))
}

func legacySum() []declare.Legacy {
	forms := legacyReduction("reduce_sum")
	forms[0].Import = func(m *legacy.Import) {
		importReduceAll(m)
		// The oldest Paddles did not promote int32, and their programs go on with that type.
		x, declared := m.Input("X"), m.Declared["Out"]
		if x != nil && x.Type.DType == tensor.Int32 && len(declared) > 0 && declared[0].DType == tensor.Int32 {
			m.Args["dtype"] = tensor.Int32
		}
	}
	return forms
}

func sumNumbers(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
	if tensor.Floats.Has(l.DType("x")) {
		numbers := mapped(l, func(e *driver.Expr, x []driver.Term) { unlessNaN(e, x[0], 0) }, widened(l, l.In("x")))
		x = l.Cast(numbers, x.DType)
	}
	collapse(l, driver.Sum, out, x, axes)
}

func unlessNaN(e *driver.Expr, x driver.Term, otherwise float64) {
	e.Apply(driver.Select, e.Apply(driver.Equal, x, x), x, e.Constant(otherwise))
}

var decomposeMean = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	switch {
	case x.DType() == tensor.Bool:
		return x.Sum(axes, keep)
	case tensor.Ints.Has(x.DType()):
		x = x.As(tensor.Int64)
		sum, count := x.Sum(axes, keep), x.Count(axes)
		mean := sum.Map("abs").Zip("floor_divide", count.Nonzero()).Mul(sum.Map("sign"))
		return mean.Unless(count.Is("equal", 0), math.MinInt64) // what Paddle makes of NaN
	}
	return x.Mean(axes, keep)
}).rule()

var decomposeNansum = composer(func(in prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	if tensor.Floats.Has(x.DType()) {
		x = x.Unless(x.Map("isnan"), 0)
	}
	return x.As(in.Out().DType).Wide().Sum(axes, keep)
}).rule()

var decomposeAny = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return x.As(tensor.Bool).Sum(axes, keep)
}).rule()

var decomposeAll = composer(func(_ prim.Args, x prim.Term, axes []int, keep bool) prim.Term {
	return x.As(tensor.Bool).Map("logical_not").Sum(axes, keep).Is("equal", 0)
}).rule()

// exportReduceAs adds along each axis in turn all that target lacks of it, which may be nothing.
func exportReduceAs(b *ir.Builder, in *op.Args) *ir.Value {
	return prim.Of(b, in.Value("x")).Untile(prim.Of(b, in.Value("target"))).Value
}

var gradSum = unfolding(func(f folding) prim.Term { return f.d.Expand(f.x) })

var gradMean = unfolding(func(f folding) prim.Term { return f.d.Wide().Div(f.count()).Expand(f.x) })

var gradLogSumExp = unfolding(func(f folding) prim.Term { return f.d.Mul(f.x.Sub(f.out).Map("exp")) })

// gradProd multiplies the elements before each by those after it. Dividing the product would fail at zeros.
var gradProd = unfolding(func(f folding) prim.Term {
	axes := f.axes()
	kept := slices.DeleteFunc(f.x.Axes(), func(axis int) bool { return slices.Contains(axes, axis) })
	perm := slices.Concat(kept, axes)
	moved := f.x.Transpose(perm)
	rows := moved.Reshape(moved.Dims(0, len(kept)), f.x.Volume(axes))
	others := rows.Map("cumprod", len(kept), true, false).Mul(rows.Map("cumprod", len(kept), true, true))
	return f.d.Mul(others.Reshape(moved.Shape()).Transpose(adjoint.Inverse(perm)))
})

var gradReduceAs = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.D("out").Expand(r.In("x"))) })

// shardMean relies on the pieces being equal. Means of integers are truncated, so they do not add up.
func shardMean(in *op.Args, r *spmd.Rule) {
	if !tensor.Floats.Has(in.DType("x")) {
		shardOthers(in, r)
		return
	}
	shardSum(in, r)
	r.Local = func(p *spmd.Piece) *ir.Value {
		pieces := infermeta.Product(p.Counts(reducedAxes(in))...)
		if pieces == 1 {
			return p.Build()
		}
		return p.B.Value("scale", p.Build(), p.B.Value("full", []int{1}, 1/float64(pieces), tensor.Float64))
	}
}

func shardSum(in *op.Args, r *spmd.Rule) {
	dtype := in.Op.Result(0).Type.DType
	if dtype == tensor.Bool {
		shardBy(spmd.Max)(in, r)
		return
	}
	shardBy(spmd.Sum)(in, r)
	r.Linear = dtype == in.DType("x")
}

func extreme(name, params string, traits op.Traits, reduction driver.Reduction, across spmd.Reduction) declare.Op {
	forms := legacyReduction("reduce_" + name)
	forms[0].Export = exportExtreme
	return declare.Op{
		Signature: name + params,
		Traits:    traits,
		NHWC:      reduceNHWC,
		Legacy:    forms,
		InferMeta: func(m *op.Meta) error {
			if err := inferReduced(m); err != nil || !m.Known("axis") {
				return err
			}
			axes, err := axesOf(m.Args)
			if x := m.Shape("x"); axes.count(x) == 0 && axes.reduced(x, false).Len() > 0 {
				return fmt.Errorf("x has the shape %v, want no reduced axis to be empty", x)
			}
			return err
		},
		Symbolic: dimsExtreme,
		Kernels:  reducing(tensor.Bools|tensor.Reals, by(reduction)),
		Gradient: gradExtreme,
		Shard:    shardBy(across),
	}
}

// exportExtreme adds the NaNs that Paddle 2.6.2's max and min may pass over.
func exportExtreme(in *op.Args, m *legacy.Export) {
	x, b := in.Value("x"), m.B
	if m.Nested || !tensor.Floats.Has(x.Type.DType) {
		exportReduction(in, m)
		return
	}
	var axis any = in.Value("axis")
	if m.Constant(in.Value("axis")) {
		axis = in.Ints("axis")
	}
	extreme := b.Value(in.Schema.Name, x, axis, in.Bool("keepdim"))
	m.Replace(b.Value("add", extreme, b.Value("sum", legacy.NaNs(b, x), axis, tensor.Undefined, in.Bool("keepdim"))))
}

var gradExtreme = unfolding(func(f folding) prim.Term { return f.shared(f.x) })

// quantifier declares any or all, as arithmetic on ones and zeros that vectors can do.
func quantifier(name string, reduction driver.Reduction, across spmd.Reduction, rule prim.Rule) declare.Op {
	return declare.Op{
		Signature: name + fixedAxes,
		Legacy:    legacyReduction("reduce_" + name),
		InferMeta: func(m *op.Meta) error { return setReduced(m, tensor.Bool) },
		Symbolic:  dimsReduced,
		Decompose: rule,
		Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, func(l *lowering.Call) error {
			axes, err := axesOf(l.Args)
			by(reduction).lower(l, l.Cast(l.InAs("x", tensor.Bool), tensor.Float32), axes)
			return err
		})},
		Shard: shardBy(across),
	}
}

// logSumExp subtracts the maximum even if that is infinite, which gives NaN, as in Paddle.
func logSumExp(l *lowering.Call, out, x driver.Tensor, axes axisSet) {
	peak := collapsed(l, driver.Maximum, x, axes)
	powers := mapped(l, func(e *driver.Expr, x []driver.Term) { e.Apply(driver.Exp, e.Apply(driver.Sub, x...)) }, x, peak)
	l.Compute(out, func(e *driver.Expr, x []driver.Term) {
		e.Apply(driver.Add, e.Apply(driver.Log, x[0]), x[1])
	}, collapsed(l, driver.Sum, powers, axes), peak)
}

func lowerReduceAs(l *lowering.Call) error {
	x, target := l.Shape("x"), l.Shape("target")
	added := len(x) - len(target)
	var axes axisSet
	for axis, size := range x {
		if axis < added || target[axis-added] != size {
			axes |= 1 << axis
		}
	}
	if axes == 0 { // as in most backward programs, where nothing was broadcast after all
		l.Forward("out", l.In("x"))
	} else {
		by(driver.Sum).lower(l, widened(l, l.In("x")), axes)
	}
	return nil
}

// shardBy returns the rule of a reduction that the ranks can each do a part of, and then finish together.
func shardBy(reduction spmd.Reduction) func(*op.Args, *spmd.Rule) {
	return func(in *op.Args, r *spmd.Rule) {
		shardOthers(in, r)
		r.In("x", spmd.Numbered(in.Type("x").Rank()))
		r.Reduction = reduction
	}
}
