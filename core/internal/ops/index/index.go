// Package index declares the index ops.
package index

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
