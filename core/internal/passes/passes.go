// Package passes holds the built-in passes, and the order in which a session applies them.
package passes

import (
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/rewrite"
)

// Functionalize makes in-place ops plain. Every other pass needs it to have run.
var Functionalize = rewrite.Pass{Name: "functionalize", Run: func(c *rewrite.Context) error {
	if err := control.Functionalize(c.Program, c.Registry); err != nil {
		return err
	}
	return c.Program.Infer(c.Registry)
}}

// Required returns the passes without which a program cannot run.
func Required() []rewrite.Pass { return []rewrite.Pass{expand} }

// Optimize returns the passes of a session, in order.
func Optimize() []rewrite.Pass {
	return []rewrite.Pass{expand, DeadCode}
}

// All returns every pass that can be asked for by name.
func All() []rewrite.Pass { return append([]rewrite.Pass{Functionalize}, Optimize()...) }
