package index

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// merge is how an update joins what is in its place already.
type merge uint8

const (
	replace merge = iota + 1
	add
	average
	multiply
	greatest
	least
)

// merges holds Paddle's names for them, which differ from op to op.
var merges = map[string]merge{
	"assign": replace, "add": add, "SUM": add, "mean": average, "MEAN": average, "mul": multiply, "multiply": multiply,
	"amax": greatest, "MAX": greatest, "amin": least, "MIN": least,
}

func wantMerge(m *op.Meta, name string) error {
	if merges[m.Str(name)] == 0 {
		return fmt.Errorf("%s is %q, want one of %q", name, m.Str(name), slices.Sorted(maps.Keys(merges)))
	}
	return nil
}

// A write sends rows of updates, one after another, to rows of a tensor.
type write struct {
	rows  []int
	width int
	merge merge
	// forget leaves out what a row held before its first update.
	forget bool
}

// over makes the result out a copy of x, and writes the updates to it.
func (w write) over(c *op.Call, x, updates *tensor.Tensor) {
	out := c.Result("out")
	copy(out.Bytes(), x.Bytes())
	w.into(pace.Of(c), out, updates)
}

func (w write) into(m *pace.Meter, out, updates *tensor.Tensor) {
	dtype := out.DType()
	switch {
	case w.width == 0 || len(w.rows) == 0:
	case w.merge == replace:
		size, from := w.width*dtype.Size(), updates.As(dtype).Bytes()
		for i, row := range w.rows {
			m.Spend(w.width)
			copy(out.Bytes()[row*size:][:size], from[i*size:])
		}
	case tensor.Complexes.Has(dtype):
		w.width *= 2 // the ops that take complex numbers only add them, which goes part by part
		w.into(m, parts(out), parts(updates.As(dtype)))
	case tensor.Floats.Has(dtype):
		mergeRows[float64](m, w, out, updates)
	default:
		mergeRows[int64](m, w, out, updates)
	}
}

// parts returns the real and imaginary parts of complex numbers, in the same memory.
func parts(t *tensor.Tensor) *tensor.Tensor {
	return tensor.Must(tensor.FromBytes(infermeta.RealOf(t.DType()), t.Bytes(), t.Len(), 2))
}

func mergeRows[T int64 | float64](m *pace.Meter, w write, out, updates *tensor.Tensor) {
	values, incoming := tensor.Values[T](out), tensor.Values[T](updates)
	counts := make([]int, len(values)/w.width)
	for i, row := range w.rows {
		m.Spend(w.width)
		to, from := values[row*w.width:][:w.width], incoming[i*w.width:][:w.width]
		if counts[row]++; counts[row] == 1 && w.forget {
			copy(to, from)
			continue
		}
		for j, update := range from {
			to[j] = merged(w.merge, to[j], update)
		}
	}
	for i := 0; w.merge == average && i < len(values); i++ {
		count := counts[i/w.width]
		if !w.forget {
			count++
		}
		values[i] /= T(max(count, 1))
	}
	copy(out.Bytes(), tensor.Vector(values...).As(out.DType()).Bytes())
}

func merged[T int64 | float64](how merge, old, update T) T {
	switch how {
	case multiply:
		return old * update
	case greatest:
		return max(old, update)
	case least:
		return min(old, update)
	default:
		return old + update
	}
}
