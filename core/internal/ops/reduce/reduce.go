// Package reduce declares the reduce ops.
package reduce

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
