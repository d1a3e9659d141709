// Customop prints a custom op's value and its first two derivatives. The op runs in process, or from the plug-in given:
//
//	go run ./examples/customop
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o cube.wasm ./examples/customop/guest
//	go run ./examples/customop cube.wasm
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/examples/customop/internal/cube"
	"github.com/pir/pir/native/plugin"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	defs, err := declare(ctx, args)
	if err != nil {
		return err
	}
	model, err := core.NewModel(defs...) // core.Load takes them in the same way
	if err != nil {
		return err
	}
	b := model.Builder()
	b.Op("fetch", b.Value("custom_op.cube", b.Value("data", "x", []int{3}, tensor.Float32)), "y", 0)
	if err := b.Err(); err != nil {
		return err
	}
	inputs := map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, 2, 3)}
	for _, cotangent := range []string{"cotangent.0", "cotangent2.0"} {
		if err := show(ctx, model, inputs); err != nil {
			return err
		}
		if model, err = model.Gradient(core.GradientOptions{Of: []string{"x"}}); err != nil {
			return err
		}
		inputs[cotangent] = tensor.Vector[float32](1, 1, 1)
	}
	return show(ctx, model, inputs)
}

func declare(ctx context.Context, args []string) ([]op.Def, error) {
	if len(args) == 0 {
		return custom.Defs(cube.Ops...)
	}
	module, err := os.ReadFile(args[0])
	if err != nil {
		return nil, err
	}
	p, err := plugin.Open(ctx, module, plugin.Options{})
	if err != nil {
		return nil, err
	}
	return p.Defs(), nil // the plug-in stays open for as long as the process runs
}

func show(ctx context.Context, model *core.Model, inputs map[string]*tensor.Tensor) error {
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return err
	}
	outputs, err := session.Run(ctx, inputs)
	if err != nil {
		return err
	}
	fmt.Println(tensor.Values[float32](outputs[0]))
	return nil
}
