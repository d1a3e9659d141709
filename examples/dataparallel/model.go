package main

import (
	"context"
	"embed"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

type arrays = map[string]*tensor.Tensor

//go:embed network.pir
var files embed.FS

// network returns the model, with the same random parameters each time.
func network() (*core.Model, error) {
	model, err := core.LoadFS(files, "network.pir")
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	for o := range model.Body.Ops() {
		if name, ok := o.ParameterName(); ok {
			shape := o.Result(0).Type.Shape
			values := make([]float32, shape.Len())
			for i := range values {
				values[i] = 2*random.Float32() - 1
			}
			model.Params[name] = tensor.Must(tensor.New(values, shape...))
		}
	}
	return model, nil
}

func parameters(model *core.Model) []string { return slices.Sorted(maps.Keys(model.Params)) }

// pushingGradients returns the backward model, which ends in a push_dense of every parameter's gradient.
func pushingGradients(model *core.Model) (*core.Model, error) {
	backward, err := model.Gradient(core.GradientOptions{Of: parameters(model)})
	if err != nil {
		return nil, err
	}
	x, err := backward.Find("x")
	if err != nil {
		return nil, err
	}
	var gradients []string
	for _, output := range backward.Outputs() {
		gradients = append(gradients, output.Name)
	}
	b := backward.Builder()
	b.Op("push_dense", []*ir.Value{x}, ir.Named{"table_id": tableID, "input_names": gradients})
	return backward, b.Err()
}

// points is the size of the data set.
const points = 256

// share returns one worker's points, of all that lie on a sunflower's spiral, and whether each is in its inner half.
func share(worker, workers int) arrays {
	var x, target []float32
	for i := worker; i < points; i += workers {
		sin, cos := math.Sincos(float64(i) * 2 * math.Pi / math.Phi)
		radius := 2 * math.Sqrt(float64(i)/points)
		x, target = append(x, float32(radius*cos), float32(radius*sin)), append(target, float32(1-2*i/points))
	}
	return arrays{"x": tensor.Must(tensor.New(x, len(target), 2)), "target": tensor.Must(tensor.New(target, len(target), 1))}
}

// lossOf returns the loss on all points.
func lossOf(ctx context.Context, model *core.Model, values arrays) (float32, error) {
	trained := model.Clone()
	trained.Params = values
	session, err := core.NewSession(trained, core.Options{})
	if err != nil {
		return 0, err
	}
	defer func() { _ = session.Close() }()
	outputs, err := session.Run(ctx, share(0, 1))
	if err != nil {
		return 0, err
	}
	return tensor.Values[float32](outputs[0])[0], nil
}
