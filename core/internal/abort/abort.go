// Package abort unwinds from an accessor to [Guard], so that declarations need not check each argument that they read.
// It also turns any other panic into an error.
package abort

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/pir/pir/core/internal/memory"
)

// ErrInternal is the error for a panic that nothing intended.
var ErrInternal = errors.New("internal error")

// Cause is the value of the panic.
type Cause struct{ Err error }

// With ends the function of a declaration that is running, with an error.
func With(format string, args ...any) { panic(Cause{fmt.Errorf(format, args...)}) }

// Guard calls a function of a declaration. A call of [With], or any other panic, becomes the error.
func Guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
	}()
	return call()
}

// Absorb, when deferred, stops the unwinding that [With] began, and drops its error. Other panics go on.
func Absorb() {
	if value := recover(); value != nil {
		if _, ok := value.(Cause); !ok {
			panic(value)
		}
	}
}

// Recovered returns the error that the value of a panic stands for. The deferred function that recovered it must be
// the caller, since only then does the stack still show where the panic began.
func Recovered(value any) error {
	if cause, ok := value.(Cause); ok {
		return cause.Err
	}
	if err := memory.Exhausted(value); err != nil {
		return err
	}
	return fmt.Errorf("%w: %v\n\n%s", ErrInternal, value, debug.Stack())
}

// Misfit marks an error of infer-meta, where operands do not fit an op, apart from those of kernels.
type Misfit struct{ Err error }

func (m Misfit) Error() string { return m.Err.Error() }

// Unwrap returns the cause.
func (m Misfit) Unwrap() error { return m.Err }
