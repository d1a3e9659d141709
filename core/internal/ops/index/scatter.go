package index

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var scatter = declare.Op{
	Signature: "scatter(Tensor x, Tensor index, Tensor updates, bool overwrite = true) -> out",
	Traits:    op.Primitive,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "scatter", Names: op.Names{"index": "Ids"}, Export: exportAlongAxis("Ids")}},
	Takes:     declare.Takes{"updates": declare.LikeX},
	InferMeta: inferScatter,
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		x, count, updates := o.Dims("x"), listDims(o, "index"), o.Dims("updates")
		if len(updates) == len(x) {
			o.Require(dim.Ge(updates[0], dim.Product(count...)))
			count = updates[:1]
		}
		o.Match("updates", slices.Concat(count, x[1:])...)
	},
	Kernels: onHost(tensor.AllDTypes, func(c *op.Call) error {
		axis := along(c.Shape("x"), 0)
		rows, err := positions(c.Ints("index"), axis.Extent)
		// Without overwrite, a row becomes the sum of its updates: what it held is lost all the same.
		w := write{rows: rows, width: axis.Inner, merge: add, forget: true}
		if c.Bool("overwrite") {
			w.merge = replace
		}
		w.over(c, c.Tensor("x"), c.Tensor("updates"))
		return err
	}),
	Gradient: gradScatter,
}

func inferScatter(m *op.Meta) error {
	m.SetLike("out", "x")
	x, updates := m.Shape("x"), m.Shape("updates")
	count, err := listShape(m, "index")
	if err != nil || len(x) == 0 {
		return cmp.Or(err, errors.New("x has the shape [], want a rank of 1 or more"))
	}
	if len(updates) == len(x) && updates[0] >= count.Len() {
		count = updates[:1] // rows to spare are ignored
	}
	return infermeta.WantShape(m, "updates", slices.Concat(count, x[1:])...)
}

// gradScatter gives every update its row's gradient, as Paddle does, even one that a later update overwrites.
var gradScatter = adjoint.Of(func(r adjoint.Rule) {
	updates, d := r.In("updates"), r.D("out")
	r.Give("x", r.With(ir.Named{"x": d, "updates": updates.Zeros()}))
	rows := d.Apply("gather", r.In("index").ReshapeTo(-1), 0)
	if updates.Rank() == d.Rank() {
		rows = prim.Concat(0, rows, updates.Zeros().Slice(0, rows.Dim(0), updates.Dim(0))) // rows to spare
	}
	r.Give("updates", rows.Reshape(updates.Shape()))
})

var scatterNDAdd = declare.Op{
	Signature: "scatter_nd_add(Tensor x, Tensor index, Tensor updates) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "scatter_nd_add", Export: exportGatherND}},
	Takes:     declare.Takes{"updates": declare.LikeX},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		shape, err := addressedShape(m, m.Type("updates").Rank())
		return cmp.Or(err, infermeta.WantShape(m, "updates", shape...))
	},
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		o.Match("updates", addressedDims(o, o.Type("updates").Rank())...)
	},
	Kernels: onHost(tensor.Numbers, func(c *op.Call) error {
		rows, width, err := addressedRows(c)
		write{rows: rows, width: width, merge: add}.over(c, c.Tensor("x"), c.Tensor("updates"))
		return err
	}),
	Gradient: gradScatterNDAdd,
}

var gradScatterNDAdd = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out"))
	r.Give("updates", r.D("out").Apply("gather_nd", r.In("index")))
})

var indexAdd = declare.Op{
	Signature: "index_add(Tensor x, Tensor index, Tensor add_value, int axis = 0) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "index_add", Export: exportAlongAxis("Index")}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		axis, err := axisOf(m, "x")
		count, errIndex := listShape(m, "index")
		if err = cmp.Or(err, errIndex); err != nil {
			return err
		}
		return infermeta.WantShape(m, "add_value", infermeta.With(m.Shape("x"), axis, count.Len())...)
	},
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		o.Match("add_value", symbolic.With(o.Dims("x"), o.Int("axis"), dim.Product(listDims(o, "index")...))...)
	},
	Kernels: onHost(tensor.Numbers, func(c *op.Call) error {
		axis := along(c.Shape("x"), c.Int("axis"))
		picked, err := positions(c.Ints("index"), axis.Extent)
		write{rows: rowsAlong(axis, picked), width: axis.Inner, merge: add}.over(c, c.Tensor("x"), c.Tensor("add_value"))
		return err
	}),
	Gradient: gradIndexAdd,
}

var gradIndexAdd = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.D("out"))
	r.Give("add_value", r.D("out").Apply("gather", r.In("index").ReshapeTo(-1), r.Int("axis")))
})

var indexPut = declare.Op{
	Signature: "index_put(Tensor x, Tensor[] indices, Tensor value, bool accumulate = false) -> out",
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "index_put", Names: op.Names{"x": "x", "indices": "indices", "value": "value", "out": "out"}}},
	InferMeta: inferIndexPut,
	Symbolic: func(o *symbolic.Op) {
		symbolic.Unchanged(o)
		rest := o.Dims("x")
		for _, index := range o.Operands("indices") {
			taken := 1
			if index.Type.DType == tensor.Bool {
				taken = len(index.Dims)
				o.UnifyAll(rest[:taken], index.Dims)
			}
			rest = rest[taken:]
		}
	},
	Kernels:  onHost(tensor.AllDTypes, runIndexPut),
	Gradient: gradIndexPut,
}

// inferIndexPut checks the indices, which take the axes of x in turn: one for integers, and for a mask as many as it has.
func inferIndexPut(m *op.Meta) error {
	m.SetLike("out", "x")
	rest := m.Shape("x")
	for i, index := range m.Types("indices") {
		switch rank := index.Rank(); {
		case index.DType == tensor.Bool && rank <= len(rest) && index.Shape.Admits(rest[:rank]):
			rest = rest[rank:]
		case infermeta.Indices.Has(index.DType) && len(rest) > 0:
			rest = rest[1:]
		default:
			return fmt.Errorf("indices[%d] is %v, want integers or a mask for the remaining dimensions %v", i, index, rest)
		}
	}
	return nil
}

func runIndexPut(c *op.Call) error {
	rows, shape, rest, err := indexedRows(c.Shape("x"), c.Tensors("indices"))
	if err != nil {
		return err
	}
	shape = slices.Concat(shape, rest)
	if !infermeta.BroadcastsTo(c.Shape("value"), shape) {
		return fmt.Errorf("value has the shape %v, want one that broadcasts to %v", c.Shape("value"), shape)
	}
	w := write{rows: rows, width: rest.Len(), merge: replace}
	if c.Bool("accumulate") {
		w.merge = add
	}
	w.over(c, c.Tensor("x"), strided.Spread(c.Tensor("value"), shape))
	return nil
}

// indexedRows returns the rows of x that the indices pick together, the shape that they broadcast to, and that of a row.
func indexedRows(x tensor.Shape, indices []*tensor.Tensor) (rows []int, shape, rest tensor.Shape, err error) {
	lists, shapes, sizes := make([][]int, len(indices)), make([]tensor.Shape, len(indices)), make([]int, len(indices))
	for i, index := range indices {
		if index.DType() == tensor.Bool {
			lists[i] = trueElements(index)
			shapes[i], sizes[i], x = tensor.Shape{len(lists[i])}, index.Len(), x[len(index.Shape()):]
			continue
		}
		shapes[i], sizes[i], x = index.Shape(), x[0], x[1:]
		if lists[i], err = positions(index.Ints(), sizes[i]); err != nil {
			return nil, nil, nil, err
		}
	}
	if shape, err = infermeta.Broadcast(shapes...); err != nil {
		return nil, nil, nil, err
	}
	if _, err = shape.Bytes(tensor.Int64); err != nil {
		return nil, nil, nil, err
	}
	if len(lists) == 0 {
		rows = []int{0}
	}
	for i, list := range lists {
		if len(list) != shape.Len() {
			list = strided.Spread(tensor.Must(tensorOf(list).Reshape(shapes[i]...)), shape).Ints()
		}
		if i == 0 {
			rows = list
			continue
		}
		for j, position := range list {
			rows[j] = rows[j]*sizes[i] + position
		}
	}
	return rows, shape, x, nil
}

var gradIndexPut = adjoint.Of(func(r adjoint.Rule) {
	d, value := r.D("out"), r.In("value")
	r.Give("x", r.With(ir.Named{"x": d, "value": value.Zeros()}))
	var coordinates []prim.Term
	for _, index := range r.In("indices").Items() {
		if index.DType() == tensor.Bool {
			coordinates = append(coordinates, index.Apply("nonzero").Apply("unstack", 1, index.Rank()).Items()...)
		} else {
			coordinates = append(coordinates, index.As(tensor.Int64))
		}
	}
	written := d.Apply("gather_nd", r.Build("broadcast_tensors", coordinates).Apply("stack", -1))
	r.Give("value", written.SumTo(value, written.Value.Type.Shape))
})
