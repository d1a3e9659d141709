// Package index declares the ops that read, write, sort and count elements by their indices.
package index

import "github.com/pir/pir/core/op"

// Defs returns the family's declarations.
func Defs() []op.Def {
	return []op.Def{embedding}
}
