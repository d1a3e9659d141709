package core

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Port is an input or an output of a model.
type Port struct {
	Name  string
	DType tensor.DType
	// Shape is as declared or inferred. As in Paddle, a session holds an input only to its rank,
	// unless [Model.FixInput] has set its sizes.
	Shape tensor.Shape
}

// String writes the port as "x: float32[-1, 3]".
func (p Port) String() string { return p.Name + ": " + p.DType.String() + p.Shape.String() }

// Inputs returns the feeds, in Paddle's order.
func (m *Model) Inputs() []Port { return ports(m.ends(op.Feed)) }

// Outputs returns the fetches, in the order of a run's results.
func (m *Model) Outputs() []Port { return ports(m.ends(op.Fetch)) }

// ends returns the feed or fetch ops by their column. Those without one keep the program's order.
func (m *Model) ends(trait op.Traits) []*ir.Op {
	var found []*ir.Op
	for o := range m.Body.Ops() {
		if schema := m.Registry.Lookup(o.Name); schema != nil && schema.Traits.Has(trait) && o.Result(0) != nil {
			found = append(found, o)
		}
	}
	slices.SortStableFunc(found, func(a, b *ir.Op) int { return cmp.Compare(column(a), column(b)) })
	return found
}

func column(o *ir.Op) int {
	n, _ := attrconv.Int(cmp.Or(o.Attrs["col"], o.Attrs["index"]))
	return n
}

func ports(ends []*ir.Op) []Port {
	all := make([]Port, len(ends))
	for i, o := range ends {
		all[i] = port(o)
	}
	return all
}

func port(end *ir.Op) Port {
	name, _ := end.Attrs["name"].(ir.String)
	v := end.Result(0)
	return Port{Name: cmp.Or(string(name), v.Name), DType: v.Type.DType, Shape: slices.Clone(v.Type.Shape)}
}

// declareShape changes the shape that a feed op declares.
func declareShape(feed *ir.Op, shape tensor.Shape) {
	v := feed.Result(0)
	v.Type = ir.TensorOf(v.Type.DType, shape...)
	if feed.Attrs["shape"] != nil {
		feed.Attrs["shape"] = ir.IntArray(shape)
	}
}

// newFeed makes readers of v read a new feed instead, and returns its op.
func (m *Model) newFeed(v *ir.Value, name string) *ir.Op {
	attrs := ir.Attrs{"name": ir.String(name), "shape": ir.IntArray(v.Type.Shape), "dtype": ir.DataType(v.Type.DType), "place": ir.Place{}}
	feed := ir.NewOp("pd_op.data", nil, attrs, v.Type.Bare())
	m.Body.Insert(feed, v.Op())
	v.ReplaceWith(feed.Result(0))
	return feed
}
