package files

import (
	"fmt"
	"os"
	"sync"
)

var written sync.Map

// WarnOnce writes a warning, unless this process has written the same before.
func WarnOnce(message string) {
	if _, repeated := written.LoadOrStore(message, true); !repeated {
		fmt.Fprintln(os.Stderr, "pir: warning:", message)
	}
}
