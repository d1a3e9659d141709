package index

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var unique = declare.Op{
	Signature: "unique(Tensor x, bool return_index = false, bool return_inverse = false, bool return_counts = false, " +
		"int[] axis = {}, DataType dtype = int64, bool is_sorted = false) -> out, indices, inverse, counts",
	Legacy: []declare.Legacy{
		{Type: "unique", Names: op.Names{"inverse": "Index"}, Export: exportUnique},
		{Type: "unique_with_counts", Names: op.Names{"inverse": "Index", "counts": "Count"}},
	},
	InferMeta: func(m *op.Meta) error {
		if m.Bool("return_index") {
			m.Set("indices", m.DataType("dtype"), infermeta.UnknownShape(1))
		}
		return inferUnique(m, "inverse")
	},
	Kernels: onHost(sortable, runUnique),
	Save:    saveUnique,
}

// saveUnique allows for Paddle 3, which always sorts, and gives only the results that are asked for.
func saveUnique(b *ir.Builder, in *op.Args) ir.Named {
	if !in.Bool("is_sorted") {
		b.Fail(errors.New("is_sorted is false, and Paddle 3 always sorts"))
	}
	used := func(result string) bool { return in.Op.Result(in.Schema.ResultIndex(result)).NumUses() > 0 }
	return ir.Named{
		"return_inverse": in.Bool("return_inverse") || used("inverse"),
		"return_counts":  in.Bool("return_counts") || used("counts"),
	}
}

// exportUnique knows that Paddle 2.6.2 does much only when it sorts. To count without sorting it has unique_with_counts.
func exportUnique(in *op.Args, m *legacy.Export) {
	used := func(slot string) bool { return m.Outputs[slot] != nil && m.Outputs[slot].NumUses() > 0 }
	switch {
	case in.Bool("is_sorted"):
	case len(in.Ints("axis")) > 0 || used("Indices"):
		m.Refuse("its unique takes an axis, and gives the first indices, only when it sorts")
	case used("Counts"):
		m.Type, m.Outputs["Count"] = "unique_with_counts", m.Outputs["Counts"]
		m.Attrs = ir.Attrs{"dtype": m.Attrs["dtype"]}
	}
}

var uniqueConsecutive = declare.Op{
	Signature: "unique_consecutive(Tensor x, bool return_inverse = false, bool return_counts = false, " +
		"int[] axis = {}, DataType dtype = int64) -> out, index, counts",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "unique_consecutive"}},
	InferMeta: func(m *op.Meta) error { return inferUnique(m, "index") },
	Kernels: onHost(sortable, func(c *op.Call) error {
		s := slabsOf(c)
		s.setResults(c, s.group(nil), "index")
		return nil
	}),
}

func inferUnique(m *op.Meta, inverse string) error {
	x, axis := m.Shape("x"), 0
	if len(m.Ints("axis")) == 0 || len(x) == 0 {
		x = tensor.Shape{x.Len()}
	} else {
		axes, err := infermeta.Axes(m.Ints("axis"), len(x))
		if err != nil {
			return err
		}
		axis = axes[0]
	}
	m.Set("out", m.DType("x"), infermeta.With(x, axis, tensor.Unknown))
	m.Set(inverse, m.DataType("dtype"), x[axis:axis+1])
	m.Set("counts", m.DataType("dtype"), infermeta.UnknownShape(1))
	if dtype := m.DataType("dtype"); !infermeta.Indices.Has(dtype) {
		return fmt.Errorf("dtype is %v, want %v", dtype, infermeta.Indices)
	}
	return nil
}

func runUnique(c *op.Call) error {
	s := slabsOf(c)
	g := s.group(s.sorted())
	if !c.Bool("is_sorted") {
		g = g.byFirstSlab()
	}
	if s.setResults(c, g, "inverse"); c.Bool("return_index") {
		c.Set("indices", tensorOf(g.firsts))
	}
	return nil
}

// slabs sees a tensor as a list of slabs along an axis: its elements, if the op names no axis.
type slabs struct {
	driver.Axis
	keys  []int64
	shape tensor.Shape
	axis  int
	meter *pace.Meter
}

func slabsOf(c *op.Call) slabs {
	x := c.Tensor("x")
	s := slabs{keys: keysOf(c, x), shape: tensor.Shape{x.Len()}, meter: pace.Of(c)}
	if axes, rank := c.Ints("axis"), len(x.Shape()); len(axes) > 0 && rank > 0 {
		s.shape, s.axis = x.Shape(), (axes[0]+rank)%rank
	}
	s.Axis = along(s.shape, s.axis)
	return s
}

// sorted lists the slabs in rising order.
func (s *slabs) sorted() []order.Entry {
	entries := memory.Make[order.Entry](s.Extent)
	if len(s.keys) == s.Extent {
		order.Load(s.meter, entries, s.keys, 1, false)
		order.Sort(s.meter, entries)
		return entries
	}
	for i := range entries {
		entries[i].Position = i
	}
	slices.SortFunc(entries, func(a, b order.Entry) int { return s.compare(a.Position, b.Position) })
	return entries
}

func (s *slabs) compare(a, b int) int {
	for first := 0; first < len(s.keys); first += s.Extent * s.Inner {
		s.meter.Spend(s.Inner)
		if sign := slices.Compare(s.keys[first+a*s.Inner:][:s.Inner], s.keys[first+b*s.Inner:][:s.Inner]); sign != 0 {
			return sign
		}
	}
	return 0
}

// groups are sets of equal slabs.
type groups struct {
	// firsts and counts have the lowest slab and the size of each group, and of has the group of each slab.
	firsts     []int
	counts, of []int64
}

// group cuts a list of slabs, or if that is nil all of them in order, wherever one differs from the one before.
func (s *slabs) group(list []order.Entry) groups {
	slabAt := func(i int) int {
		if list == nil {
			return i
		}
		return list[i].Position
	}
	g, count, single := groups{of: memory.Make[int64](s.Extent)}, 0, len(s.keys) == s.Extent
	for i := range s.Extent {
		s.meter.Spend(1)
		slab, before := slabAt(i), slabAt(max(i-1, 0))
		if i == 0 || single && s.keys[slab] != s.keys[before] || !single && s.compare(slab, before) != 0 {
			count++
		}
		g.of[slab] = int64(count - 1)
	}
	g.firsts, g.counts = memory.Make[int](count), memory.Make[int64](count)
	for slab, group := range slices.Backward(g.of) {
		g.firsts[group] = slab
		g.counts[group]++
	}
	return g
}

// byFirstSlab numbers the groups again, in the order in which they appear.
func (g groups) byFirstSlab() groups {
	met := groups{of: g.of}
	for slab, group := range g.of {
		if first := g.firsts[group]; first < slab {
			met.of[slab] = met.of[first]
			continue
		}
		met.of[slab] = int64(len(met.firsts))
		met.firsts, met.counts = append(met.firsts, slab), append(met.counts, g.counts[group])
	}
	return met
}

// setResults gives the first slab of each group, each slab's group and the groups' sizes.
func (s *slabs) setResults(c *op.Call, g groups, inverse string) {
	takeRows(c, c.Allocate("out", infermeta.With(s.shape, s.axis, len(g.firsts))...), c.Tensor("x"), rowsAlong(s.Axis, g.firsts), s.Inner)
	c.Set(inverse, tensor.Vector(g.of...))
	c.Set("counts", tensor.Vector(g.counts...))
}
