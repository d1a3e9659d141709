//go:build wasip1

// Faulty is a plug-in whose op doubles X, unless X's first element chooses a fault.
package main

import (
	"errors"
	"os"
	"unsafe"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/wasm/plugin"
)

var hoard [][]byte

func faulty(c *custom.Call) error {
	x, out := tensor.Values[float32](c.In("X")), tensor.Values[float32](c.Out("Out"))
	for i := range x {
		out[i] = 2 * x[i]
	}
	switch x[0] {
	case -1:
		out[0] = *(*float32)(unsafe.Add(unsafe.Pointer(&x[0]), 1<<30)) // past the end of its memory
	case -2:
		for {
		}
	case -3:
		for {
			hoard = append(hoard, make([]byte, 16<<20))
		}
	case -4:
		panic("no luck")
	case -5:
		c.Set("Out", tensor.Scalar[float32](0))
	case -6:
		return errors.New("refused")
	case -7:
		os.Exit(0)
	}
	return nil
}

func init() {
	plugin.Register(custom.Op{Name: "faulty", Inputs: []string{"X"}, Outputs: []string{"Out"}, Kernel: faulty})
}

func main() {}
