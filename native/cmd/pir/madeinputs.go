package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// completeInputs reads the arrays in a file, if one is named, and makes those that it lacks or whose shapes are given.
// An input without a given shape has its declared one, with the batch of the first that is given, or else 1.
func completeInputs(path string, shapes []inputShape, feeds []core.Port) (inputs map[string]*tensor.Tensor, err error) {
	inputs = map[string]*tensor.Tensor{}
	if path != "" {
		if inputs, err = readInputs(path, feeds); err != nil || len(shapes) == 0 {
			return inputs, err
		}
	}
	given, batch := map[string]tensor.Shape{}, 1
	for _, shape := range slices.Backward(shapes) {
		if !slices.ContainsFunc(feeds, func(p core.Port) bool { return p.Name == shape.name }) {
			return nil, fmt.Errorf("the model has no input %s; it has %v", shape.name, feeds)
		}
		sizes := shape.sizes()
		if slices.Min(append([]int{0}, sizes...)) < 0 {
			return nil, fmt.Errorf("--shape gives %s the sizes %v, want a number, 0 or more, for each", shape.name, shape.dims)
		}
		if given[shape.name] = sizes; len(sizes) > 0 {
			batch = sizes[0]
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, feed := range feeds {
		shape, isGiven := given[feed.Name]
		if !isGiven && inputs[feed.Name] != nil {
			continue
		}
		if !isGiven {
			if shape = slices.Clone(feed.Shape); len(shape) > 0 && shape[0] == tensor.Unknown {
				shape[0] = batch
			}
		}
		if !shape.Known() {
			return nil, fmt.Errorf("the sizes of the input %v are open: give them with --shape %s=..., or arrays with --inputs FILE.npz", feed, feed.Name)
		}
		if inputs[feed.Name], err = madeInput(feed.DType, shape, random); err != nil {
			return nil, fmt.Errorf("the input %s: %w", feed.Name, err)
		}
	}
	return inputs, nil
}

// madeInput holds floats from 0 to 1, or else ones, which serve as ids, lengths and masks alike.
func madeInput(dtype tensor.DType, shape tensor.Shape, random *rand.Rand) (*tensor.Tensor, error) {
	t, err := tensor.Zeros(tensor.Float32, shape...)
	if err != nil {
		return nil, err
	}
	values := tensor.Values[float32](t)
	for i := range values {
		if values[i] = 1; (tensor.Floats | tensor.Complexes).Has(dtype) {
			values[i] = random.Float32()
		}
	}
	return t.As(dtype), nil
}
