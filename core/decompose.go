package core

import (
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/rewrite"
)

// DecomposeOptions choose the ops to decompose. Names may leave out the dialect pd_op, and cover in-place forms too.
type DecomposeOptions struct {
	// Allow, unless it is empty, lists the only ops to decompose.
	Allow []string
	// Deny lists ops to keep, even if they are allowed.
	Deny []string
	// Strict makes it an error if a rule cannot take an op, say because its axis is known only at run time.
	// Otherwise the op stays, and the trace gets an event with a Note.
	Strict bool
}

// Decompose returns the pass that rewrites ops into primitives. With the zero options it is the pass named decompose.
func Decompose(options DecomposeOptions) rewrite.Pass {
	return passes.Decompose(options.Allow, options.Deny, options.Strict)
}
