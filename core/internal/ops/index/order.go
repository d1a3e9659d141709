package index

import (
	"math"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// nanKey is the key of every NaN: as in Paddle, it sorts after infinity.
const nanKey = math.MaxInt64

// keysOf returns integers that compare as the elements of t do, so that one sort serves every dtype.
// The caller must not change them.
func keysOf(c *op.Call, t *tensor.Tensor) []int64 {
	if !tensor.Floats.Has(t.DType()) {
		return tensor.Values[int64](t)
	}
	keys, values := memory.Make[int64](t.Len()), tensor.Values[float64](t)
	c.For(len(keys), 1, func(start, end int) {
		for i := start; i < end; i++ {
			keys[i] = keyOf(values[i])
		}
	})
	return keys
}

func keyOf(value float64) int64 {
	switch magnitude := int64(math.Float64bits(math.Abs(value))); {
	case math.IsNaN(value):
		return nanKey
	case value < 0:
		return -magnitude
	default:
		return magnitude
	}
}

// An entry is an element of a lane: a line of elements along one axis.
type entry struct {
	key      int64
	position int
}

// chooseAlong fills the results out and indices with the entries that choose picks from each lane of x.
func chooseAlong(c *op.Call, descending bool, choose func(m *pace.Meter, lane []entry) []entry) error {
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
		lane, m := memory.Make[entry](axis.Extent), pace.Of(c)
		for i := start; i < end; i++ {
			outer, inner := i/axis.Inner, i%axis.Inner
			first := outer*axis.Extent*axis.Inner + inner
			for position := range lane {
				m.Spend(1)
				lane[position] = entry{keys[first+position*axis.Inner] ^ flip, position}
			}
			chosen := choose(m, lane)
			for j, e := range chosen {
				m.Spend(1)
				at := (outer*len(chosen)+j)*axis.Inner + inner
				indices[at], elements[at] = int64(e.position), first+e.position*axis.Inner
			}
		}
	})
	takeRows(c, out, x, elements, 1)
	return nil
}
