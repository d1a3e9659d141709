// Package abort unwinds from an accessor to [Guard], so that declarations need not check each argument that they read.
package abort

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/memory"
)

// Cause is the value of the panic.
type Cause struct{ Err error }

// With ends the function of a declaration that is running, with an error.
func With(format string, args ...any) { panic(Cause{fmt.Errorf(format, args...)}) }

// Guard calls a function of a declaration. A call of [With], or any other panic, becomes the error.
func Guard(call func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Cause:
			err = cause.Err
		default:
			err = cmp.Or(memory.Exhausted(cause), fmt.Errorf("cannot take these arguments: %v", cause))
		}
	}()
	return call()
}
