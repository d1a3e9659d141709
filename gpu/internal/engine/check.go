package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/internal/driver"
)

// The probes read a square matrix, whose side fills no tile evenly.
const (
	probeSide                       = 61
	probeIn, probeOut driver.Buffer = 1, 2
)

// A probe is a step, with the value that it must give at each place of its result.
type probe struct {
	name   string
	step   driver.Step
	length int
	want   func(i int) float64
}

// probes cover what drivers get wrong: shared memory and barriers, subgroups, texel buffers and fast math.
func probes(x []float32) []probe {
	const n = probeSide
	shape, rows := tensor.Shape{n, n}, driver.Axis{Outer: n, Extent: n, Inner: 1}
	matrix := driver.Dense(probeIn, shape)
	sum := func(term func(k int) float64) (total float64) {
		for k := range n {
			total += term(k)
		}
		return total
	}
	return []probe{
		{"a GEMM", &driver.GEMM{DType: tensor.Float32, M: n, N: n, K: n, A: matrix, B: matrix, Out: driver.Dense(probeOut, shape)}, n * n, func(i int) float64 {
			return sum(func(k int) float64 { return float64(x[i/n*n+k] * x[k*n+i%n]) })
		}},
		{"a maximum", &driver.Reduce{DType: tensor.Float32, Reduction: driver.Maximum, Axis: driver.Axis{Outer: 1, Extent: n * n, Inner: 1}, X: probeIn, Out: probeOut}, 1, func(int) float64 {
			return float64(slices.Max(x))
		}},
		{"a softmax", &driver.Softmax{DType: tensor.Float32, Axis: rows, X: probeIn, Out: probeOut}, n * n, func(i int) float64 {
			return 1 / sum(func(k int) float64 { return math.Exp(float64(x[i/n*n+k] - x[i])) })
		}},
	}
}

// Check runs a few small steps, and returns an error if the device gets any wrong.
func (e *Engine) Check(ctx context.Context) (err error) {
	a := e.newSession()
	defer func() { err = cmp.Or(err, a.Close()) }()
	x := make([]float32, probeSide*probeSide)
	for i := range x {
		x[i] = -1 - float32(i*i%23)/4 // all negative, so that a maximum cannot start from zero
	}
	for _, p := range probes(x) {
		got, err := a.evaluate(ctx, e.target, p.step, x, p.length)
		if err != nil {
			return err
		}
		for i, value := range got {
			if want := p.want(i); !(math.Abs(float64(value)-want) <= 1e-3*math.Abs(want)) {
				return fmt.Errorf("the device answers wrongly: %s gives %v for element %d, want %.7g; update its driver, or run on the CPU", p.name, value, i, want)
			}
		}
	}
	return nil
}

// loadProbe readies a step that reads x at probeIn and writes that many floats at probeOut.
func (a *accelerator) loadProbe(target shader.Target, step driver.Step, reads, writes int) (*task, error) {
	var space layout
	places := map[driver.Buffer]driver.Place{probeIn: space.take(4 * reads), probeOut: space.take(4 * writes)}
	program := shader.NewProgram(target, noConstants)
	program.Add(step)
	program.Spare = nil // no other size will come
	return a.load(&driver.Batch{Inputs: []driver.Buffer{probeIn, probeOut}, Outputs: []driver.Buffer{probeOut}, Places: places, Arena: space.end}, program)
}

// evaluate runs such a step. Its result starts as zeros, so that it cannot pass by what an earlier one left.
func (a *accelerator) evaluate(ctx context.Context, target shader.Target, step driver.Step, x []float32, length int) ([]float32, error) {
	loaded, err := a.loadProbe(target, step, len(x), length)
	if err != nil {
		return nil, err
	}
	result := tensor.Must(tensor.Zeros(tensor.Float32, length))
	operands := []driver.Operand{{Memory: tensor.Vector(x...).Bytes()}, {Memory: result.Bytes()}}
	err = loaded.Run(ctx, &driver.Call{Inputs: operands, Outputs: operands[1:]})
	return tensor.Values[float32](result), err
}
