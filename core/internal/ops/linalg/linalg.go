// Package linalg declares the linalg ops.
package linalg

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def { return factorizations() }
