package core_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func Example() {
	model, err := core.Load("../examples/sample/reader")
	if err != nil {
		log.Fatal(err)
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	image := tensor.Must(tensor.New(make([]float32, 3*32*128), 1, 3, 32, 128))
	outputs, err := session.Run(context.Background(), map[string]*tensor.Tensor{"x": image})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Inputs()[0], "->", outputs[0])
	// Output: x: float32[-1, 3, 32, -1] -> float32[1, 64, 96]
}
