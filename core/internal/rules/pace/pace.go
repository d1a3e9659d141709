// Package pace passes checkpoints in the work of a host kernel that op.Call.For cannot cut into parts, such as a sort.
package pace

import (
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/op"
)

// A Meter counts the work of one goroutine. It may end the kernel, as op.Call.Checkpoint does.
type Meter = parallel.Meter

// Of returns a meter for a kernel's call.
func Of(c *op.Call) *Meter { return &Meter{Context: c.Context()} }

// Comparing returns a comparison with which a sort of package slices passes checkpoints.
func Comparing[T any](c *op.Call, compare func(a, b T) int) func(a, b T) int {
	m := Of(c)
	return func(a, b T) int {
		m.Spend(1)
		return compare(a, b)
	}
}
