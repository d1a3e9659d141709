package engine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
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
func (e *Engine) Check(ctx context.Context) error {
	x := make([]float32, probeSide*probeSide)
	for i := range x {
		x[i] = -1 - float32(i*i%23)/4 // all negative, so that a maximum cannot start from zero
	}
	for _, p := range probes(x) {
		input, got := tensor.Vector(x...), tensor.Vector(make([]float32, p.length)...)
		var arena layout
		places := map[driver.Buffer]driver.Place{probeIn: arena.take(len(input.Bytes())), probeOut: arena.take(len(got.Bytes()))}
		batch := &driver.Batch{Steps: []driver.Step{p.step}, Inputs: []driver.Buffer{probeIn}, Outputs: []driver.Buffer{probeOut}, Places: places, Arena: arena.end}
		task, err := e.NewSession().Load(batch, noConstants)
		if err == nil {
			err = task.Run(ctx, &driver.Call{Inputs: []driver.Operand{{Memory: input.Bytes()}}, Outputs: []driver.Operand{{Memory: got.Bytes()}}})
		}
		if err != nil {
			return err
		}
		for i, value := range tensor.Values[float32](got) {
			if want := p.want(i); !(math.Abs(float64(value)-want) <= 1e-3*math.Abs(want)) {
				return fmt.Errorf("the device answers wrongly: %s gives %v for element %d, want %.7g; update its driver, or run on the CPU", p.name, value, i, want)
			}
		}
	}
	return nil
}
