// Package nn declares the nn ops.
package nn

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
