package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

type profileReport struct {
	// Steps has a row for each kind and size of step, slowest first.
	Steps []stepReport `json:"steps"`
}

type stepReport struct {
	Op     string  `json:"op"`
	Step   string  `json:"step"`
	Count  int     `json:"count"`
	MS     float64 `json:"ms"`
	GFLOPS float64 `json:"gflops"`
	GBPS   float64 `json:"gb_per_s"`

	flops, bytes int64
}

// profile takes each step's least time over several runs, since noise only adds.
func (b *benchCommand) profile(c *console, session *core.Session, inputs map[string]*tensor.Tensor) (*profileReport, error) {
	var best []core.Timing
	for run, started := 0, time.Now(); run < minRuns || time.Since(started) < b.duration(); run++ {
		timings, err := session.Profile(c.ctx, inputs)
		if err != nil {
			return nil, err
		}
		for i := range min(len(timings), len(best)) {
			timings[i].Time = min(timings[i].Time, best[i].Time)
		}
		best = timings
	}
	return &profileReport{Steps: groupSteps(best)}, nil
}

func groupSteps(timings []core.Timing) []stepReport {
	var steps []stepReport
	rows := map[[2]string]int{}
	for _, t := range timings {
		key := [2]string{t.Op, t.Step}
		if _, seen := rows[key]; !seen {
			rows[key] = len(steps)
			steps = append(steps, stepReport{Op: t.Op, Step: cmp.Or(t.Step, "on the host")})
		}
		step := &steps[rows[key]]
		step.Count, step.MS = step.Count+1, step.MS+milliseconds(max(t.Time, 1))
		step.flops, step.bytes = step.flops+t.FLOPs, step.bytes+t.Bytes
		step.GFLOPS, step.GBPS = float64(step.flops)/step.MS/1e6, float64(step.bytes)/step.MS/1e6
	}
	slices.SortStableFunc(steps, func(a, b stepReport) int { return cmp.Compare(b.MS, a.MS) })
	return steps
}

func (r *profileReport) print(c *console) {
	total := 0.0
	for _, step := range r.Steps {
		total += step.MS
	}
	c.printf("%9s %6s %5s %8s %7s  %s\n", "ms", "share", "count", "GFLOP/s", "GB/s", "step")
	for _, s := range r.Steps {
		c.printf("%9.3f %5.1f%% %5d %8.1f %7.1f  %s: %s\n", s.MS, 100*s.MS/total, s.Count, s.GFLOPS, s.GBPS, s.Op, s.Step)
	}
	c.printf("%9.3f in all\n", total)
}
