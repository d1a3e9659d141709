package legacy

import (
	"fmt"

	"github.com/pir/pir/core/ir"
)

// Export is one PIR op on its way into a ProgramDesc. A hook gets the legacy op that the declared names give.
// It may change that, or build other ops with B and call Replace. Whatever it builds is written first.
type Export struct {
	B *ir.Builder
	// Type is the legacy op's name. If it is empty nothing is written, and the results are only declared.
	Type string
	// Inputs holds the tensor, vector or array in each input slot, and in each attribute that names variables.
	Inputs map[string]*ir.Value
	// Outputs holds the result in each output slot. Required slots that are left out get unused variables.
	Outputs map[string]*ir.Value
	// Attrs holds the attributes, in any width. Those that are left out take Paddle's defaults.
	Attrs ir.Attrs
	// Previous holds what the variable in an output slot must start with, for an op that changes only a part.
	Previous map[string]*ir.Value
	// Unwritten holds the operands, attributes and results that matter and have no place in the legacy op.
	// The op is refused unless the hook deals with each, and says so with Handle.
	Unwritten map[string]bool
	// Replacements are the values that stand for the op's results, if Replace was called.
	Replacements []*ir.Value
	// Nested says that the hook itself built this op, in order to do more with its result.
	Nested bool
	// Constant reports whether a value's contents are the same whatever is fed.
	Constant func(v *ir.Value) bool
}

// Handle says that the hook has dealt with these names of the signature.
func (m *Export) Handle(names ...string) {
	for _, name := range names {
		delete(m.Unwritten, name)
	}
}

// Replace drops the op in favour of values that the hook has built, one for each result that is read.
func (m *Export) Replace(results ...*ir.Value) { m.Replacements = results }

// Refuse says why Paddle 2.6.2 could not give the op's answer.
func (m *Export) Refuse(format string, args ...any) { m.B.Fail(fmt.Errorf(format, args...)) }
