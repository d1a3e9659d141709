package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Speed is the best of a few runs of one step. On a device it is by the device's clock, without the copies in and out.
type Speed struct {
	// Step is its kind and sizes, as in a profile.
	Step string
	Time time.Duration
	// Rate is in Unit, which is GFLOP/s or GB/s. A convolution counts the multiplications of the plain sum.
	Rate float64
	Unit string
}

// A workload is one step at growing sizes, so that it suits both the portable kernels and a large GPU.
type workload struct {
	sizes []int
	build func(g *graph, size int) *ir.Value
	// memoryBound says that bytes count, not operations.
	memoryBound bool
}

var workloads = []workload{
	{sizes: []int{128, 256, 512, 1024, 2048, 4096}, build: func(g *graph, n int) *ir.Value {
		return g.Value("matmul", g.ones(n, n), g.Weight(n, n))
	}},
	{sizes: []int{8, 16, 32, 64, 128, 256, 512}, build: func(g *graph, side int) *ir.Value {
		return g.Value("conv2d", g.ones(1, side, side, 128), g.Weight(128, 128, 3, 3), []int{1, 1}, []int{1, 1}, ir.Named{"data_format": "NHWC"})
	}},
	{sizes: []int{1 << 16, 1 << 18, 1 << 20, 1 << 22}, memoryBound: true, build: func(g *graph, n int) *ir.Value {
		return g.Value("sum", g.ones(16, n), []int{1})
	}},
}

// longEnough is the time at which a workload stops growing.
const longEnough = 10 * time.Millisecond

// Time measures a GEMM, a convolution and a reduction.
func (t Target) Time(ctx context.Context) (speeds []Speed, err error) {
	for _, w := range workloads {
		var speed Speed
		for _, size := range w.sizes {
			step, err := t.fastest(ctx, program{build: func(g *graph) { g.Fetch(w.build(g, size)) }})
			if err != nil {
				return speeds, err
			}
			if tooLarge := t.options.Device != nil && step.Device == ""; tooLarge && speed.Step != "" {
				break
			}
			speed = Speed{step.Step, step.Time, float64(step.FLOPs) / float64(max(step.Time, 1)), "GFLOP/s"}
			if w.memoryBound {
				speed.Rate, speed.Unit = float64(step.Bytes)/float64(max(step.Time, 1)), "GB/s"
			}
			if step.Time >= longEnough {
				break
			}
		}
		speeds = append(speeds, speed)
	}
	return speeds, nil
}

// fastest returns the best run of a program's largest step.
func (t Target) fastest(ctx context.Context, p program) (best core.Timing, err error) {
	const runs = 4
	g, err := p.graph()
	if err != nil {
		return best, err
	}
	session, err := core.NewSession(g.Model, t.options)
	if err != nil {
		return best, err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	for run := range runs {
		timings, err := session.Profile(ctx, g.Inputs)
		if err != nil {
			return best, err
		}
		step := slices.MaxFunc(timings, func(a, b core.Timing) int { return cmp.Compare(a.FLOPs, b.FLOPs) })
		if run == 0 || step.Time < best.Time {
			best = step
		}
	}
	return best, nil
}

// ones adds a feed that is quicker to fill than noise.
func (g *graph) ones(shape ...int) *ir.Value {
	return g.holding(tensor.Must(tensor.New(slices.Repeat([]float32{1}, tensor.Shape(shape).Len()), shape...)))
}
