package index

import (
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// keysOf returns integers that compare as the elements of t do, so that one sort serves every dtype.
// The caller must not change them.
func keysOf(c *op.Call, t *tensor.Tensor) []int64 {
	if !tensor.Floats.Has(t.DType()) {
		return tensor.Values[int64](t)
	}
	keys, values := memory.Make[int64](t.Len()), tensor.Values[float64](t)
	c.For(len(keys), 1, func(start, end int) {
		for i := start; i < end; i++ {
			keys[i] = order.Key(values[i])
		}
	})
	return keys
}

// chooseAlong fills the results out and indices with the entries that choose picks from each lane of x.
func chooseAlong(c *op.Call, descending bool, choose func(m *pace.Meter, lane []order.Entry) []order.Entry) error {
	x, out, indices := c.Tensor("x"), c.Result("out"), op.Out[int64](c, "indices")
	if out.Len() == 0 {
		return nil
	}
	axis, keys, elements := along(x.Shape(), c.Int("axis")), keysOf(c, x), make([]int, out.Len())
	lanes, flip := axis.Outer*axis.Inner, int64(0)
	if descending {
		flip = -1
	}
	c.For(lanes, axis.Extent, func(start, end int) {
		lane, m := memory.Make[order.Entry](axis.Extent), pace.Of(c)
		for i := start; i < end; i++ {
			outer, inner := i/axis.Inner, i%axis.Inner
			first := outer*axis.Extent*axis.Inner + inner
			for position := range lane {
				m.Spend(1)
				lane[position] = order.Entry{Key: keys[first+position*axis.Inner] ^ flip, Position: position}
			}
			chosen := choose(m, lane)
			for j, e := range chosen {
				m.Spend(1)
				at := (outer*len(chosen)+j)*axis.Inner + inner
				indices[at], elements[at] = int64(e.Position), first+e.Position*axis.Inner
			}
		}
	})
	takeRows(c, out, x, elements, 1)
	return nil
}
