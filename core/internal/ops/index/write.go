package index

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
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
		w.inRuns(m, func(first int, rows []int) { kernel.Place(out.Bytes(), from[first*size:], rows, size) })
	case tensor.Complexes.Has(dtype):
		w.width *= 2 // the ops that take complex numbers only add them, which goes part by part
		w.into(m, parts(out), parts(updates.As(dtype)))
	case dtype == tensor.Float32:
		mergeRows[float32](m, w, out, updates)
	case tensor.Floats.Has(dtype):
		mergeRows[float64](m, w, out, updates)
	default:
		mergeRows[int64](m, w, out, updates)
	}
}

// inRuns hands over the rows in runs, with a checkpoint after each, and says which update comes first in a run.
func (w write) inRuns(m *pace.Meter, do func(first int, rows []int)) {
	length := max(1, parallel.Interval/w.width)
	for first := 0; first < len(w.rows); first += length {
		rows := w.rows[first:min(first+length, len(w.rows))]
		do(first, rows)
		m.Spend(len(rows) * w.width)
	}
}

// parts returns the real and imaginary parts of complex numbers, in the same memory.
func parts(t *tensor.Tensor) *tensor.Tensor {
	return tensor.Must(tensor.FromBytes(infermeta.RealOf(t.DType()), t.Bytes(), t.Len(), 2))
}

type mergeable interface{ int64 | float32 | float64 }

func mergeRows[T mergeable](m *pace.Meter, w write, out, updates *tensor.Tensor) {
	merging := out.As(tensor.DTypeOf[T]())
	values, incoming, set := tensor.Values[T](merging), tensor.Values[T](updates), kernel.Chosen()
	var counts []int
	if w.forget || w.merge == average {
		counts = memory.Make[int](len(values) / w.width)
	}
	w.inRuns(m, func(first int, rows []int) {
		if w.width == 1 && w.merge == add && counts == nil {
			addElements(values, incoming[first:], rows)
			return
		}
		for i, row := range rows {
			to, from := values[row*w.width:][:w.width], incoming[(first+i)*w.width:][:w.width]
			if counts != nil {
				if counts[row]++; counts[row] == 1 && w.forget {
					copy(to, from)
					continue
				}
			}
			mergeRow(set, w.merge, to, from)
		}
	})
	for i := 0; w.merge == average && i < len(values); i++ {
		count := counts[i/w.width]
		if !w.forget {
			count++
		}
		values[i] /= T(max(count, 1))
	}
	if merging != out {
		_ = out.CopyFrom(merging) // Their lengths are equal.
	}
}

func addElements[T mergeable](values, updates []T, places []int) {
	for i, at := range places {
		values[at] += updates[i]
	}
}

var mergeOpcodes = [...]driver.Opcode{add: driver.Add, average: driver.Add, multiply: driver.Mul, greatest: driver.Max, least: driver.Min}

func mergeRow[T mergeable](set kernel.Set, how merge, to, from []T) {
	const worthACall = 16
	if singles, ok := any(to).([]float32); ok && len(to) >= worthACall {
		updates, _ := any(from).([]float32)
		kernel.LoopsOf[float32](set).Operate(mergeOpcodes[how], singles, singles, updates, nil)
		return
	}
	for i, update := range from {
		to[i] = merged(how, to[i], update)
	}
}

func merged[T mergeable](how merge, old, update T) T {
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
