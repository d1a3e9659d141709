// Package cube declares the op x³ on float32, with its first and second gradients.
package cube

import (
	"fmt"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// Ops need no Infer functions: each output is like the input that the default rules choose.
var Ops = []custom.Op{
	{Name: "cube", Inputs: []string{"X"}, Outputs: []string{"Out"}, Kernel: forward},
	{Name: "cube_grad", Inputs: []string{"X", "Out@GRAD"}, Outputs: []string{"X@GRAD"}, Kernel: backward},
	{
		Name:    "cube_grad_grad",
		Inputs:  []string{"X", "Out@GRAD", "X@GRAD@GRAD"},
		Outputs: []string{"X@GRAD@NEW", "Out@GRAD@GRAD"},
		Kernel:  doubleBackward,
	},
}

var floats = tensor.Values[float32]

func forward(c *custom.Call) error {
	if dtype := c.In("X").DType(); dtype != tensor.Float32 {
		return fmt.Errorf("the input X is %v, want float32", dtype)
	}
	out := floats(c.Out("Out"))
	for i, x := range floats(c.In("X")) {
		out[i] = x * x * x
	}
	return nil
}

func backward(c *custom.Call) error {
	g, dx := floats(c.In("Out@GRAD")), floats(c.Out("X@GRAD"))
	for i, x := range floats(c.In("X")) {
		dx[i] = 3 * x * x * g[i]
	}
	return nil
}

func doubleBackward(c *custom.Call) error {
	g, h := floats(c.In("Out@GRAD")), floats(c.In("X@GRAD@GRAD"))
	dx, dg := floats(c.Out("X@GRAD@NEW")), floats(c.Out("Out@GRAD@GRAD"))
	for i, x := range floats(c.In("X")) {
		dx[i], dg[i] = 6*x*g[i]*h[i], 3*x*x*h[i]
	}
	return nil
}
