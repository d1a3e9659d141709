package hub

import "time"

func init() { firstPause = time.Millisecond }

// ForgetSilences lets a new hub have the port of one that stayed silent.
func ForgetSilences() { silences.Clear() }
