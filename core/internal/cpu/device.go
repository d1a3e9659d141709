// Package cpu is the device that runs steps on the processor. It cuts each step into parts for the pool of
// workers, and leaves the inner loops to package kernel.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Device implements [driver.Device].
type Device struct {
	threads int
}

// New returns a device that spreads each step over at most the given number of threads.
// Zero, or more than GOMAXPROCS, means GOMAXPROCS.
func New(threads int) (*Device, error) {
	if threads < 0 {
		return nil, fmt.Errorf("the number of threads is %d; want 1 or more, or 0 for every core", threads)
	}
	if cores := runtime.GOMAXPROCS(0); threads == 0 || threads > cores {
		threads = cores
	}
	return &Device{threads: threads}, nil
}

// Prepare implements [driver.Device].
func (d *Device) Prepare(step driver.Step, constants driver.Constants) (driver.Task, error) {
	return nil, fmt.Errorf("the CPU cannot run the step %s", step.Describe())
}

func unsupported(step driver.Step, dtype tensor.DType) error {
	return fmt.Errorf("the CPU cannot run the step %s in %v", step.Describe(), dtype)
}
