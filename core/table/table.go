// Package table holds the parameter tables that push_dense and push_sparse_v2 send gradients to.
// A [Table] lives on one rank, and [Serve] gives every rank a [Client] that reaches it.
package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pir/pir/core/tensor"
)

// Table is a set of float32 parameters with an optimizer and its state. It is safe for concurrent use:
// a push is applied as a whole, and no reader sees a part of one.
type Table struct {
	layout    layout
	optimizer Optimizer

	mutex      sync.RWMutex
	parameters []parameter // in the order of the layout
	version    int64
}

type parameter struct {
	values  *tensor.Tensor
	moments []*tensor.Tensor
	steps   *tensor.Tensor // int64: how many each of its parts has taken
}

// Snapshot is a copy of a table's parameters.
type Snapshot struct {
	Values map[string]*tensor.Tensor
	// Version counts the pushes that they have taken, those before a checkpoint too.
	Version int64
}

// Dense returns a table for push_dense that starts with a copy of the values.
func Dense(values map[string]*tensor.Tensor, optimizer Optimizer) (*Table, error) {
	return newTable(values, optimizer, false)
}

// Sparse returns a table for push_sparse_v2 that starts with a copy of one parameter, a matrix with a row for each id.
// A push changes only the rows that it names, and their state in the optimizer.
func Sparse(name string, rows *tensor.Tensor, optimizer Optimizer) (*Table, error) {
	if rows == nil || len(rows.Shape()) != 2 {
		return nil, fmt.Errorf("the parameter %s is %v, want a matrix", name, rows)
	}
	return newTable(map[string]*tensor.Tensor{name: rows}, optimizer, true)
}

func newTable(values map[string]*tensor.Tensor, optimizer Optimizer, sparse bool) (*Table, error) {
	if optimizer == nil || len(values) == 0 {
		return nil, errors.New("a table needs an optimizer and at least one parameter")
	}
	if err := optimizer.check(); err != nil {
		return nil, err
	}
	t := &Table{layout: layout{Names: slices.Sorted(maps.Keys(values)), Sparse: sparse}, optimizer: optimizer}
	for _, name := range t.layout.Names {
		value, parts := values[name], 1
		if value == nil || value.DType() != tensor.Float32 {
			return nil, fmt.Errorf("the parameter %s is %v, want float32", name, value)
		}
		if sparse {
			parts = value.Shape()[0]
		}
		p, err := newParameter(value, optimizer.moments(), parts)
		if err != nil {
			return nil, fmt.Errorf("the parameter %s: %w", name, err)
		}
		t.parameters, t.layout.Shapes = append(t.parameters, p), append(t.layout.Shapes, p.values.Shape())
	}
	return t, nil
}

func newParameter(value *tensor.Tensor, moments, parts int) (p parameter, err error) {
	copies := make([]*tensor.Tensor, 1+moments)
	for i := range copies {
		if copies[i], err = tensor.Zeros(tensor.Float32, value.Shape()...); err != nil {
			return p, err
		}
	}
	p.values, p.moments = copies[0], copies[1:]
	copy(p.values.Bytes(), value.Bytes())
	p.steps, err = tensor.Zeros(tensor.Int64, parts)
	return p, err
}

// Snapshot returns the parameters as they are now.
func (t *Table) Snapshot() Snapshot { return t.layout.snapshot(t.read(t.layout.allParts())) }

// read returns the values of some parts, one after another, and their version.
func (t *Table) read(parts []int) ([]float32, int64) {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	values := make([]float32, 0, t.layout.size(parts))
	for _, part := range parts {
		at := t.layout.locate(part)
		values = append(values, at.of(t.parameters[at.parameter].values)...)
	}
	return values, t.version
}

// apply takes a step for each of some parts, whose gradients lie one after another.
func (t *Table) apply(parts []int, gradients []float32) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	moments := make([][]float32, t.optimizer.moments())
	for _, part := range parts {
		at := t.layout.locate(part)
		p := t.parameters[at.parameter]
		for i, moment := range p.moments {
			moments[i] = at.of(moment)
		}
		steps := tensor.Values[int64](p.steps)
		steps[at.row]++
		t.optimizer.step(at.of(p.values), gradients[:at.size], moments, steps[at.row])
		gradients = gradients[at.size:]
	}
	t.version++
}
