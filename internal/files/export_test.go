package files

import "errors"

// AfterStep has a function called after each change that a write makes to the disk.
func AfterStep(observe func()) { afterStep = observe }

// ForbidLinks makes the file system like one that has no symbolic links.
func ForbidLinks() { symlink = func(_, _ string) error { return errors.ErrUnsupported } }
