package index

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const sortable = tensor.Reals | tensor.Bools

var topkNames = op.Names{"k": "K|k"}

var topk = declare.Op{
	Signature: "topk(Tensor x, Scalar(int) k = 1, int axis = -1, bool largest = true, bool sorted = true) -> out, indices",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "top_k_v2", Names: topkNames}},
	InferMeta: func(m *op.Meta) error {
		k, err := infermeta.Size(m, "k")
		return cmp.Or(err, setChosen(m, m.Int("axis"), k, k, true))
	},
	Symbolic: func(o *symbolic.Op) { dimsTopK(o, o.Int("axis")) },
	Kernels:  []op.Kernel{lowering.Kernel(sortable, lowerTopK)},
	Gradient: gradChosen,
}

func lowerTopK(l *lowering.Call) error {
	dtype := lowering.NumberType(l.DType("x"))
	x := l.InAs("x", dtype)
	l.Emit(&driver.TopK{
		DType: dtype, Axis: along(x.Shape, l.Int("axis")), K: l.Int("k"), Smallest: !l.Bool("largest"), Sorted: l.Bool("sorted"),
		X: x.Buffer, Values: l.OutAs("out", dtype).Buffer, Indices: l.Out("indices").Buffer,
	})
	return nil
}

// The top_k of Paddle 1 always takes a heap, and so orders ties as topk does only in a long lane.
var legacyTopK = declare.Op{
	Signature: "legacy.top_k(Tensor x, Scalar(int) k = 1) -> out, indices",
	Legacy:    []declare.Legacy{{Type: "top_k", Names: topkNames}},
	Takes:     declare.Takes{"k": declare.Int32},
	InferMeta: func(m *op.Meta) error {
		if x := m.Type("x"); x.Rank() == 0 || !tensor.Floats.Has(x.DType) {
			return fmt.Errorf("x is %v, want floats of rank 1 or more", x)
		}
		k, err := infermeta.Size(m, "k")
		return cmp.Or(err, setChosen(m, -1, k, k, true))
	},
	Symbolic: func(o *symbolic.Op) { dimsTopK(o, -1) },
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		x, extra := in.In("x"), in.Number("k", tensor.Int64).Times(order.FewIn).ReshapeTo(1)
		losers := x.Number(math.Inf(-1)).Apply("expand", prim.Concat(0, x.Dims(0, x.Rank()-1), extra))
		out := prim.Concat(-1, x, losers).Apply("topk", in.In("k"))
		return []prim.Term{out, out.Sibling(1)}
	}),
}

var argsort = declare.Op{
	Signature: "argsort(Tensor x, int axis = -1, bool descending = false, bool stable = false) -> out, indices",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "argsort"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		m.Set("indices", tensor.Int64, m.Shape("x"))
		_, err := infermeta.Axis(m.Int("axis"), m.Type("x").Rank())
		return err
	},
	Symbolic: symbolic.Unchanged,
	Kernels: onHost(sortable, func(c *op.Call) error {
		arrange := order.Sort
		if c.Bool("stable") {
			arrange = order.SortStably
		}
		return chooseAlong(c, c.Bool("descending"), func(m *pace.Meter, lane []order.Entry) []order.Entry {
			arrange(m, lane)
			return lane
		})
	}),
	Gradient: gradChosen,
}

var kthvalue = declare.Op{
	Signature: "kthvalue(Tensor x, int64 k = 1, int axis = -1, bool keepdim = false) -> out, indices",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "kthvalue"}},
	InferMeta: func(m *op.Meta) error {
		if k := m.Int("k"); k < 1 {
			return fmt.Errorf("k is %d, want 1 or more", k)
		}
		return setChosen(m, m.Int("axis"), m.Int("k"), 1, m.Bool("keepdim"))
	},
	Symbolic: func(o *symbolic.Op) {
		setChosenDims(o, o.Int("axis"), dim.Of(o.Int("k")), dim.Of(1), o.Bool("keepdim"))
	},
	Kernels: onHost(sortable, func(c *op.Call) error {
		k := c.Int("k")
		return chooseAlong(c, false, func(m *pace.Meter, lane []order.Entry) []order.Entry { return order.Smallest(m, lane, k, false)[k-1:] })
	}),
	Gradient: gradChosen,
}

var mode = declare.Op{
	Signature: "mode(Tensor x, int axis = -1, bool keepdim = false) -> out, indices",
	Legacy:    []declare.Legacy{{Type: "mode"}},
	InferMeta: func(m *op.Meta) error { return setChosen(m, m.Int("axis"), 1, 1, m.Bool("keepdim")) },
	Symbolic:  func(o *symbolic.Op) { setChosenDims(o, o.Int("axis"), dim.Of(1), dim.Of(1), o.Bool("keepdim")) },
	Kernels:   onHost(sortable, func(c *op.Call) error { return chooseAlong(c, false, commonest) }),
	Gradient:  gradChosen,
}

// commonest picks an occurrence of the smallest of the most frequent values.
func commonest(m *pace.Meter, lane []order.Entry) []order.Entry {
	order.Sort(m, lane)
	best, longest, start := 0, 0, 0
	for i, e := range lane {
		if e.Key != lane[start].Key {
			start = i
		}
		if i-start > longest {
			best, longest = i, i-start
		}
	}
	return lane[best : best+1]
}

// setChosen sets the results of an op that gives count elements of each lane, and needs lanes of a least length.
func setChosen(m *op.Meta, axis, need, count int, keepAxis bool) error {
	x := m.Shape("x")
	axis, err := infermeta.Axis(axis, len(x))
	if err != nil {
		return err
	}
	if size := along(x, axis).Extent; size != tensor.Unknown && size < need {
		return fmt.Errorf("x has the shape %v, want at least %d along axis %d", x, need, axis)
	}
	switch {
	case len(x) == 0 && count == 0:
		return errors.New("k is 0, want 1 for an x without dimensions")
	case len(x) == 0:
	case keepAxis:
		x = infermeta.With(x, axis, count)
	default:
		x = slices.Concat(x[:axis], x[axis+1:])
	}
	m.Set("out", m.DType("x"), x)
	m.Set("indices", tensor.Int64, x)
	return nil
}

// gradChosen is the rule of the ops that give some elements along an axis, and their indices.
var gradChosen = adjoint.Of(func(r adjoint.Rule) {
	x, indices, d := r.In("x"), r.Out("indices"), r.D("out")
	axis := x.Axis(r.Int("axis"))
	if d.Rank() < x.Rank() {
		indices, d = indices.Unsqueeze(axis), d.Unsqueeze(axis)
	}
	r.Give("x", adjoint.Scatter(x, indices, d, axis))
})

func dimsTopK(o *symbolic.Op, axis int) {
	k := o.Extents("k")[0]
	if !k.Known() {
		k = o.DataDependent()
	}
	setChosenDims(o, axis, k, k, true)
}

func setChosenDims(o *symbolic.Op, axis int, need, count dim.Expr, keepAxis bool) {
	x := o.Dims("x")
	if len(x) == 0 {
		return
	}
	axis = symbolic.Wrap(axis, len(x))
	o.Require(dim.Ge(x[axis], need))
	if x[axis] = count; !keepAxis {
		x = slices.Delete(x, axis, axis+1)
	}
	o.Set("out", x...)
	o.Set("indices", x...)
}

var searchsorted = declare.Op{
	Signature: "searchsorted(Tensor sorted_sequence, Tensor values, bool out_int32 = false, bool right = false) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "searchsorted"}},
	InferMeta: func(m *op.Meta) error {
		sorted, values, dtype := m.Shape("sorted_sequence"), m.Shape("values"), tensor.Int64
		if m.Bool("out_int32") {
			dtype = tensor.Int32
		}
		m.Set("out", dtype, values)
		if len(sorted) > 1 {
			return infermeta.WantShape(m, "values", infermeta.With(sorted, len(sorted)-1, tensor.Unknown)...)
		}
		return infermeta.WantRank(m, "sorted_sequence", 1)
	},
	Symbolic: func(o *symbolic.Op) {
		if sorted := o.Dims("sorted_sequence"); len(sorted) > 1 {
			o.Match("values", symbolic.With(sorted, -1, dim.Expr{})...)
		}
		o.Set("out", o.Dims("values")...)
	},
	Kernels: onHost(tensor.Reals, runSearchsorted),
}

func runSearchsorted(c *op.Call) error {
	sorted, values, out := c.Tensor("sorted_sequence"), c.Tensor("values"), op.Out[int64](c, "out")
	if tensor.Floats.Has(sorted.DType()) || tensor.Floats.Has(values.DType()) {
		sorted, values = sorted.As(tensor.Float64), values.As(tensor.Float64)
	}
	lanes, right := along(sorted.Shape(), -1), c.Bool("right")
	bounds, keys, numbers := keysOf(c, sorted), keysOf(c, values), tensor.Values[float64](values)
	c.For(len(out), bits.Len(uint(lanes.Extent)), func(start, end int) {
		for i := start; i < end; i++ {
			lane := bounds[i/(len(out)/lanes.Outer)*lanes.Extent:][:lanes.Extent]
			place := sort.Search(len(lane), func(j int) bool { return lane[j] > keys[i] || !right && lane[j] == keys[i] })
			if math.IsInf(numbers[i], 0) || math.IsNaN(numbers[i]) {
				place = len(lane) // Paddle puts even minus infinity last
			}
			out[i] = int64(place)
		}
	})
	return nil
}
