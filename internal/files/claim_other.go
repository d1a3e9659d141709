//go:build !linux && !darwin && !freebsd

package files

// claim takes only a stage that was just made: without locks, one that was left looks like one in use.
func claim(_ string, made bool) (unlock func()) {
	if !made {
		return nil
	}
	return func() {}
}
