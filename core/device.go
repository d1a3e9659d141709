package core

import (
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// Device is hardware beside the CPU. The gpu package opens one.
type Device interface {
	accelerated
}

type accelerated = hidden.Holder[driver.Hardware]

func acceleratorOf(device Device) driver.Accelerator { return (*hidden.Of(device)).Accelerator() }
