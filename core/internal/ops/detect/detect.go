// Package detect declares the detect ops.
package detect

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
