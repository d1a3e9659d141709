// Package abort unwinds from an accessor to op.Guard, so that declarations need not check each argument that they read.
package abort

import "fmt"

// Cause is the value of the panic.
type Cause struct{ Err error }

// With ends the function of a declaration that is running, with an error.
func With(format string, args ...any) { panic(Cause{fmt.Errorf(format, args...)}) }
