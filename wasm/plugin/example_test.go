package plugin_test

import (
	"fmt"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/wasm/plugin"
)

var double = custom.Op{
	Name: "double", Inputs: []string{"X"}, Outputs: []string{"Out"},
	Kernel: func(c *custom.Call) error {
		out := tensor.Values[float32](c.Out("Out"))
		for i, x := range tensor.Values[float32](c.In("X")) {
			out[i] = 2 * x
		}
		return nil
	},
}

func init() { plugin.Register(double) }

// The declaration and the init function are all of a plug-in, but for its empty main.
// A test on any platform can check the declaration as the host will.
func Example() {
	defs, err := custom.Defs(double)
	fmt.Println(len(defs), err)
	// Output: 1 <nil>
}
