package core

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// Device is hardware beside the CPU. The gpu package opens one.
type Device interface {
	accelerated
}

type accelerated = hidden.Holder[driver.Device]

var errNoDevice = errors.New("there is no device")

func deviceSessionOf(device Device) (driver.DeviceSession, error) {
	if device == nil || reflect.ValueOf(device).IsZero() { // the nil pointer of a failed gpu.Open is no nil interface
		return nil, fmt.Errorf("%w: it is %#v", errNoDevice, device)
	}
	return (*hidden.Of(device)).NewSession(), nil
}
