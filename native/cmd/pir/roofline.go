package main

import (
	"math"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// roofline is the best that this machine has been seen to do.
type roofline struct {
	// GFLOPS is the speed of a matrix product that stays in the cache.
	GFLOPS float64 `json:"peak_gflops"`
	// GBPS is the speed of a sum over more memory than a cache holds.
	GBPS float64 `json:"peak_gb_per_s"`
}

// share returns the time that the roofline allows a step, over the time that it took.
// Winograd's fewer multiplications, and data that is in the cache, take it past 1.
func (r roofline) share(step stepReport) float64 { return max(step.GFLOPS/r.GFLOPS, step.GBPS/r.GBPS) }

func measureRoofline(c *console, options core.Options) (roofline, error) {
	const rows, depth, summed = 3072, 192, 1 << 25
	product, err := fastest(c, options, []int{rows, depth}, func(model *core.Model, b *ir.Builder, x *ir.Value) *ir.Value {
		return b.Value("sum", b.Value("matmul", x, model.AddParameter("w", ones(depth, depth))))
	})
	if err != nil {
		return roofline{}, err
	}
	sum, err := fastest(c, options, []int{summed}, func(_ *core.Model, b *ir.Builder, x *ir.Value) *ir.Value { return b.Value("sum", x) })
	return roofline{GFLOPS: 2 * rows * depth * depth / float64(product), GBPS: 4 * summed / float64(sum)}, err
}

// fastest returns the least time of the first step of a model of one feed.
func fastest(c *console, options core.Options, shape []int, build func(*core.Model, *ir.Builder, *ir.Value) *ir.Value) (time.Duration, error) {
	model, err := core.NewModel()
	if err != nil {
		return 0, err
	}
	b := model.Builder()
	b.Op("fetch", build(model, b, b.Value("data", "x", shape, tensor.Float32)), "y", 0)
	if b.Err() != nil {
		return 0, b.Err()
	}
	session, err := core.NewSession(model, options)
	if err != nil {
		return 0, err
	}
	const tries = 20
	inputs, least := map[string]*tensor.Tensor{"x": ones(shape...)}, time.Duration(math.MaxInt64)
	for range tries {
		timings, err := session.Profile(c.ctx, inputs)
		if err != nil {
			return 0, err
		}
		least = min(least, max(timings[0].Time, 1))
	}
	return least, nil
}

// ones returns memory that has been written: untouched pages would all be one page of zeros.
func ones(shape ...int) *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(tensor.Float32, shape...))
	values := tensor.Values[float32](t)
	for i := range values {
		values[i] = 1
	}
	return t
}
