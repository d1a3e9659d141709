package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// layout is what every rank knows of a table, so that a bad push fails where it is made. It numbers the table's
// parts, each of which takes its own steps: the parameters of a dense table, or the rows of a sparse one.
type layout struct {
	Names  []string // sorted
	Shapes []tensor.Shape
	Sparse bool
}

// location is where a part lies.
type location struct{ parameter, row, size int }

func (l layout) locate(part int) location {
	if l.Sparse {
		return location{row: part, size: l.Shapes[0][1]}
	}
	return location{parameter: part, size: l.Shapes[part].Len()}
}

// of returns the part's elements in its parameter, or in a tensor of that shape.
func (at location) of(t *tensor.Tensor) []float32 {
	return tensor.Values[float32](t)[at.row*at.size:][:at.size]
}

func (l layout) parts() int {
	if l.Sparse {
		return l.Shapes[0][0]
	}
	return len(l.Names)
}

func (l layout) allParts() []int {
	parts := make([]int, l.parts())
	for i := range parts {
		parts[i] = i
	}
	return parts
}

// size counts the elements in some parts.
func (l layout) size(parts []int) (total int) {
	for _, part := range parts {
		total += l.locate(part).size
	}
	return total
}

// snapshot cuts the values of all parts into parameters, which keep their memory.
func (l layout) snapshot(values []float32, version int64) Snapshot {
	s := Snapshot{Values: map[string]*tensor.Tensor{}, Version: version}
	for i, shape := range l.Shapes {
		s.Values[l.Names[i]] = tensor.Must(tensor.New(slices.Clip(values[:shape.Len()]), shape...))
		values = values[shape.Len():]
	}
	return s
}

// denseParts checks the gradients of some parameters, and returns them as parts.
func (l layout) denseParts(gradients map[string]*tensor.Tensor) (parts []int, values [][]float32, err error) {
	if l.Sparse {
		return nil, nil, errors.New("it is sparse, and takes only rows")
	}
	for _, name := range slices.Sorted(maps.Keys(gradients)) {
		part, held := slices.BinarySearch(l.Names, name)
		if !held {
			return nil, nil, fmt.Errorf("it has no parameter %s; it has %q", name, l.Names)
		}
		if err := checkGradient(name, gradients[name], l.Shapes[part]); err != nil {
			return nil, nil, err
		}
		parts, values = append(parts, part), append(values, tensor.Values[float32](gradients[name]))
	}
	return parts, values, nil
}

// sparseParts does the same for rows. One that is named twice gets the sum of its gradients, and so takes one step.
func (l layout) sparseParts(rows []int, gradients *tensor.Tensor) (parts []int, sums [][]float32, err error) {
	if err := l.checkRows(rows); err != nil {
		return nil, nil, err
	}
	width := l.Shapes[0][1]
	if err := checkGradient(l.Names[0], gradients, tensor.Shape{len(rows), width}); err != nil {
		return nil, nil, err
	}
	values, sumOf := slices.Clone(tensor.Values[float32](gradients)), map[int][]float32{}
	for i, row := range rows {
		gradient := values[i*width:][:width]
		sum, repeated := sumOf[row]
		if !repeated {
			parts, sums, sumOf[row] = append(parts, row), append(sums, gradient), gradient
		}
		for j := range sum {
			sum[j] += gradient[j]
		}
	}
	return parts, sums, nil
}

func (l layout) checkRows(rows []int) error {
	if !l.Sparse {
		return errors.New("it is dense, and has no rows")
	}
	for _, row := range rows {
		if row < 0 || row >= l.parts() {
			return fmt.Errorf("%s has no row %d; it has %d", l.Names[0], row, l.parts())
		}
	}
	return nil
}

func checkGradient(name string, gradient *tensor.Tensor, shape tensor.Shape) error {
	if gradient == nil || !tensor.Floats.Has(gradient.DType()) || !slices.Equal(gradient.Shape(), shape) {
		return fmt.Errorf("the gradient of %s is %v, want floats of the shape %v", name, gradient, shape)
	}
	return nil
}
