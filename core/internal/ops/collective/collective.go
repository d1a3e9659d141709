// Package collective declares the collective ops.
package collective

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
