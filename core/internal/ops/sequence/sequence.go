// Package sequence declares the sequence ops.
package sequence

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
