// Package pace passes checkpoints in the work of a host kernel that op.Call.For cannot cut into parts, such as a sort.
package pace

import "github.com/pir/pir/core/op"

// interval is the work, in elements touched, between two checkpoints.
const interval = 1 << 15

// A Meter counts the work of one goroutine.
type Meter struct {
	call  *op.Call
	spent int
}

// Of returns a meter for a kernel's call.
func Of(c *op.Call) *Meter { return &Meter{call: c} }

// Spend counts work, in elements touched. It may end the kernel, as op.Call.Checkpoint does.
func (m *Meter) Spend(work int) {
	if m.spent += work; m.spent >= interval {
		m.checkpoint()
	}
}

func (m *Meter) checkpoint() {
	m.spent = 0
	m.call.Checkpoint()
}

// Comparing returns a comparison with which a sort of package slices passes checkpoints.
func Comparing[T any](c *op.Call, compare func(a, b T) int) func(a, b T) int {
	m := Of(c)
	return func(a, b T) int {
		m.Spend(1)
		return compare(a, b)
	}
}
