// Package legacy holds what an op's declaration needs in order to translate its ProgramDesc form.
package legacy

import (
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
)

// Import is one legacy op on its way into PIR. A hook gets it with Args filled in from the declared names.
// It may change Args and call Emit, or build other ops with B and call SetOutput.
// If it has done neither when it returns, the translator calls Emit. It reports errors through B.Fail.
type Import struct {
	B *ir.Builder
	// Type is the legacy op's name.
	Type string
	// Inputs holds the current values of the variables in each input slot, and in each attribute that names variables.
	Inputs map[string][]*ir.Value
	// Attrs holds the attributes as saved, over the declared legacy defaults. Lists are ir.Array.
	Attrs ir.Attrs
	// Declared holds the saved types of the variables in each output slot. They are only hints.
	Declared map[string][]ir.Type
	// OutputNames holds the names of the variables in each output slot.
	OutputNames map[string][]string
	// Previous returns what the variable in an output slot holds before the op, for an op that changes only a part.
	Previous func(slot string) *ir.Value
	// Version is that of the Paddle that saved the program: 2006002 for 2.6.2, and 0 if the file does not say.
	Version int64

	// Args are the arguments of the PIR op.
	Args ir.Named
	// Outputs holds the new values of the variables in each output slot.
	Outputs map[string][]*ir.Value
	// Emit adds the declared op with Args, and sets Outputs from its results. It returns nil after an error.
	Emit func() *ir.Op
}

// Input returns the first value in a slot, or nil.
func (m *Import) Input(slot string) *ir.Value { return first(m.Inputs[slot]) }

// Array returns the first value in a slot if that is a tensor array, or else nil.
func (m *Import) Array(slot string) *ir.Value {
	if v := m.Input(slot); v != nil && v.Type.Kind == ir.TensorArray {
		return v
	}
	return nil
}

// Output returns the first value that was set for a slot, or nil.
func (m *Import) Output(slot string) *ir.Value { return first(m.Outputs[slot]) }

// SetOutput gives the variables in a slot their new values.
func (m *Import) SetOutput(slot string, values ...*ir.Value) { m.Outputs[slot] = values }

// Items returns the items of a vector, for a slot that holds a list.
func (m *Import) Items(vector *ir.Value) []*ir.Value {
	items := make([]*ir.Value, len(vector.Type.Items))
	for i := range items {
		items[i] = m.B.Value(ir.SliceOp, vector, i)
	}
	return items
}

// Int returns an attribute, or 0.
func (m *Import) Int(name string) int { return orZero(attrconv.Int(m.Attrs[name])) }

// Bool returns an attribute, or false.
func (m *Import) Bool(name string) bool { return m.Int(name) != 0 }

// Float returns an attribute, or 0.
func (m *Import) Float(name string) float64 { return orZero(attrconv.Float(m.Attrs[name])) }

// Ints returns an attribute, or nothing.
func (m *Import) Ints(name string) []int { return orZero(attrconv.Ints(m.Attrs[name])) }

// Floats returns an attribute, or nothing.
func (m *Import) Floats(name string) []float64 { return orZero(attrconv.Floats(m.Attrs[name])) }

// Str returns an attribute, or "".
func (m *Import) Str(name string) string {
	s, _ := m.Attrs[name].(ir.String)
	return string(s)
}

// Values returns the list of numbers that an op keeps in the attribute values or, in older files, in one for each dtype.
func (m *Import) Values() ir.Array {
	for _, prefix := range [...]string{"", "fp32_", "fp64_", "int32_", "int64_", "bool_", "fp16_"} {
		if values := ir.AsArray(m.Attrs[prefix+"values"]); len(values) > 0 {
			return values
		}
	}
	return ir.Array{}
}

func orZero[T any](value T, _ bool) T { return value }

func first(values []*ir.Value) *ir.Value {
	if len(values) == 0 {
		return nil
	}
	return values[0]
}
