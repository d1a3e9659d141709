package op_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// One declaration has an op's signature, infer-meta, kernel and gradient.
func ExampleDef() {
	square := op.Def{
		Signature: "my.square(Tensor x) -> out",
		InferMeta: func(m *op.Meta) error {
			m.SetLike("out", "x")
			return nil
		},
		Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
			out := op.Out[float64](c, "out")
			for i, x := range op.In[float64](c, "x") {
				out[i] = x * x
			}
			return nil
		})},
		Gradient: func(g *op.Backward) {
			g.Set("x", g.B.Value("multiply", g.Grad("out"), g.B.Value("scale", g.Value("x"), 2)))
		},
	}

	model, err := core.NewModel(square)
	if err != nil {
		log.Fatal(err)
	}
	b := model.Builder()
	b.Op("fetch", b.Value("my.square", b.Value("data", "x", []int{-1}, tensor.Float32)), "y", 0)
	backward, err := model.Gradient(core.GradientOptions{KeepOutputs: true})
	if err != nil {
		log.Fatal(err)
	}
	session, err := core.NewSession(backward, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	inputs := map[string]*tensor.Tensor{"x": tensor.Vector[float32](3, 5), "cotangent.0": tensor.Vector[float32](1, 1)}
	outputs, err := session.Run(context.Background(), inputs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[float32](outputs[0]), tensor.Values[float32](outputs[1]))
	// Output: [9 25] [6 10]
}

func ExampleRegistry_InferMeta() {
	fmt.Println(core.Registry().InferMeta("matmul", ir.TensorOf(tensor.Float32, -1, 4), ir.TensorOf(tensor.Float32, 4, 2)))
	// Output: [tensor<-1x2xf32>] <nil>
}
