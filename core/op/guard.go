package op

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/memory"
)

// ErrNotKnown is the error of reading an operand's contents before they are known.
var ErrNotKnown = errors.New("is not known until the program runs")

// Guard calls a function of a declaration. The failure of an accessor of [Args], or any other panic, becomes the error.
func Guard(call func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort.Cause:
			err = cause.Err
		default:
			err = cmp.Or(memory.Exhausted(cause), fmt.Errorf("cannot take these arguments: %v", cause))
		}
	}()
	return call()
}
