package passes

import (
	"maps"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// narrowRows computes only the first or the last row of a tensor of which nothing else is read, as of a transformer's
// class token or its last token. Sharding rules tell which ops treat each row by itself.
var narrowRows = rewrite.Pass{Name: "narrow-rows", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	n := narrower{Context: c, wanted: map[ir.Use]row{}, slices: map[slicing]*ir.Value{}, narrowed: map[*ir.Op]bool{}}
	ops := slices.Collect(c.Program.Body.Walk())
	for _, o := range slices.Backward(ops) {
		n.visit(o)
	}
	if len(n.narrowed) == 0 {
		return nil
	}
	for _, o := range ops {
		if err := n.sliceOperands(o); err != nil {
			return err
		}
	}
	return c.Program.Infer(c.Registry)
}}

// row is the first or the last position along an axis. An operand that is broadcast along the axis has both.
type row struct {
	axis int
	last bool
}

type slicing struct {
	of *ir.Value
	row
	in *ir.Block
}

type narrower struct {
	*rewrite.Context
	// wanted holds the uses that read only one row.
	wanted   map[ir.Use]row
	narrowed map[*ir.Op]bool
	slices   map[slicing]*ir.Value
}

// visit comes to an op after all its readers.
func (n *narrower) visit(o *ir.Op) {
	if len(o.Regions()) > 0 || len(o.Results()) == 0 || !repeatable(n.Context, o) || !unread(o.Results()[1:]) {
		return
	}
	_ = abort.Guard(func() error { // an op whose rule cannot answer stays whole
		in := n.Registry.Args(o)
		if only, ok := rowOfSlice(in); ok {
			n.wanted[ir.Use{Op: o}] = only
		} else if only, ok := n.onlyRow(o.Result(0)); ok {
			n.narrow(in, only)
		}
		return nil
	})
}

func rowOfSlice(in *op.Args) (row, bool) {
	if !is(in, "pd_op.slice") || !in.Known("starts", "ends") || len(in.Ints("axes")) != 1 {
		return row{}, false
	}
	shape, start, end := in.Shape("input"), in.Ints("starts")[0], in.Ints("ends")[0]
	only := row{axis: (in.Ints("axes")[0] + len(shape)) % len(shape), last: start == -1}
	isRow := start == 0 && end == 1 || start == -1 && (end >= math.MaxInt32 || end == 0 && len(in.Ints("decrease_axis")) > 0)
	return only, isRow && only.axis < len(shape)-1 && shape[only.axis] != 1
}

// onlyRow reports whether all the readers of a value want the same row of it.
func (n *narrower) onlyRow(v *ir.Value) (only row, ok bool) {
	for i, use := range v.Uses() {
		wanted, isRow := n.wanted[use]
		if !isRow || i > 0 && wanted != only {
			return row{}, false
		}
		only = wanted
	}
	return only, v.NumUses() > 0
}

// narrow makes an op want one row of its operands, if that gives the same row of its result.
func (n *narrower) narrow(in *op.Args, only row) {
	rule, labels := declare.Of(in.Schema).Shard, spmd.Rule{Operands: map[string][]spmd.Axes{}, Results: map[string][]spmd.Axes{}}
	if rule == nil && in.Schema.Traits.Has(op.Elementwise) {
		rule = spmd.Elementwise
	}
	if rule == nil || in.Op.Result(0).Type.Kind != ir.Tensor {
		return
	}
	rule(in, &labels)
	// A reshape's share differs only in its sizes, which are checked below.
	out := labels.Results[in.Schema.Results[0].Name]
	if labels.Err != nil || labels.Local != nil && !is(in, "pd_op.reshape") || len(out) != 1 || out[0][only.axis] == spmd.Whole {
		return
	}
	types, rows := make([]ir.Type, len(in.Op.Operands())), map[ir.Use]row{}
	for i, v := range in.Op.Operands() {
		if v != nil {
			types[i] = v.Type
		}
	}
	for name, items := range labels.Operands {
		if in.Type(name).Kind == ir.Vector {
			return
		}
		if i, axis := in.Schema.Param(name).Operand, slices.Index(items[0], out[0][only.axis]); axis >= 0 && in.Has(name) {
			types[i], rows[ir.Use{Op: in.Op, Index: i}] = oneRowOf(types[i], axis), row{axis, only.last}
		}
	}
	results, err := in.Schema.Args(in.Op, types).Infer(n.Registry)
	if err != nil || len(rows) == 0 || !slices.Equal(results[0].Shape, oneRowOf(in.Op.Result(0).Type, only.axis).Shape) {
		return
	}
	n.narrowed[in.Op] = true
	maps.Copy(n.wanted, rows)
}

func oneRowOf(t ir.Type, axis int) ir.Type {
	return ir.TensorOf(t.DType, infermeta.With(t.Shape, axis, 1)...)
}

// sliceOperands gives a narrowed op one row of each operand that is still whole.
func (n *narrower) sliceOperands(o *ir.Op) error {
	b := ir.NewBuilder(n.Registry, o.Block()).Before(o)
	for i, v := range o.Operands() {
		only, isRow := n.wanted[ir.Use{Op: o, Index: i}]
		if !n.narrowed[o] || !isRow || n.narrowed[v.Op()] {
			continue
		}
		key, start, end := slicing{v, only, o.Block()}, 0, 1
		if only.last {
			start, end = -1, math.MaxInt32
		}
		if n.slices[key] == nil {
			n.slices[key] = b.Value("slice", v, []int{only.axis}, []int{start}, []int{end}, []int{1})
		}
		o.SetOperand(i, n.slices[key])
	}
	return b.Err()
}
