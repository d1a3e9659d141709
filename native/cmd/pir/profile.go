package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

type profileReport struct {
	roofline
	// Share is that of the whole run, with no step counted past its roofline.
	Share float64 `json:"roofline_share"`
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
	for run, started := 0, time.Now(); b.goesOn(run, started); run++ {
		timings, err := session.Profile(c.ctx, inputs)
		if err != nil {
			return nil, err
		}
		for i := range min(len(timings), len(best)) {
			timings[i].Time = min(timings[i].Time, best[i].Time)
		}
		best = timings
	}
	peak, err := measureRoofline(c, b.options())
	report := &profileReport{roofline: peak, Steps: groupSteps(best)}
	for _, step := range report.Steps {
		report.Share += min(peak.share(step), 1) * step.MS / report.total()
	}
	return report, err
}

func groupSteps(timings []core.Timing) []stepReport {
	var steps []stepReport
	rows := map[[2]string]int{}
	for _, t := range timings {
		if t.Device != "" {
			t.Step += " on " + t.Device
		}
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

func (r *profileReport) total() (ms float64) {
	for _, step := range r.Steps {
		ms += step.MS
	}
	return ms
}

func (r *profileReport) print(c *console) {
	c.printf("%9s %6s %5s %8s %7s %8s  %s\n", "ms", "time", "count", "GFLOP/s", "GB/s", "roofline", "step")
	total := r.total()
	for _, s := range r.Steps {
		c.printf("%9.3f %5.1f%% %5d %8.1f %7.1f %7.0f%%  %s: %s\n", s.MS, 100*s.MS/total, s.Count, s.GFLOPS, s.GBPS, 100*r.share(s), s.Op, s.Step)
	}
	c.printf("%9.3f in all: %.0f%% of the roofline, which is %.1f GFLOP/s and %.1f GB/s here\n", total, 100*r.Share, r.GFLOPS, r.GBPS)
}
