//go:build linux && !race

package core_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// mutant is a copy of a model and its inputs with a few things changed.
type mutant struct {
	*core.Model
	inputs  feeds
	random  *rand.Rand
	changes string
	// legacyFile, unless it is nil, is to be loaded in place of the program.
	legacyFile []byte
}

func (m *mutant) changeProgram() {
	for range pick(m, 1, 1, 2, 3) {
		pick(m, m.changeAttribute, m.changeAttribute, m.changeAttribute, m.changeArray, m.changeArray, m.changeOperand)()
	}
}

// changeLegacyFile changes an attribute or a slot of a legacy op, or a variable's shape, for the translator to meet.
func (m *mutant) changeLegacyFile(t *testing.T, fsys fs.FS) {
	data, err := fs.ReadFile(fsys, m.GraphFile)
	require.NoError(t, err)
	program, err := programdesc.Read(data)
	require.NoError(t, err)
	var changes []func()
	for _, block := range program.Blocks {
		for _, v := range block.Vars {
			changes = append(changes, func() {
				v.Type.Dims = changedList(m, v.Type.Dims, func(int) int { return m.integer() })
				m.note(v.Name, v.Type.Dims)
			})
		}
		for _, o := range block.Ops {
			changes = append(changes, m.legacyChanges(o)...)
		}
	}
	pick(m, changes...)()
	m.legacyFile = programdesc.Write(program)
}

func (m *mutant) legacyChanges(o *programdesc.Op) (changes []func()) {
	for _, name := range slices.Sorted(maps.Keys(o.Attrs)) {
		if attr := o.Attrs[name]; !strings.HasPrefix(name, "op_") {
			changes = append(changes, func() {
				attr.Value = m.changed(attr.Value)
				o.Attrs[name] = attr
				m.note(o.Type+" "+name, attr.Value)
			})
		}
	}
	for _, slots := range []programdesc.Slots{o.Inputs, o.Outputs} {
		for _, name := range slots.Names() {
			changes = append(changes, func() {
				slots[name] = pick(m, nil, slices.Repeat(slots[name], 2))
				m.note(o.Type+" "+name, slots[name])
			})
		}
	}
	return changes
}

func pick[T any](m *mutant, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *mutant) note(what string, value any) {
	m.changes += fmt.Sprintf(" %s = %.200v;", what, fmt.Sprint(value))
}

func (m *mutant) integer() int {
	return pick(m, 0, 0, -1, -1, 1, 2, 3, -2, -7, 33, 1000, 1<<16, 1<<26, 1<<30, math.MaxInt32, math.MinInt32, 1<<32, 1<<62, 1<<62+1, math.MaxInt64, math.MinInt64)
}

func (m *mutant) number() float64 {
	return pick(m, float64(m.integer()), float64(m.integer()), 0.5, 1e-9, -1e-30, 1e30, math.Inf(1), math.Inf(-1), math.NaN())
}

func (m *mutant) dtype() tensor.DType { return tensor.DType(m.random.IntN(int(tensor.Complex128) + 1)) }

// changeAttribute leaves alone the attributes that nothing reads, and those that only name things.
func (m *mutant) changeAttribute() {
	var changes []func()
	for o := range m.Body.Walk() {
		for _, name := range slices.Sorted(maps.Keys(o.Attrs)) {
			if schema := m.Registry.Lookup(o.Name); schema != nil && schema.Param(name) != nil && !slices.Contains([]string{"name", "place", "col"}, name) {
				changes = append(changes, func() {
					o.Attrs[name] = m.changed(o.Attrs[name])
					m.note(o.Name+" "+name, o.Attrs[name])
				})
			}
		}
	}
	if len(changes) > 0 {
		pick(m, changes...)()
	}
}

func (m *mutant) changed(attr ir.Attr) ir.Attr {
	switch a := attr.(type) {
	case ir.Bool:
		return !a
	case ir.Float32, ir.Float64:
		return ir.Float64(m.number())
	case ir.String:
		return pick(m, "", "NHWC", "NCDHW", "SAME", "VALID", a+a)
	case ir.DataType:
		return ir.DataType(m.dtype())
	case ir.IntArray:
		return ir.IntArray(changedList(m, a, func(int) int { return m.integer() }))
	case ir.Array:
		return ir.Array(changedList(m, a, m.changed))
	}
	return ir.Int64(m.integer())
}

// changedList changes a list's length, one of its items or all of them.
func changedList[T any](m *mutant, list []T, change func(T) T) []T {
	if len(list) == 0 {
		return slices.Repeat([]T{change(*new(T))}, pick(m, 1, 2, 4))
	}
	list, at := slices.Clone(list), m.random.IntN(len(list))
	switch m.random.IntN(8) {
	case 0:
		return list[:at]
	case 1:
		return append(list, list[at:]...)
	case 2, 3:
		return slices.Repeat([]T{change(list[at])}, len(list))
	}
	list[at] = change(list[at])
	return list
}

// changeOperand makes an op read nothing, or the result of another op before it.
func (m *mutant) changeOperand() {
	o := pick(m, slices.Collect(m.Body.Walk())...)
	choices := []*ir.Value{nil}
	for before := o.Prev(); before != nil; before = before.Prev() {
		choices = append(choices, before.Results()...)
	}
	if len(o.Operands()) > 0 {
		i := m.random.IntN(len(o.Operands()))
		o.SetOperand(i, pick(m, choices...))
		m.note(fmt.Sprint(o.Name, " operand ", i), o.Operand(i) != nil)
	}
}

// changeArray changes an input, along with its feed's declaration, or a weight.
func (m *mutant) changeArray() {
	arrays := pick(m, m.inputs, m.inputs, m.inputs, m.Params)
	if len(arrays) == 0 {
		m.changeAttribute()
		return
	}
	name := pick(m, slices.Sorted(maps.Keys(arrays))...)
	changed := pick(m, m.withOtherValues, m.withOtherShape)(arrays[name])
	arrays[name] = changed
	m.note(name, changed)
	for o := range m.Body.Ops() {
		if o.Attrs["name"] == ir.String(name) && len(o.Operands()) == 0 {
			o.Result(0).Type = ir.TensorOf(changed.DType(), changed.Shape()...)
			if o.Attrs["shape"] != nil {
				o.Attrs["shape"], o.Attrs["dtype"] = ir.IntArray(changed.Shape()), ir.DataType(changed.DType())
			}
		}
	}
}

func (m *mutant) withOtherValues(t *tensor.Tensor) *tensor.Tensor {
	values := tensor.Vector(changedList(m, tensor.Values[float64](t), func(float64) float64 { return m.number() })...)
	if tensor.Ints.Has(t.DType()) {
		values = tensor.Vector(changedList(m, tensor.Values[int64](t), func(int64) int64 { return int64(m.integer()) })...)
	}
	changed := t.Clone()
	if err := changed.CopyFrom(values); err != nil { // their number has changed
		return t.As(max(m.dtype(), tensor.Bool))
	}
	return changed
}

// withOtherShape also makes empty arrays whose other dimensions are huge.
func (m *mutant) withOtherShape(t *tensor.Tensor) *tensor.Tensor {
	shape := tensor.Shape(changedList(m, t.Shape(), func(d int) int { return pick(m, 0, 0, 1, d+1, 2*d, max(d-1, 0)) }))
	if shape.Len() == 0 && m.random.IntN(2) == 0 {
		if at := m.random.IntN(len(shape)); shape[at] != 0 {
			shape[at] = 1 << 28
		}
	}
	if _, err := shape.Bytes(t.DType()); err != nil || shape.Len() > 1<<16 {
		return t
	}
	changed := tensor.Must(tensor.Zeros(t.DType(), shape...))
	copy(changed.Bytes(), t.Bytes())
	if divided, err := changed.WithLoD(t.LoD()...); err == nil {
		return divided
	}
	return changed
}
