// Package create declares the create ops.
package create

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return nil }
