package hub

import (
	"testing"
	"time"
)

func init() { firstPause = time.Millisecond }

// Hurry shortens the silence that is allowed. It forgets silences afterwards, since a new hub may get the same port.
func Hurry(t *testing.T) {
	usual := patience
	patience = time.Second
	t.Cleanup(func() {
		patience = usual
		silences.Clear()
	})
}
