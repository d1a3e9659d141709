// Command train fits a small network to a sine curve by gradient descent, saves it, and loads it again.
//
//	go run ./examples/train sine.json
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

const (
	samples, hidden = 64, 16
	steps           = 2000
	rate, momentum  = 0.02, 0.9
)

type arrays = map[string]*tensor.Tensor

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: train OUT.json")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	model, err := network()
	if err != nil {
		return err
	}
	if err := fit(ctx, model, out); err != nil {
		return err
	}
	// What is saved needs no targets, and gives only the prediction.
	if err := model.Cut(nil, []string{"prediction"}); err != nil {
		return err
	}
	if err := core.Save(model, path); err != nil {
		return err
	}
	y, err := predict(ctx, path, 1)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "the saved model says that sin 1 is %.2f\n", y)
	return err
}

// network builds two layers, and their mean squared error.
func network() (*core.Model, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	b, random := model.Builder(), rand.New(rand.NewPCG(1, 2))
	parameter := func(name string, shape ...int) *ir.Value {
		values := make([]float32, tensor.Shape(shape).Len())
		for i := range values {
			values[i] = random.Float32() - 0.5
		}
		return model.AddParameter(name, tensor.Must(tensor.New(values, shape...)))
	}
	layer := func(name string, x *ir.Value, inputs, outputs int) *ir.Value {
		return b.Value("add", b.Value("matmul", x, parameter(name+".w", inputs, outputs)), parameter(name+".b", outputs))
	}
	x := b.Value("data", "x", []int{tensor.Unknown, 1}, tensor.Float32)
	target := b.Value("data", "target", []int{tensor.Unknown, 1}, tensor.Float32)
	y := layer("output", b.Value("tanh", layer("hidden", x, 1, hidden)), hidden, 1)
	b.Op("fetch", b.Value("mean", b.Value("square", b.Value("subtract", y, target))), "loss", 0)
	b.Op("fetch", y, "prediction", 1)
	return model, b.Err()
}

// fit changes the model's parameters. One session serves every step, since they are mutable in it.
func fit(ctx context.Context, model *core.Model, out io.Writer) error {
	names := slices.Sorted(maps.Keys(model.Params))
	backward, err := model.Gradient(core.GradientOptions{Of: names, KeepOutputs: true})
	if err != nil {
		return err
	}
	session, err := core.NewSession(backward, core.Options{Mutable: names})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	inputs, velocities := batch(), make([][]float32, len(names))
	for step := range steps {
		outputs, err := session.Run(ctx, inputs)
		if err != nil {
			return err
		}
		if step%(steps/4) == 0 {
			_, _ = fmt.Fprintf(out, "step %4d: loss %.4f\n", step, tensor.Values[float32](outputs[0])[0])
		}
		for i, gradient := range outputs[len(model.Outputs()):] {
			model.Params[names[i]], velocities[i] = descend(model.Params[names[i]], gradient, velocities[i])
		}
		if err := session.SetParameters(model.Params); err != nil {
			return err
		}
	}
	return nil
}

// batch returns points on the curve, and the cotangents that ask for the gradient of the loss alone.
func batch() arrays {
	x, y := make([]float32, samples), make([]float32, samples)
	for i := range x {
		angle := math.Pi * (2*float64(i)/(samples-1) - 1)
		x[i], y[i] = float32(angle), float32(math.Sin(angle))
	}
	return arrays{
		"x":           tensor.Must(tensor.New(x, samples, 1)),
		"target":      tensor.Must(tensor.New(y, samples, 1)),
		"cotangent.0": tensor.Scalar[float32](1),
		"cotangent.1": tensor.Must(tensor.Zeros(tensor.Float32, samples, 1)),
	}
}

// descend takes a step with momentum. It makes a new tensor, since the session still holds the old one.
func descend(parameter, gradient *tensor.Tensor, velocity []float32) (*tensor.Tensor, []float32) {
	values := slices.Clone(tensor.Values[float32](parameter))
	if velocity == nil {
		velocity = make([]float32, len(values))
	}
	for i, slope := range tensor.Values[float32](gradient) {
		velocity[i] = momentum*velocity[i] - rate*slope
		values[i] += velocity[i]
	}
	return tensor.Must(tensor.New(values, parameter.Shape()...)), velocity
}

func predict(ctx context.Context, path string, x float32) (float32, error) {
	model, err := core.Load(path)
	if err != nil {
		return 0, err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return 0, err
	}
	defer func() { _ = session.Close() }()
	outputs, err := session.Run(ctx, arrays{"x": tensor.Must(tensor.New([]float32{x}, 1, 1))})
	if err != nil {
		return 0, err
	}
	return tensor.Values[float32](outputs[0])[0], nil
}
