package main

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/gpu"
)

// deviceFlags belongs to the commands that run a model.
type deviceFlags struct {
	Device string `enum:"cpu,vulkan" default:"cpu" placeholder:"cpu|vulkan" help:"Where to run (default: ${default})."`
	GPU    string `name:"gpu" placeholder:"NAME" help:"Which GPU --device vulkan uses: its number, or a part of its name (default: the best)."`

	opened core.Device
}

// withDevice keeps the chosen device open during run.
func (f *deviceFlags) withDevice(c *console, run func() error) error {
	if f.Device == "cpu" {
		return run()
	}
	device, err := gpu.Open(gpu.Options{Choice: f.GPU})
	if err != nil {
		return fmt.Errorf("--device vulkan: %w", err)
	}
	c.logf("running on %v\n", device.Info())
	f.opened = device
	return errors.Join(run(), device.Close())
}
