package core

import "github.com/pir/pir/internal/driver"

// Device is hardware beside the CPU. The gpu package opens one.
type Device interface {
	// Accelerator is for this package alone.
	Accelerator() driver.Accelerator
}
